package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"miniagentic"
	"miniagentic/internal/console"
	"miniagentic/internal/provider"
	"miniagentic/internal/sandbox"
	"miniagentic/internal/setup"
	"miniagentic/llm/ollama"
)

// doctor checks what a request needs. It starts and installs nothing.
func (s *session) doctor([]string) int {
	ctx, cancel := context.WithTimeout(s.alive, 30*time.Second)
	defer cancel()
	healthy := true
	report := func(subject, finding string, err error) {
		mark := "ok"
		if err != nil {
			mark, finding, healthy = "FAIL", err.Error(), false
		}
		fmt.Fprintf(s.view.output(), "%-4s  %-9s  %s\n", mark, subject, finding)
	}

	report("version", fmt.Sprintf("%s on %s/%s", miniagentic.Version, runtime.GOOS, runtime.GOARCH), nil)
	report("settings", cmp.Or(s.Config.File, "no config.yaml in "+s.Dirs().Config+", which is fine"), nil)
	report("workspace", s.Agent.Workspace(), nil)
	report("state", s.Dirs().State, checkWritable(s.Dirs().State))

	var err error
	if s.Agent.Provider() == provider.Ollama {
		var finding string
		finding, err = s.checkOllama(ctx)
		report("ollama", finding, err)
	}
	if err == nil {
		info, err := s.Model(ctx)
		report("model", console.DescribeModel(s.Agent.Provider(), info), err)
	}

	backend, err := s.Agent.Sandbox(ctx)
	if backend == "none" && s.Config.Sandbox.Backend != "none" {
		err = errors.New("none works here, so every command needs approval; install bubblewrap, or see docs/sandbox.md")
	}
	report("sandbox", backend, err)
	for _, gap := range sandbox.Gaps(backend) {
		fmt.Fprintf(s.view.output(), "%17s%s\n", "", gap)
	}

	if !healthy {
		return exitFailed
	}
	return exitOK
}

func (s *session) checkOllama(ctx context.Context) (string, error) {
	client, err := ollama.New(ollama.Options{Host: s.Config.Host})
	if err != nil {
		return "", err
	}
	serverVersion, err := client.Version(ctx)
	if err == nil || s.Config.Host != "" {
		return "version " + serverVersion, err
	}
	if path, installed := setup.Find(s.OllamaDir()); installed {
		return "", fmt.Errorf("%s is not running; the first request starts it", path)
	}
	return "", errors.New("not installed; the first request offers to install it")
}

func checkWritable(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	probe, err := os.CreateTemp(dir, "doctor")
	if err != nil {
		return err
	}
	_, err = probe.WriteString("written")
	return errors.Join(err, probe.Close(), os.Remove(probe.Name()))
}
