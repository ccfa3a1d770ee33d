//go:build unix

package bench

import (
	"bytes"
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

	"github.com/creack/pty"

	"miniagentic/internal/testenv"
	"miniagentic/internal/tui/tuitest"
	"miniagentic/llm/llmtest"
)

// bare starts a session with no emulator, whose own time would be most of what is
// measured. exchange types keys, and times the wait for a text.
func (l lab) bare(cmd *exec.Cmd) (exchange func(keys, text string) time.Duration, leave func()) {
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 100, Rows: 30})
	l.check(err)
	buffer := make([]byte, 1<<16)
	exchange = func(keys, text string) time.Duration {
		start := time.Now()
		overdue := time.AfterFunc(15*time.Second, func() { _ = cmd.Process.Kill() })
		defer overdue.Stop()
		_, err := tty.WriteString(keys)
		l.check(err)
		for seen := []byte{}; !bytes.Contains(seen, []byte(text)); {
			n, err := tty.Read(buffer)
			if err != nil {
				l.b.Fatalf("no %q after %q", text, seen)
			}
			seen = append(seen[max(0, len(seen)-1000):], buffer[:n]...)
		}
		return time.Since(start)
	}
	return exchange, func() {
		exchange("\x15/exit\r", "\x1b[?2004l")
		l.check(cmd.Wait())
		tty.Close()
	}
}

// BenchmarkTerminalLaunch times launch to the prompt, and to its echo of a first key.
func BenchmarkTerminalLaunch(b *testing.B) {
	l := newLab(b)
	host := l.serve().URL
	var prompts, echoes []time.Duration
	for b.Loop() {
		start := time.Now()
		exchange, leave := l.bare(l.session(host))
		exchange("", "❯")
		prompts = append(prompts, time.Since(start))
		exchange("§", "§")
		echoes = append(echoes, time.Since(start))
		leave()
	}
	reportMedian(b, prompts, "ms/prompt")
	reportMedian(b, echoes, "ms/first-key")
}

// BenchmarkTerminalIdle measures the processor time of an idle session, after a request.
func BenchmarkTerminalIdle(b *testing.B) {
	l := newLab(b)
	host := l.serve().URL
	cmd := l.session(host)
	exchange, leave := l.bare(cmd)
	defer leave()
	exchange("", "% context")
	exchange("hello\r", "/undo")
	time.Sleep(time.Second)
	used := func() (total time.Duration) {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", cmd.Process.Pid))
		if len(threads) == 0 {
			b.Skip("this needs Linux's scheduler statistics")
		}
		for _, path := range threads {
			var ran time.Duration
			text, _ := os.ReadFile(path)
			_, _ = fmt.Sscan(string(text), &ran) // a thread that has just ended counts for nothing
			total += ran
		}
		return total
	}
	before := used()
	for b.Loop() {
		time.Sleep(time.Second)
	}
	b.ReportMetric(float64((used()-before).Microseconds())/float64(b.N), "cpu-µs/s")
}

// BenchmarkTerminalReply streams long replies, in fragments of 16 bytes.
func BenchmarkTerminalReply(b *testing.B) {
	l := newLab(b)
	for _, shape := range []struct{ name, unit string }{
		{"markdown", "## Step %[1]d\n\nSome **bold** prose about `item%[1]d`, and a list:\n- one\n- two\n\n```go\nfunc f%[1]d() int { return %[1]d }\n```\n"},
		{"one-line", "word %d goes on "},
	} {
		for _, size := range []int{250_000, 1_000_000} {
			b.Run(fmt.Sprint(shape.name, "/", size/1000, "kB"), func(b *testing.B) {
				var reply []byte
				for i := 0; len(reply) < size; i++ {
					reply = fmt.Appendf(reply, shape.unit, i)
				}
				l.b = b
				exchange, leave := l.bare(l.session(l.serveInFragments(reply), "--context", "10000000"))
				defer leave()
				exchange("", "❯")
				var times []time.Duration
				for b.Loop() {
					exchange("/reset\r", "New conversation.")
					times = append(times, exchange("hello\r", "No changes"))
				}
				reportMedian(b, times, "ms/reply")
			})
		}
	}
}

func (l lab) serveInFragments(reply []byte) string {
	var stream []byte
	for fragment := range slices.Chunk(reply, 16) {
		text, err := json.Marshal(string(fragment))
		l.check(err)
		stream = fmt.Appendf(stream, `{"message":{"role":"assistant","content":%s}}`+"\n", text)
	}
	stream = append(stream, `{"done":true,"done_reason":"stop"}`+"\n"...)
	ollama := llmtest.Ollama(llmtest.Script(), llmtest.OllamaOptions{Models: []llmtest.OllamaModel{{Name: "ministral-3:3b", Window: 1 << 30}}})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/api/chat" {
			ollama.ServeHTTP(w, r)
			return
		}
		var request struct{ Messages []struct{ Content string } }
		_ = json.NewDecoder(r.Body).Decode(&request)
		if n := len(request.Messages); n > 0 && strings.HasSuffix(request.Messages[n-1].Content, "hello") { // not warming
			_, _ = w.Write(stream)
		}
	}))
	l.b.Cleanup(server.Close)
	return server.URL
}

// BenchmarkTerminalPalette times the first listing of 100,000 files, and then a key.
func BenchmarkTerminalPalette(b *testing.B) {
	l := newLab(b)
	for i := range 100_000 {
		dir := filepath.Join(l.workspace, fmt.Sprint("service", i/2000), fmt.Sprint("module", i/40))
		if i%40 == 0 {
			l.check(os.MkdirAll(dir, 0o755))
		}
		l.check(os.WriteFile(filepath.Join(dir, fmt.Sprint("handler", i, ".go")), nil, 0o644))
	}
	host := l.serve().URL
	exchange, leave := l.bare(l.session(host))
	defer leave()
	exchange("", "% context")
	first := exchange("@", "›")
	whole := first + exchange("handler19999", "module499/handler19999.go") // service9 is walked last
	var keys []time.Duration
	for b.Loop() {
		exchange("\x15@s", "@s")
		keys = append(keys, exchange("h", "@sh")) // which matches every file
	}
	reportMedian(b, []time.Duration{first}, "ms/first-choices")
	reportMedian(b, []time.Duration{whole}, "ms/all-files")
	reportMedian(b, keys, "ms/key")
}

// BenchmarkTerminalWarmUp times Enter to the first token of a real model that was
// not in memory: at once, and after the user has typed for ten seconds.
func BenchmarkTerminalWarmUp(b *testing.B) {
	host, model := testenv.Ollama(b)
	l := newLab(b)
	l.workspace = b.TempDir()
	wait := func(typing time.Duration) time.Duration {
		unload := exec.Command(testenv.Program(b, "ollama"), "stop", model)
		unload.Env = append(os.Environ(), "OLLAMA_HOST="+host)
		l.must(unload)
		screen := tuitest.Start(b, l.session(host, "-m", model), 100, 30)
		screen.Await("❯")
		time.Sleep(typing)
		start := time.Now()
		screen.Type("Say hello.\r")
		screen.Until("a first token", func() bool {
			return strings.Contains(screen.Raw(), "Writing") || strings.Contains(screen.Raw(), "Thinking")
		})
		waited := time.Since(start)
		screen.Type("\x03\x04")
		screen.Exit()
		return waited
	}
	var cold, warm []time.Duration
	for b.Loop() {
		cold, warm = append(cold, wait(0)), append(warm, wait(10*time.Second))
	}
	reportMedian(b, cold, "ms/cold")
	reportMedian(b, warm, "ms/warm")
}
