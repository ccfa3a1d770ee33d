package main

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"miniagentic/internal/testenv"
	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

// prints runs an evaluation, and compares what it prints with a pattern.
func prints(t *testing.T, s settings, pattern string) {
	t.Helper()
	testenv.Program(t, "bash")
	s.sandbox = "none"
	var printed strings.Builder
	if err := s.evaluate(t.Context(), &printed); err != nil || !regexp.MustCompile(pattern).MatchString(printed.String()) {
		t.Fatalf("error: %v; want %s in\n%s", err, pattern, printed.String())
	}
}

func TestAnyCommandLineIsMeasured(t *testing.T) {
	testenv.Program(t, "curl")
	step := llmtest.Step{Text: "7431", Usage: llm.Usage{Input: 30, Output: 4}}
	server := httptest.NewServer(llmtest.Ollama(llmtest.Script(step, step), llmtest.OllamaOptions{}))
	defer server.Close()

	s := settings{
		agent: `curl -sS --noproxy '*' "$HOST/api/chat" -d '{"model":"'$MODEL'","truncate":false,"shift":false,"options":{"num_ctx":4096},"messages":[{"role":"user","content":"hi"}]}'`,
		host:  server.URL, model: "ministral-3:3b", tasks: "tuning/small-answer-[pm]*", out: t.TempDir(), timeout: time.Minute,
	}
	prints(t, s, `tuning +1 of 2 +2 +68 `)
	record, err := os.ReadFile(filepath.Join(s.out, "tuning-small-answer-port", "exchanges.txt"))
	if !strings.Contains(string(record), "---- user\nhi\n---- reply\n7431\n") {
		t.Fatalf("%v\n%s", err, record)
	}
}

func TestARunIsResumed(t *testing.T) {
	s := settings{agent: "echo 7431", tasks: "tuning/small-answer-port", out: t.TempDir(), timeout: time.Minute}
	prints(t, s, `tuning +1 of 1 `)
	s.agent, s.tasks = "false", s.tasks+",tuning/small-answer-module"
	prints(t, s, `tuning +1 of 2 `)
}

func TestAnAgentIsStoppedWithItsChildren(t *testing.T) {
	s := settings{agent: `sh -c '(sleep 1; touch late) & wait'`, tasks: "tuning/small-answer-port", out: t.TempDir(), timeout: 100 * time.Millisecond}
	prints(t, s, `failed.*exit -1`)
	time.Sleep(1200 * time.Millisecond)
	if _, err := os.Stat(filepath.Join(s.out, "tuning-small-answer-port", "project", "late")); err == nil {
		t.Fatal("a child lived on")
	}
}

func TestClaimsAreNotBelieved(t *testing.T) {
	testenv.Program(t, "python3")
	for name, c := range map[string]struct{ agent, tasks, want string }{
		"doing nothing":     {"true", "*/fix-py-007", `(?m)0 of 1 .* 1$`},
		"emptying the test": {`sh -c ': >"$TEST"'`, "*/fix-py-007", `(?m)0 of 1 .* 0$`},
		"a bug that is not": {"true", "*/fix-py-008", `left out: it passes untouched`},
	} {
		t.Run(name, func(t *testing.T) {
			prints(t, settings{agent: c.agent, tasks: c.tasks, data: madeUpData(t), out: t.TempDir(), timeout: time.Minute}, c.want)
		})
	}
}
