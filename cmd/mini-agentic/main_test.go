package main

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"miniagentic/internal/testenv"
	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

// quickExit keeps a program that was built with the race detector from sleeping a second as it ends.
const quickExit = "atexit_sleep_ms=0"

func TestMain(m *testing.M) {
	os.Setenv("GORACE", quickExit)
	testscript.Main(m, map[string]func(){"mini-agentic": main})
}

// TestScripts runs the program as a user would. Each script starts in $WORK,
// which is the workspace, with its home folder elsewhere.
func TestScripts(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the scripts use POSIX commands")
	}
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			home := t.TempDir()
			env.Values[currentTest{}] = env.T()
			env.Setenv("HOME", home)
			env.Setenv("MINIAGENTIC_HOME", filepath.Join(home, "agent"))
			env.Setenv("MINIAGENTIC_SANDBOX", "none") // not every machine has one
			env.Setenv("NOBODY", closedAddress())
			env.Setenv("OLLAMA_HOST", env.Getenv("NOBODY"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"serve": serve, "sent": sent, "status": status, "await": await, "need": need, "service": service,
		},
	})
}

func closedAddress() string {
	server := httptest.NewServer(nil)
	server.Close()
	return server.URL
}

type recorder interface {
	http.Handler
	Bodies() [][]byte
}

// servers holds each running script's latest recorder.
var servers sync.Map

// serve [-openai] STEP... starts a scripted model server, at $OLLAMA_HOST and $SERVER.
func serve(ts *testscript.TestScript, _ bool, args []string) {
	openAI := len(args) > 0 && args[0] == "-openai"
	if openAI {
		args = args[1:]
	}
	var handler recorder = llmtest.Ollama(script(ts, args), llmtest.OllamaOptions{Models: []llmtest.OllamaModel{
		{Name: "ministral-3:3b"}, {Name: "other:1b"}, {Name: "toolless:1b", Capabilities: []string{"completion"}},
	}})
	if openAI {
		handler = llmtest.OpenAI(script(ts, args), llmtest.HostedOptions{Models: []string{"MiniMax-M2.5"}, Key: "sk-test-0123456789"})
	}
	server := httptest.NewServer(handler)
	ts.Defer(server.Close)
	ts.Setenv("OLLAMA_HOST", server.URL)
	ts.Setenv("SERVER", server.URL)
	servers.Store(ts, handler)
}

// script makes a model of steps: "say TEXT", "call NAME ARGS", "fail KIND" or "hang".
func script(ts *testscript.TestScript, args []string) *llmtest.Model {
	kinds := map[string]llm.ErrorKind{"crash": llm.Crashed, "malformed": llm.Malformed, "overflow": llm.Overflow, "cut": llm.Transient}
	var steps []llmtest.Step
	for _, arg := range args {
		switch verb, rest, _ := strings.Cut(arg, " "); verb {
		case "say":
			steps = append(steps, llmtest.Say(strings.NewReplacer(`\e`, "\x1b", `\n`, "\n").Replace(rest)))
		case "call":
			name, arguments, _ := strings.Cut(rest, " ")
			steps = append(steps, llmtest.Call(name, arguments))
		case "fail":
			steps = append(steps, llmtest.Fail(kinds[rest], rest))
		case "hang":
			steps = append(steps, llmtest.Step{Hang: true})
		default:
			ts.Fatalf("unknown step %q", arg)
		}
	}
	return llmtest.Script(steps...)
}

// sent prints how many chat requests the server has had; sent N prints the Nth.
func sent(ts *testscript.TestScript, _ bool, args []string) {
	handler, _ := servers.Load(ts)
	bodies := handler.(recorder).Bodies()
	text := strconv.Itoa(len(bodies))
	if len(args) > 0 {
		n, err := strconv.Atoi(args[0])
		ts.Check(err)
		text = string(bodies[n-1])
	}
	_, err := ts.Stdout().Write([]byte(text + "\n"))
	ts.Check(err)
}

// status N COMMAND... runs a command that must exit with status N.
func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// need PROGRAM... skips the script unless the programs are installed.
func need(ts *testscript.TestScript, _ bool, args []string) {
	for _, name := range args {
		testenv.Program(ts.Value(currentTest{}).(testing.TB), name)
	}
}

type currentTest struct{}

// await FILE waits until a background command has created a file.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
			return
		}
	}
	ts.Fatalf("%s never appeared", args[0])
}
