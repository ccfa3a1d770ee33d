package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"miniagentic/bench"
)

const (
	piPackage    = "@mariozechner/pi-coding-agent"
	piVersion    = "0.73.1"
	codexPackage = "@openai/codex"
	codexVersion = "0.169.0"
)

// agent says how to run one of the programs compared.
type agent struct {
	name string
	// args come before the prompt, and so does long in a run of 200 rounds.
	args, long, env []string
	// config is written to configPath, under the agent's home folder.
	configPath, config string
	// reads is false for an agent that reads files only through its shell.
	reads               bool
	runTool, commandKey string
}

func install(dir string) error {
	return bench.Do(exec.Command("npm", "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund",
		piPackage+"@"+piVersion, codexPackage+"@"+codexVersion))
}

func ours(dir, url string) agent {
	return agent{
		name: "Mini Agentic", args: []string{programIn(dir), "--yes", "--host", url},
		// By default it would stop at 40 rounds, and lighten a history that pi sends whole.
		long:  []string{"--context", "1000000"},
		env:   []string{"MAX_TOOL_ROUNDS=1000", "CONTEXT_CHAR_BUDGET=1000000"},
		reads: true, runTool: "run", commandKey: "command",
	}
}

func programIn(dir string) string { return filepath.Join(dir, "mini-agentic") }

func pi(dir, url string) agent {
	return agent{
		name:       "pi " + piVersion,
		args:       []string{filepath.Join(dir, "node_modules/.bin/pi"), "--provider", "local", "--model", "scripted", "-p"},
		env:        []string{"PI_OFFLINE=1", "PI_TELEMETRY=0", "PI_SKIP_VERSION_CHECK=1"},
		configPath: ".pi/agent/models.json",
		config:     fmt.Sprintf(`{"providers":{"local":{"baseUrl":"%s/v1","api":"openai-completions","apiKey":"none","models":[{"id":"scripted"}]}}}`, url),
		reads:      true, runTool: "bash", commandKey: "command",
	}
}

// codex is the native program, without the launcher that would add Node's start to its times.
func codex(dir, url string) (agent, error) {
	native, _ := filepath.Glob(filepath.Join(dir, "node_modules", codexPackage+"-linux-*/vendor/*/bin/codex"))
	if len(native) != 1 {
		return agent{}, fmt.Errorf("found %d programs of Codex in %s; delete that folder and run again", len(native), dir)
	}
	return agent{
		name: "Codex " + codexVersion, args: []string{native[0], "exec"}, env: []string{"KEY=none"},
		configPath: ".codex/config.toml",
		config: fmt.Sprintf(`model = "scripted"
model_provider = "local"
model_providers.local = { name = "local", base_url = "%s/v1", wire_api = "responses", env_key = "KEY" }
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = { plugins = false, apps = false }
`, url),
		runTool: "exec_command", commandKey: "cmd",
	}, nil
}

// settle gives the agent a home folder and a repository in scratch, and returns the way to start it there.
func (a agent) settle(scratch string) (start func(args ...string) *exec.Cmd, err error) {
	home, workspace := filepath.Join(scratch, "home"), filepath.Join(scratch, "project")
	config := filepath.Join(home, a.configPath)
	if a.config == "" {
		err = os.MkdirAll(home, 0o700)
	} else if err = os.MkdirAll(filepath.Dir(config), 0o700); err == nil {
		err = os.WriteFile(config, []byte(a.config), 0o600)
	}
	if err != nil {
		return nil, err
	}
	return func(args ...string) *exec.Cmd {
		cmd := exec.Command(a.args[0], slices.Concat(a.args[1:], args, []string{"Look through the files."})...)
		cmd.Dir, cmd.Env = workspace, slices.Concat([]string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}, a.env)
		return cmd
	}, bench.Repository(workspace)
}

func read(n int) bench.Call {
	path, lastLine := bench.File(n)
	return bench.Call{Name: "read", Args: map[string]any{"path": path}, Proof: lastLine}
}

func (a agent) cat(n int) bench.Call {
	path, lastLine := bench.File(n)
	return a.run("cat "+path, lastLine)
}

func (a agent) run(command, proof string) bench.Call {
	return bench.Call{Name: a.runTool, Args: map[string]any{a.commandKey: command}, Proof: proof}
}

func script(rounds int, call func(n int) bench.Call) (calls []bench.Call) {
	for n := range rounds {
		calls = append(calls, call(n))
	}
	return calls
}
