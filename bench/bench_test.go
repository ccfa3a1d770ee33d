package bench

import (
	"bytes"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"miniagentic"
	"miniagentic/llm/llmtest"
)

// lab is the built program, a repository, and a home folder.
type lab struct {
	b                         *testing.B
	program, workspace, state string
}

func newLab(b *testing.B) lab {
	l := lab{b, filepath.Join(b.TempDir(), "mini-agentic"), b.TempDir(), b.TempDir()}
	l.check(Build(l.program))
	l.check(Repository(l.workspace))
	return l
}

func (l lab) check(err error) {
	l.b.Helper()
	if err != nil {
		l.b.Fatal(err)
	}
}

func (l lab) must(cmd *exec.Cmd) {
	l.b.Helper()
	l.check(Do(cmd))
}

func (l lab) serve() *Server {
	server := Serve()
	l.b.Cleanup(server.Close)
	return server
}

// session has default settings, but never lightens its history.
func (l lab) session(host string, args ...string) *exec.Cmd {
	cmd := exec.Command(l.program, append([]string{"-w", l.workspace, "--host", host}, args...)...)
	cmd.Env = append(os.Environ(), "MINIAGENTIC_HOME="+l.state, "TERM=xterm-256color", "CONTEXT_CHAR_BUDGET=1000000000")
	return cmd
}

func reportMedian(b *testing.B, samples []time.Duration, unit string) {
	b.ReportMetric(Median(samples).Seconds()*1000, unit)
}

func TestPromptSize(t *testing.T) {
	for _, test := range []struct {
		name   string
		extras bool
		limit  int
	}{
		{"with notes and skills", true, MaxPromptBytes},
		{"without", false, MaxBarePromptBytes},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Setenv("HOME", t.TempDir()) // which has no skills of its own
			t.Setenv("USERPROFILE", t.TempDir())
			ollama := llmtest.Ollama(llmtest.Script(llmtest.Say(Answer)), llmtest.OllamaOptions{})
			server := httptest.NewServer(ollama)
			defer server.Close()
			a, err := miniagentic.New(miniagentic.Options{Workspace: t.TempDir(), Home: t.TempDir(), Host: server.URL, Notes: test.extras, Skills: test.extras})
			if err != nil {
				t.Fatal(err)
			}
			defer a.Close()
			if _, err := a.Ask(t.Context(), "hello"); err != nil {
				t.Fatal(err)
			}
			size, err := PromptBytes(bytes.ReplaceAll(ollama.Bodies()[0], []byte(a.Workspace()), []byte("/home/user/project")))
			if t.Log(size, "bytes"); err != nil || size > test.limit || size < test.limit/2 {
				t.Errorf("%d bytes (%v), want at most %d and at least half that", size, err, test.limit)
			}
		})
	}
}

func TestTrialsThatDoNotCount(t *testing.T) {
	calls := []Call{{Name: "read", Proof: "the file's text"}}
	for _, test := range []struct {
		requests     int
		last, output string
		counts       bool
	}{
		{2, "the file's text", Answer, true},
		{2, "no such file", Answer, false},
		{1, "the file's text", Answer, false},
		{2, "the file's text", "", false},
	} {
		trial := Trial{Waits: make([]time.Duration, test.requests), Request: []byte(test.last)}
		if err := trial.check(calls, test.output); (err == nil) != test.counts {
			t.Errorf("%+v: %v", test, err)
		}
	}
}
