package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"miniagentic"
	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

// program prepares a run of the program with its own home folder.
func program(home, workspace, host string, args ...string) *exec.Cmd {
	cmd := exec.Command("mini-agentic", append([]string{"-w", workspace, "--host", host}, args...)...)
	cmd.Env = append(os.Environ(), "MINIAGENTIC_HOME="+home)
	return cmd
}

type event struct {
	Type, ID, Output, Error string
	OK                      bool
}

func TestASessionSurvivesBeingKilled(t *testing.T) {
	t.Parallel()
	for seed := range uint64(5) { // one long session would spend its time being read again
		killRepeatedly(t, rand.New(rand.NewPCG(seed, 1)), 20)
	}
}

func killRepeatedly(t *testing.T, random *rand.Rand, kills int) {
	home, workspace := t.TempDir(), t.TempDir()
	server := httptest.NewServer(llmtest.Ollama(llmtest.Respond(func(n int, _ llm.Request) llmtest.Step {
		if n == 0 {
			return llmtest.Say("hello")
		}
		return llmtest.Call("write", fmt.Sprintf(`{"path":"file%d","content":"whole"}`, n)).And("find", fmt.Sprintf(`{"pattern":"file%d"}`, n))
	}), llmtest.OllamaOptions{Models: []llmtest.OllamaModel{{Name: "ministral-3:3b", Window: 1 << 20}}}))
	defer server.Close()
	if output, err := program(home, workspace, server.URL, "start").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}

	finished := map[string]bool{}
	for range kills {
		cmd := program(home, workspace, server.URL, "--json", "--continue", "--context", "1000000", "go on")
		cmd.Env = append(cmd.Env, "CONTEXT_CHAR_BUDGET=100000000")
		for _, e := range killed(t, cmd, random.IntN(8), time.Duration(random.IntN(3000))*time.Microsecond) {
			if e.Type == "result" && e.Error != "" {
				t.Fatal(e.Error) // the server rejects a history whose calls and results do not pair up
			}
			finished[e.ID] = finished[e.ID] || e.Type == "tool_result"
		}
		checkResumes(t, home, workspace, finished)
	}

	files, _ := filepath.Glob(filepath.Join(workspace, "file*"))
	for _, file := range files {
		if content, _ := os.ReadFile(file); string(content) != "whole" {
			t.Errorf("%s holds %q", file, content)
		}
	}
	if len(files) < kills/4 {
		t.Errorf("only %d rounds ran, which proves little", len(files))
	}
}

// killed runs cmd until it has printed some events and a delay has passed.
func killed(t *testing.T, cmd *exec.Cmd, after int, delay time.Duration) []event {
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	var events []event
	for lines := bufio.NewScanner(stdout); ; {
		if len(events) == after {
			time.AfterFunc(delay, func() { _ = cmd.Process.Kill() })
		}
		var e event
		if !lines.Scan() || json.Unmarshal(lines.Bytes(), &e) != nil {
			break
		}
		events = append(events, e)
	}
	_ = cmd.Wait() // it was killed
	return events
}

func checkResumes(t *testing.T, home, workspace string, finished map[string]bool) {
	a, err := miniagentic.New(miniagentic.Options{Workspace: workspace, Home: home})
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	if err := a.Resume(""); err != nil {
		t.Fatal(err)
	}
	kept := map[string]bool{}
	for _, message := range a.History() {
		if message.Result != nil && !strings.Contains(message.Text(), "interrupted") {
			kept[message.Result.CallID] = true
		}
	}
	for id, reported := range finished {
		if reported && !kept[id] {
			t.Fatalf("the result of %s was reported and then lost", id)
		}
	}
}
