// Command peers measures Mini Agentic beside pi and Codex, and prints a table.
// It needs Linux, git, unshare, ip, npm and Node 26. See docs/benchmarks.md.
package main

import (
	"errors"
	"flag"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"

	"miniagentic/bench"
)

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal("peers: ", err)
	}
}

func run() error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	dir := flag.String("dir", filepath.Join(cache, "mini-agentic-peers"), "the `folder` that the programs are installed in")
	runs := flag.Int("runs", 5, "how often each agent takes its turn")
	prepared := flag.Bool("prepared", false, "use the programs in -dir as they are: install and build nothing")
	ollama := flag.String("ollama", "", "instead, count the prompt tokens that the Ollama at this `URL` evaluates")
	ollamaLog := flag.String("ollama-log", "", "that server's log `file`, written with OLLAMA_DEBUG=1")
	model := flag.String("model", bench.Model, "a model with tools on that server")
	flag.Parse()
	if *dir, err = filepath.Abs(*dir); err != nil {
		return err
	}

	if !*prepared {
		if err = bench.Build(programIn(*dir)); err == nil && *ollama == "" {
			err = install(*dir)
		}
		if err != nil {
			return err
		}
	}
	if *ollama == "" && !offline() {
		return runOffline()
	}
	// Not in the temporary folder, which sandboxes treat apart and where Codex will not set itself up.
	scratch, err := os.MkdirTemp(*dir, "run")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if *ollama != "" {
		return countTokens(*dir, scratch, *ollama, *ollamaLog, *model)
	}
	return compare(*dir, scratch, max(*runs, 1))
}

func offline() bool {
	interfaces, err := net.Interfaces()
	for _, i := range interfaces {
		if i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp {
			return false
		}
	}
	return err == nil && os.Getenv(insideVariable) != ""
}

const insideVariable = "PEERS_INSIDE_NAMESPACE"

// runOffline runs this program again in a network namespace that has only loopback.
func runOffline() error {
	if os.Getenv(insideVariable) != "" {
		return errors.New("the network namespace has more than loopback")
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	args := []string{"--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh", self, "-prepared"}
	if os.Geteuid() != 0 {
		args = append([]string{"--map-root-user"}, args...)
	}
	again := exec.Command("unshare", append(args, os.Args[1:]...)...)
	again.Env, again.Stdout, again.Stderr = append(os.Environ(), insideVariable+"=1"), os.Stdout, os.Stderr
	return again.Run()
}
