package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"miniagentic"
	"miniagentic/internal/testenv"
	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

// lab is the built program, a repository of 500 files, and a home folder.
type lab struct {
	b                         *testing.B
	program, workspace, state string
}

func newLab(b *testing.B) lab {
	l := lab{b, filepath.Join(b.TempDir(), "mini-agentic"), b.TempDir(), b.TempDir()}
	build := exec.Command("go", "build", "-o", l.program, "../cmd/mini-agentic")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	l.must(build)
	for i := range 500 {
		path := filepath.Join(l.workspace, fmt.Sprint("package", i/20), fmt.Sprint("file", i, ".go"))
		l.check(os.MkdirAll(filepath.Dir(path), 0o755))
		l.check(os.WriteFile(path, []byte(strings.Repeat(fmt.Sprintln("// a line of file", i), 20)), 0o644))
	}
	for _, args := range []string{"init -q", "add .", "-c user.name=bench -c user.email=bench@example.com commit -qm start"} {
		l.must(exec.Command(testenv.Program(b, "git"), append([]string{"-C", l.workspace}, strings.Fields(args)...)...))
	}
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
	if output, err := cmd.CombinedOutput(); err != nil {
		l.b.Fatalf("%v: %v\n%s", cmd.Args, err, output)
	}
}

// run runs the program with default settings: sessions, undo and the sandbox are on.
func (l lab) run(host string, args ...string) {
	cmd := exec.Command(l.program, append([]string{"-w", l.workspace, "--host", host}, args...)...)
	cmd.Env = append(os.Environ(), "MINIAGENTIC_HOME="+l.state, "MAX_TOOL_ROUNDS=1000", "CONTEXT_CHAR_BUDGET=1000000000")
	l.must(cmd)
}

// serve starts a scripted Ollama, and passes the start and end of each chat request to timed.
func (l lab) serve(respond func(llm.Request) llmtest.Step, timed func(start, end time.Time)) (*llmtest.OllamaServer, string) {
	model := llmtest.Respond(func(_ int, req llm.Request) llmtest.Step { return respond(req) })
	ollama := llmtest.Ollama(model, llmtest.OllamaOptions{Models: []llmtest.OllamaModel{{Name: "ministral-3:3b", Window: 1 << 30}}})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		ollama.ServeHTTP(w, r)
		if r.URL.Path == "/api/chat" {
			timed(start, time.Now())
		}
	}))
	l.b.Cleanup(server.Close)
	return ollama, server.URL
}

func answer(llm.Request) llmtest.Step { return llmtest.Say("done") }

func reportMedian(b *testing.B, samples []time.Duration, unit string) {
	slices.Sort(samples)
	b.ReportMetric(float64(samples[len(samples)/2].Microseconds())/1000, unit)
}

// BenchmarkOneShot times a whole run, and weighs its system prompt and tool schemas.
func BenchmarkOneShot(b *testing.B) {
	l := newLab(b)
	ollama, host := l.serve(answer, func(_, _ time.Time) {})
	var runs []time.Duration
	for b.Loop() {
		start := time.Now()
		l.run(host, "hello")
		runs = append(runs, time.Since(start))
	}
	reportMedian(b, runs, "ms/run")

	var first struct {
		Tools    json.RawMessage
		Messages []struct{ Content json.RawMessage }
	}
	l.check(json.Unmarshal(ollama.Bodies()[0], &first))
	b.ReportMetric(float64(len(first.Tools)+len(first.Messages[0].Content)), "prompt-bytes")
}

// BenchmarkRound times the gap from a reply to the next request.
func BenchmarkRound(b *testing.B) {
	read := func(n int) llmtest.Step {
		return llmtest.Call("read", fmt.Sprintf(`{"path":"package%d/file%d.go"}`, n/20, n))
	}
	run := func(n int) llmtest.Step { return llmtest.Call("run", fmt.Sprintf(`{"command":"true %d"}`, n)) }
	for _, test := range []struct {
		name, sandbox string
		rounds        int
		call          func(int) llmtest.Step
	}{
		{"read/20", "auto", 20, read},
		{"read/200", "auto", 200, read},
		{"true/bwrap", "bwrap", 20, run},
		{"true/landlock", "landlock", 20, run},
	} {
		b.Run(test.name, func(b *testing.B) {
			l := newLab(b)
			events := make(chan [2]time.Time, test.rounds+1)
			_, host := l.serve(func(req llm.Request) llmtest.Step {
				if last := req.Messages[len(req.Messages)-1]; strings.HasPrefix(last.Text(), `{"error"`) {
					b.Error(last.Text())
				}
				if n := len(req.Messages) / 2; n < test.rounds {
					return test.call(n)
				}
				return answer(req)
			}, func(start, end time.Time) { events <- [2]time.Time{start, end} })

			var first, last []time.Duration
			for b.Loop() {
				l.run(host, "--yes", "--sandbox", test.sandbox, "--context", "1000000", "hello")
				previous := <-events
				for round := range test.rounds {
					next := <-events
					if gap := next[0].Sub(previous[1]); round == 0 {
						first = append(first, gap)
					} else if round >= test.rounds-10 {
						last = append(last, gap)
					}
					previous = next
				}
			}
			reportMedian(b, first, "ms/first-round")
			reportMedian(b, last, "ms/round")
		})
	}
}

// BenchmarkResume times --continue on a session of 10,000 messages, up to its first request.
func BenchmarkResume(b *testing.B) {
	l := newLab(b)
	model := llmtest.Respond(func(n int, _ llm.Request) llmtest.Step {
		if n%100 == 99 {
			return llmtest.Say("done")
		}
		return llmtest.Call("read", fmt.Sprintf(`{"path":"package%d/file%d.go"}`, n%500/20, n%500))
	})
	opts := miniagentic.Options{Workspace: l.workspace, Home: l.state, Sessions: true, Client: model}
	opts.Limits.Rounds, opts.Limits.History = 100, 1<<30
	a, err := miniagentic.New(opts)
	l.check(err)
	for len(a.History()) < 10_000 {
		_, err := a.Ask(b.Context(), "read on")
		l.check(err)
	}
	l.check(a.Close())

	asked := make(chan time.Time, 1)
	_, host := l.serve(answer, func(start, _ time.Time) { asked <- start })
	var waits []time.Duration
	for b.Loop() {
		start := time.Now()
		l.run(host, "--continue", "--context", "100000000", "hello")
		waits = append(waits, (<-asked).Sub(start))
	}
	reportMedian(b, waits, "ms/resume")
}
