package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"miniagentic/internal/testenv"
)

// TestRealModel asserts only what does not depend on the model's wit.
func TestRealModel(t *testing.T) {
	host, model := testenv.Ollama(t)
	logPath := os.Getenv("MINIAGENTIC_TEST_OLLAMA_LOG")
	earlier, err := os.ReadFile(logPath)
	if err != nil {
		testenv.Missing(t, "set MINIAGENTIC_TEST_OLLAMA_LOG to the log of an Ollama started with OLLAMA_DEBUG=1")
	}
	workspace := t.TempDir()
	if err := os.WriteFile(filepath.Join(workspace, "settings.ini"), []byte("colour = teal\n"), 0o644); err != nil {
		t.Fatal(err)
	}

	cmd := program(t.TempDir(), workspace, host, "--json", "--read-only", "-m", model, "Which colour is set in settings.ini?")
	cmd.Env = append(cmd.Env, "MAX_TOOL_ROUNDS=2")
	output, _ := cmd.Output() // a weak model may well be stopped by the round limit
	t.Logf("%s", output)
	var last event
	callRan := false
	for line := range bytes.Lines(output) {
		if err := json.Unmarshal(line, &last); err != nil {
			t.Fatal(err)
		}
		callRan = callRan || last.Type == "tool_call"
	}
	if !callRan || last.Type != "result" || last.Error != "" {
		t.Fatalf("a call ran: %v; the last event: %+v", callRan, last)
	}

	log, err := os.ReadFile(logPath)
	if err != nil {
		t.Fatal(err)
	}
	log = log[len(earlier):]
	if bytes.Contains(log, []byte("truncating input")) {
		t.Error("Ollama truncated a prompt")
	}
	slots := regexp.MustCompile(`loading cache slot.* prompt=(\d+) used=(\d+)`).FindAllSubmatch(log, -1)
	if len(slots) < 2 {
		t.Fatalf("the log shows %d requests", len(slots))
	}
	firstPrompt, _ := strconv.Atoi(string(slots[0][1]))
	reused, _ := strconv.Atoi(string(slots[1][2]))
	if reused < firstPrompt {
		t.Errorf("the second request reused %d tokens of the first one's %d", reused, firstPrompt)
	}
}
