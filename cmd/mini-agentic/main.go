// Command mini-agentic is a terminal coding agent.
package main

import (
	"os"

	"miniagentic/internal/cli"
)

func main() { os.Exit(cli.Main()) }
