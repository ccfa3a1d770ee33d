package main

import (
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"miniagentic/internal/testenv"
	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

func TestEveryCheckFailsUntouchedAndPassesSolved(t *testing.T) {
	testenv.Program(t, "bash")
	tasks, err := loadTasks("*/*")
	if err != nil {
		t.Fatal(err)
	}
	for _, task := range tasks {
		t.Run(task.name, func(t *testing.T) {
			t.Parallel()
			for _, program := range []string{"python3", "node"} {
				if strings.Contains(task.check, program) {
					testenv.Program(t, program)
				}
			}
			at := stage(t.TempDir())
			if err := task.unpack(at.workspace()); err != nil {
				t.Fatal(err)
			}
			// An agent that only repeats the prompt must not pass.
			if err := os.WriteFile(at.answer(), []byte(task.prompt), 0o644); err != nil {
				t.Fatal(err)
			}
			for i, script := range []string{task.check, task.solve, task.check} {
				// Without this, Python may reuse bytecode written in the same second.
				passed, output, err := task.judge(t.Context(), "export PYTHONDONTWRITEBYTECODE=1\n"+script, at, "none")
				if err != nil || passed != (i > 0) {
					t.Fatalf("step %d passed: %v, error: %v\n%s", i, passed, err, output)
				}
			}
		})
	}
}

func TestAnyCommandLineIsMeasured(t *testing.T) {
	testenv.Program(t, "curl")
	testenv.Program(t, "bash")
	step := llmtest.Step{Text: "7431", Usage: llm.Usage{Input: 30, Output: 4}}
	server := httptest.NewServer(llmtest.Ollama(llmtest.Script(step, step), llmtest.OllamaOptions{}))
	defer server.Close()

	var printed strings.Builder
	err := settings{
		agent: `curl -sS --noproxy '*' "$HOST/api/chat" -d '{"model":"'$MODEL'","truncate":false,"shift":false,"options":{"num_ctx":4096},"messages":[{"role":"user","content":"hi"}]}'`,
		host:  server.URL, model: "ministral-3:3b", tasks: "tuning/answer-[pm]*", out: t.TempDir(), sandbox: "none", runs: 1, timeout: time.Minute,
	}.evaluate(t.Context(), &printed)
	if err != nil || !regexp.MustCompile(`tuning +1 of 2 +2 +68 `).MatchString(printed.String()) {
		t.Fatalf("%v\n%s", err, printed.String())
	}
}
