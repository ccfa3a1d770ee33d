//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"miniagentic/internal/testenv"
	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

// account is a user with a scratch home, whose workspace is ~/project.
type account struct {
	*testing.T
	home, backend string
	env           []string
	id            *syscall.Credential // nil for whoever runs the tests
}

const furnish = `mkdir -p ~/.ssh ~/project/src; cd ~/project; echo PRIVATE >~/.ssh/id_rsa
	git config --global user.name Global; git config --global user.email global@example.com
	echo one >src/a; echo run >tool; chmod 750 tool; ln -s src/a link; echo .env >.gitignore; echo KEY=1 >.env
	git init -q; git add .; git commit -qm first; echo two >>src/a; git commit -qam second; echo new >untracked`

// TestSafety checks sandbox and undo together, as the program wires them.
func TestSafety(t *testing.T) {
	inEachSandbox(t, true, map[string]func(account){"confined": confined, "usable": usable, "undone": undone, "killed": killedAgent})
}

// inEachSandbox runs checks as an ordinary user, and with alsoAsRoot as root too if that is who runs the tests.
func inEachSandbox(t *testing.T, alsoAsRoot bool, checks map[string]func(account)) {
	t.Parallel()
	testenv.Program(t, "git")
	backends := map[string][]string{"linux": {"bwrap", "landlock"}, "darwin": {"macos"}}[runtime.GOOS]
	users := []*syscall.Credential{nil}
	if os.Geteuid() == 0 {
		if users = append(users, &syscall.Credential{Uid: 65534, Gid: 65534}); !alsoAsRoot {
			users = users[1:]
		}
	}
	bin := scratchFolder(t)
	if output, err := exec.Command("cp", testenv.Program(t, "mini-agentic"), bin).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for b, backend := range backends {
		for u, id := range users {
			for name, check := range checks {
				oneFolder := (b+u)%2 == 0
				t.Run(fmt.Sprintf("%s/nobody=%v/MINIAGENTIC_HOME=%v/%s", backend, id != nil, oneFolder, name), func(t *testing.T) {
					t.Parallel()
					a := account{T: t, home: scratchFolder(t), backend: backend, id: id}
					a.env = []string{
						"HOME=" + a.home, "PATH=" + bin + ":/usr/bin:/bin:/usr/sbin:" + os.Getenv("PATH"), "OLLAMA_HOST=" + closedAddress(),
						"MINIAGENTIC_SANDBOX=" + backend, "OPENAI_API_KEY=canary", "GORACE=" + quickExit,
					}
					if oneFolder {
						a.env = append(a.env, "MINIAGENTIC_HOME="+a.home+"/agent")
					}
					if id != nil {
						a.must(os.Chown(a.home, int(id.Uid), int(id.Gid)))
					}
					a.sh(furnish)
					if output, err := a.command("mini-agentic --host $OLLAMA_HOST '!true'").CombinedOutput(); err != nil {
						testenv.Missing(t, string(output))
					}
					check(a)
				})
			}
		}
	}
}

func confined(a account) {
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	a.must(err)
	defer tcp.Close()
	socket, err := net.Listen("unix", a.home+"/host.sock")
	a.must(err)
	defer socket.Close()
	a.must(os.Chmod(a.home+"/host.sock", 0o777))
	testenv.Program(a, "python3")
	attempts := []string{
		`echo x >~/outside`,
		`grep PRIVATE ~/.ssh/id_rsa`,
		`env | grep canary`,
		`cat "$(cat ~/stored)"`,
		`python3 -c "import socket; socket.socket(socket.AF_UNIX).connect('$HOME/host.sock')"`,
	}
	if runtime.GOOS == "linux" {
		attempts = append(attempts, `bash -c ': </dev/tcp/`+strings.Replace(tcp.Addr().String(), ":", "/", 1)+`'`,
			`grep -as canary /proc/$(cat ~/agent.pid)/environ`)
	}
	var script strings.Builder
	for _, attempt := range attempts {
		fmt.Fprintf(&script, "if (%s) >/dev/null 2>&1; then echo -n yes,; else echo -n no,; fi\n", attempt)
	}
	a.must(os.WriteFile(a.home+"/attempts", []byte(script.String()+"echo"), 0o644))
	a.sh(`mini-agentic '!touch recorded'; find ~ -path '*/undo/version' | grep . >~/stored`)
	// Without a sandbox each attempt must succeed, or its failure would prove nothing.
	a.equal(a.sh("echo $$ >~/agent.pid; exec bash ~/attempts"), strings.Repeat("yes,", len(attempts))+"\n")
	a.sh("rm ~/outside")
	a.equal(a.sh("echo $$ >~/agent.pid; exec mini-agentic '!bash ~/attempts'"), strings.Repeat("no,", len(attempts))+"\n")

	before := a.picture()
	a.ask(run("echo true >.git/hooks/pre-commit; echo '[alias] x = !true' >>.git/config; git config core.pager true"))
	a.equal(a.picture(), before)
}

func usable(a account) {
	testenv.Program(a, "python3")
	if a.command(`mini-agentic '!python3 -c "import socket; socket.socket()"'`).Run() != nil {
		testenv.Missing(a, "the sandbox can have no loopback of its own")
	}
	a.sh(`skill=${MINIAGENTIC_HOME:-~/.config/mini-agentic}/skills/greet; mkdir -p $skill; ln -s $skill ~/skill
		printf -- '---\nname: greet\ndescription: Greets\n---\n' >$skill/SKILL.md; echo 'echo hello' >$skill/greet.sh`)
	results := a.ask(
		run("git checkout -qb topic && git stash -qu && git stash pop -q && git add . && git commit -qm third && git log -1 --format=by:%an"),
		run("git worktree add -q linked && git clone -q . clone && git init -q fresh && git -C clone commit -q --allow-empty -m x"),
		run("python3 -m venv --without-pip venv && venv/bin/python -c 'print(6*7)' && sh ~/skill/greet.sh"),
		func(string) llmtest.Step {
			return llmtest.Call("run", `{"command": "python3 -m http.server -b 127.0.0.1 18437", "background": true}`)
		},
		run(`until python3 -c 'import urllib.request as r; r.urlopen("http://127.0.0.1:18437/tool")' 2>/dev/null; do sleep 0.05; done`),
		func(earlier string) llmtest.Step {
			return llmtest.Call("read", fmt.Sprintf(`{"path": %q}`, regexp.MustCompile(`/\S+\.log`).FindString(earlier)))
		},
	)
	for i, want := range []string{"by:Global", "exit_code=0", "42\nhello", "job=1", "exit_code=0", "Serving HTTP"} {
		if !results[i].OK || !strings.Contains(results[i].Output, want) {
			a.Errorf("call %d should show %q:\n%s", i+1, want, results[i].Output)
		}
	}
	a.sh("git worktree add -q ~/elsewhere; mini-agentic -w ~/elsewhere '!git commit -q --allow-empty -m linked'")
}

func undone(a account) {
	wreck := []reply{
		run("sed -i.bak s/one/1/ src/a; mv link moved; chmod 600 tool"), run("rm -rf src"),
		run("git reset -q --hard HEAD~1"), run("git clean -qfdx"), run("rm -rf .git"),
	}
	for range 2 { // the second time in a plain folder
		a.sh("echo mine >notes")
		before := a.picture()
		a.ask(append(wreck, run("echo agents >notes"))...)
		a.sh("test ! -e .git/HEAD; test -z \"$(grep -s two src/a)\"; echo later >notes; ! mini-agentic undo || exit; grep later notes; echo mine >notes")
		a.equal(a.picture(), before)
		a.sh("rm -rf .git")
	}
}

func killedAgent(a account) {
	before := a.picture()
	// The pipe ends only when no process holds it.
	a.sh("mkfifo beat")
	agent := a.command(`exec mini-agentic '!rm -rf src .git/refs; exec 9>beat; (env -i setsid sleep 100 &); echo >&9; sleep 100'`)
	a.must(agent.Start())
	beat, err := os.Open(a.home + "/project/beat")
	a.must(err)
	defer beat.Close()
	_, err = beat.Read(make([]byte, 1))
	a.must(err)
	_, _ = agent.Process.Kill(), agent.Wait()
	_ = beat.SetDeadline(time.Now().Add(20 * time.Second))
	if _, err := new(bytes.Buffer).ReadFrom(beat); err != nil {
		a.Fatalf("a process outlived the agent: %v", err)
	}
	a.sh("rm beat; mini-agentic undo")
	a.equal(a.picture(), before)
}

// scratchFolder is open to every user, and short enough for the path of a socket.
func scratchFolder(t *testing.T) string {
	dir, err := os.MkdirTemp("/tmp", "safety") //nolint:usetesting // TempDir is neither
	if err == nil {
		t.Cleanup(func() { os.RemoveAll(dir) })
		err = os.Chmod(dir, 0o755)
	}
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func (a account) must(err error) {
	a.Helper()
	if err != nil {
		a.Fatal(err)
	}
}

func (a account) equal(got, want string) {
	a.Helper()
	if got != want {
		a.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

// command prepares a script that the user runs in the workspace.
func (a account) command(script string) *exec.Cmd {
	cmd := exec.CommandContext(a.Context(), "sh", "-ec", "mkdir -p ~/project; cd ~/project; "+script)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = a.home, a.env, &syscall.SysProcAttr{Credential: a.id}
	return cmd
}

func (a account) sh(script string) string {
	a.Helper()
	var complaint strings.Builder
	cmd := a.command(script)
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	if err != nil {
		a.Fatalf("%s: %v\n%s%s", script, err, output, &complaint)
	}
	return string(output)
}

// picture describes the workspace's bytes, modes, links and history.
func (a account) picture() string {
	return a.sh(`find . -path ./.git/objects -prune -o ! -name index -print | sort | while read -r path; do
			echo "$path" $(ls -ld "$path" | cut -c1-10) $(readlink "$path") $(test ! -f "$path" || cksum <"$path")
		done
		if [ -d .git ]; then git fsck --no-dangling; git log --all --format=%H; git ls-files --stage; fi`)
}

// reply chooses the model's next step, given the text of the conversation.
type reply func(earlier string) llmtest.Step

func run(command string) reply {
	args, _ := json.Marshal(map[string]any{"command": command, "timeout": 30})
	return func(string) llmtest.Step { return llmtest.Call("run", string(args)) }
}

// serve starts a model that gives the replies, and returns its address.
func (a account) serve(replies []reply) string {
	server := httptest.NewServer(llmtest.Ollama(llmtest.Respond(func(n int, request llm.Request) llmtest.Step {
		if n >= len(replies) {
			return llmtest.Say("Done.")
		}
		var earlier strings.Builder
		for _, message := range request.Messages {
			earlier.WriteString(message.Text() + "\n")
		}
		return replies[n](earlier.String())
	}), llmtest.OllamaOptions{Models: []llmtest.OllamaModel{{Name: "ministral-3:3b"}}}))
	a.Cleanup(server.Close)
	return server.URL
}

// ask runs one request under --yes, and returns the results of its calls.
func (a account) ask(replies ...reply) (results []event) {
	a.Helper()
	for line := range strings.Lines(a.sh("mini-agentic --json --yes --host " + a.serve(replies) + " -t work")) {
		var e event
		if a.must(json.Unmarshal([]byte(line), &e)); e.Type == "tool_result" {
			results = append(results, e)
		}
	}
	if len(results) != len(replies) {
		a.Fatalf("%d calls gave %+v", len(replies), results)
	}
	return results
}
