package bench

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"miniagentic"
	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

// job is a one-shot run on a large input.
type job struct {
	args  []string
	input []byte
	calls []Call
	// echo, if set, is what the last request must hold.
	echo string
}

// BenchmarkScale gives the time and the peak of memory of whole runs, each at one size and at ten times that.
func BenchmarkScale(b *testing.B) {
	l := newLab(b)
	for _, test := range []struct {
		name    string
		size    int
		prepare func(l lab, size int) job
	}{
		{"read-log-MB", 100, func(l lab, megabytes int) job {
			last := l.writeLog(megabytes)
			return calling(Call{"read", map[string]any{"path": "big.log", "start_line": last}, lastEntry})
		}},
		{"grep-log-MB", 100, func(l lab, megabytes int) job {
			l.writeLog(megabytes)
			return calling(Call{"grep", map[string]any{"pattern": "status=5\\d\\d"}, lastEntry})
		}},
		{"print-log-MB", 10, func(l lab, megabytes int) job {
			l.writeLog(megabytes)
			return calling(Call{"run", map[string]any{"command": "cat big.log"}, lastEntry})
		}},
		{"edit-MB", 5, func(l lab, megabytes int) job {
			last := l.writeLog(megabytes)
			return calling(replace("status=500", "status=501", fmt.Sprint(last, "|status=501")), replace("status=501", "status=500", lastEntry))
		}},
		{"diff-lines", 10_000, func(_ lab, lines int) job {
			write := func(word string) Call {
				var text []byte
				for n := range lines {
					text = fmt.Appendf(text, "line %d is %s\n", n, []string{word, "the same"}[n%2])
				}
				return Call{"write", map[string]any{"path": "new.txt", "content": string(text)}, "changed: new.txt"}
			}
			return calling(write("old"), write("new"), Call{"run", map[string]any{"command": "grep -Hc new new.txt; rm new.txt"}, fmt.Sprint("new.txt:", lines/2)})
		}},
		{"piped-kB", 1500, func(_ lab, kilobytes int) job {
			return job{input: append(bytes.Repeat([]byte("+ a \"line\" of diff\t\n"), kilobytes*50), lastEntry...), echo: lastEntry}
		}},
		{"notes", 1000, lab.writeNotes},
		{"resume-messages", 1000, lab.writeSession},
	} {
		for _, size := range []int{test.size, 10 * test.size} {
			b.Run(fmt.Sprint(test.name, "/", size), func(b *testing.B) {
				l := lab{b, l.program, b.TempDir(), b.TempDir()}
				l.check(Repository(l.workspace))
				work := test.prepare(l, size)
				for _, face := range []string{"plain", "json", "library"} {
					b.Run(face, func(b *testing.B) {
						l.b = b
						l.measure(work, "--"+face)
					})
				}
			})
		}
	}
}

func (l lab) measure(work job, flag string) {
	server := l.serve()
	run := func(how func(*exec.Cmd, ...Call) (Trial, error)) Trial {
		cmd := l.session(server.URL, append(work.args, flag, "--yes", "--context", "100000000", "hello")...)
		if flag == "--library" {
			cmd.Path, cmd.Args = "/proc/self/exe", append([]string{embedder, l.workspace, server.URL}, work.args...)
		}
		cmd.Stdin = bytes.NewReader(work.input)
		trial, err := how(cmd, work.calls...)
		if l.check(err); !bytes.Contains(trial.Request, []byte(work.echo)) {
			l.b.Fatalf("the request lacks %q", work.echo)
		}
		return trial
	}
	peak := run(server.Weigh).PeakMiB
	var times []time.Duration
	for l.b.Loop() {
		times = append(times, run(server.Time).Whole)
	}
	reportMedian(l.b, times, "ms/run")
	l.b.ReportMetric(peak, "MiB")
	l.b.ReportMetric(0, "ns/op")
}

// embedder is the name under which this binary is a program that uses the library.
const embedder = "embedder"

func TestMain(m *testing.M) {
	if os.Args[0] != embedder {
		m.Run()
	} else if err := embed(os.Args[1], os.Args[2], slices.Contains(os.Args, "--continue")); err != nil {
		log.Fatal(err)
	}
}

func embed(workspace, host string, resume bool) error {
	opts := miniagentic.Options{Workspace: workspace, Host: host, ContextWindow: 1e8, Sessions: true, Undo: true, Notes: true, Skills: true}
	opts.Limits.History = 1e9
	a, err := miniagentic.New(opts)
	if err != nil {
		return err
	}
	defer a.Close()
	input, err := io.ReadAll(os.Stdin)
	if resume {
		err = errors.Join(err, a.Resume(""))
	}
	answer, failure := a.Ask(context.Background(), "hello\n"+string(input))
	fmt.Println(answer)
	return errors.Join(err, failure)
}

func calling(calls ...Call) job { return job{calls: calls} }

func replace(old, text, proof string) Call {
	return Call{"edit", map[string]any{"path": "big.log", "old": old, "new": text}, proof}
}

const lastEntry = "status=500 the last entry"

// writeLog writes big.log, and returns the number of its last line.
func (l lab) writeLog(megabytes int) (lines int) {
	file, err := os.Create(filepath.Join(l.workspace, "big.log"))
	l.check(err)
	w := bufio.NewWriter(file)
	for size := 0; size < megabytes*1e6; lines++ {
		n, _ := fmt.Fprintf(w, "status=200 request=%d path=/api/items/%d agent=\"a browser of some kind\"\n", lines, lines%977)
		size += n
	}
	fmt.Fprintln(w, lastEntry)
	l.check(w.Flush())
	l.check(file.Close())
	return lines + 1
}

func (l lab) writeNotes(count int) job {
	notes := make([]string, count)
	for n := range notes {
		notes[n] = fmt.Sprintf(`{"timestamp":"2026-01-01T00:00:00.%06d","category":"fact","content":"fact %d of the project"}`, n, n)
	}
	l.check(os.WriteFile(filepath.Join(l.workspace, ".agent_memory.json"), []byte("["+strings.Join(notes, ",")+"]"), 0o644))
	return job{echo: fmt.Sprint("fact ", count-1, " of")}
}

func (l lab) writeSession(messages int) job {
	model := llmtest.Respond(func(n int, _ llm.Request) llmtest.Step {
		if n%100 == 99 {
			return llmtest.Say(lastEntry)
		}
		path, _ := File(n % 500)
		return llmtest.Call("read", fmt.Sprintf(`{"path":%q}`, path))
	})
	opts := miniagentic.Options{Workspace: l.workspace, Home: l.state, Sessions: true, Client: model}
	opts.Limits.Rounds, opts.Limits.History = 100, 1<<30
	a, err := miniagentic.New(opts)
	l.check(err)
	for len(a.History()) < messages {
		_, err := a.Ask(l.b.Context(), "read on")
		l.check(err)
	}
	l.check(a.Close())
	return job{args: []string{"--continue"}, echo: lastEntry}
}
