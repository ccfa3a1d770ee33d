package setup

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// Find returns Ollama's program: the one on PATH, else the one installed in dir
// or by Ollama's own installer.
func Find(dir string) (path string, ok bool) {
	return find(append(ownPlaces(dir), installerPlaces()...))
}

// logPath returns the log of an Ollama that Ensure started with this Dir.
func logPath(dir string) string { return filepath.Join(dir, "ollama.log") }

func find(places []string) (path string, ok bool) {
	for _, place := range slices.Concat([]string{""}, places) {
		if path, err := exec.LookPath(filepath.Join(place, "ollama")); err == nil {
			return path, true
		}
	}
	return "", false
}

func installDir(dir string) string { return filepath.Join(dir, "ollama") }

// ownPlaces covers the layouts of conda and of each system's release.
func ownPlaces(dir string) []string {
	root := installDir(dir)
	return []string{filepath.Join(root, "bin"), filepath.Join(root, "Library", "bin"), root}
}

func installerPlaces() []string {
	switch runtime.GOOS {
	case "darwin":
		return []string{"/Applications/Ollama.app/Contents/Resources"}
	case "windows":
		return []string{filepath.Join(os.Getenv("LOCALAPPDATA"), "Programs", "Ollama")}
	}
	return nil
}

// start runs Ollama, installing it first if need be, and leaves it running.
func (s *setup) start(ctx context.Context) error {
	program, ok := find(s.places)
	if !ok {
		if err := s.install(ctx); err != nil {
			return err
		}
		if s.running(ctx) { // some installers start it
			return nil
		}
		if program, ok = find(s.places); !ok {
			return fmt.Errorf("cannot find Ollama after installing it; open a new terminal, or %s", installByHand)
		}
	}
	// Under OLLAMA_DEBUG the log can quote prompts.
	log, err := os.OpenFile(logPath(s.Dir), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	server := exec.Command(program, "serve")
	server.Dir, server.Stdout, server.Stderr, server.SysProcAttr = s.Dir, log, log, detached()
	server.Env = append(slices.DeleteFunc(server.Environ(), isAgentKey), "OLLAMA_HOST="+s.address)
	if err := server.Start(); err != nil {
		return fmt.Errorf("cannot start Ollama: %w; %s", err, installByHand)
	}
	exited := make(chan struct{})
	go func() {
		_ = server.Wait() // its log says more than its status
		close(exited)
	}()

	// Ollama looks for GPUs before it answers, which can take a while.
	waiting, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for !s.running(waiting) {
		select {
		case <-exited:
			return fmt.Errorf("the Ollama server stopped at once, saying %q; see %s", lastLine(log.Name()), log.Name())
		case <-waiting.Done():
			_ = server.Process.Kill() // the user has not been told of it
			return cmp.Or(ctx.Err(), fmt.Errorf("the Ollama server does not answer; see %s", log.Name()))
		case <-time.After(20 * time.Millisecond):
		}
	}
	s.Notify(fmt.Sprintf("Started Ollama on %s and left it running (process %d, log in %s).", s.address, server.Process.Pid, log.Name()))
	return nil
}

func (s *setup) running(ctx context.Context) bool {
	_, err := s.client.Version(ctx)
	return err == nil
}

// isAgentKey picks out secrets that have no business in a process that outlives us.
func isAgentKey(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return !strings.HasPrefix(name, "OLLAMA_") && (strings.HasSuffix(name, "_API_KEY") || strings.HasPrefix(name, "MINIAGENTIC_"))
}

func lastLine(path string) string {
	data, _ := os.ReadFile(path)
	text := strings.TrimSpace(string(data))
	return text[strings.LastIndexByte(text, '\n')+1:]
}
