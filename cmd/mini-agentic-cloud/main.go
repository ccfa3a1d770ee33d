// Command mini-agentic-cloud gives people hosted models, metered in credits.
package main

import (
	"os"

	"miniagentic/internal/cloud/service"
)

func main() { os.Exit(service.Main()) }
