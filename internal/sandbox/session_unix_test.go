//go:build unix

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"miniagentic/internal/testenv"
)

func everyBackend() []string { return append(confining(), "none") }

func TestShell(t *testing.T) {
	each(t, everyBackend(), func(f *fixture) {
		for _, c := range []struct {
			line, output string
			code         int
		}{
			{"echo out; echo err >&2; echo out; cd /; exit 3", "out\nerr\nout\n", 3},
			{"cat file.txt | tr t T && cat", "TexT\n", 0},
			{"cat <<'EOF'\nit's \"$x\" \\n é\n\nEOF", "it's \"$x\" \\n é\n\n", 0},
			{"{ echo >/dev/tty; } 2>/dev/null || echo no terminal", "no terminal\n", 0},
			{"kill -INT $$; echo ignored", "", 130},
			{"yes | head -1", "y\n", 0},
			{"for fd in 3 4 5; do { true >&$fd; } 2>/dev/null && echo $fd is open; done; true", "", 0},
		} {
			if exit, output := f.try(Command{Line: c.line}); exit != (Exit{Code: c.code}) || output != c.output {
				f.Errorf("%s: got %+v, %q", c.line, exit, output)
			}
		}
	})
}

func TestNoProcessIsLeft(t *testing.T) {
	ends := map[string]func(f *fixture, beat *heartbeat){
		"exit": func(f *fixture, _ *heartbeat) {
			if exit, _ := f.try(Command{Line: escapists}); exit.Code != 0 || !f.isContainer() && !strings.Contains(exit.Note, "left running") {
				f.Errorf("got %+v", exit)
			}
		},
		"timeout": func(f *fixture, _ *heartbeat) {
			if exit, _ := f.try(Command{Line: escapists + "sleep 100", Timeout: 200 * time.Millisecond}); exit != (Exit{Code: 124, TimedOut: true}) {
				f.Errorf("got %+v", exit)
			}
		},
		"cancel": func(f *fixture, beat *heartbeat) {
			ctx, cancel := context.WithCancel(f.Context())
			go func() { beat.started(); cancel() }()
			if _, err := f.session().Run(ctx, Command{Line: escapists + "sleep 100"}); !errors.Is(err, context.Canceled) {
				f.Errorf("got %v", err)
			}
		},
		"close": func(f *fixture, beat *heartbeat) {
			f.background(escapists + "sleep 100")
			beat.started()
			if err := f.Close(); err != nil || exists(f.dir) {
				f.Errorf("error %v, folder left %v", err, exists(f.dir))
			}
		},
		"kill -9": func(f *fixture, beat *heartbeat) {
			agent := f.agent(escapists + "sleep 100")
			if err := agent.Start(); err != nil {
				f.Fatal(err)
			}
			beat.started()
			_, _ = agent.Process.Kill(), agent.Wait()
		},
	}
	for name, end := range ends {
		t.Run(name, func(t *testing.T) {
			each(t, everyBackend(), func(f *fixture) {
				f.session()
				beat := f.heartbeat()
				end(f, beat)
				beat.stopped()
			})
		})
	}
}

func TestCommandsSpareEachOther(t *testing.T) {
	backends := everyBackend()
	if racing {
		backends = append(backends, containers()...)
	}
	each(t, backends, func(f *fixture) {
		f.background("sleep 100")
		f.try(Command{Line: "kill 0"})
		f.try(Command{Line: "sleep 100", Timeout: time.Millisecond})
		var group sync.WaitGroup
		for i := range 4 {
			group.Go(func() {
				if _, output := f.try(Command{Line: fmt.Sprint("echo -n ", i)}); output != fmt.Sprint(i) {
					f.Errorf("command %d printed %q", i, output)
				}
			})
		}
		group.Wait()
		if !f.Jobs()[0].Running {
			f.Error("the job died")
		}
	})
}

func TestDeadSupervisorIsReplaced(t *testing.T) {
	f := newFixture(t, "none")
	if err := f.session().runner.boxes[false].box.(*supervisor).cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	f.succeeds("true")
}

func TestJobs(t *testing.T) {
	f := newFixture(t, "none")
	job := f.background("yes | head -c 5000000; echo last; exit 7")
	<-f.jobs[0].done
	if got, want := f.Jobs()[0], (Job{ID: 1, Line: job.Line, Log: filepath.Join(f.LogDir(), "job1.log"), Code: 7}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if log := readSmall(job.Log); len(log) > 2*maxLog || !strings.HasPrefix(log, "[earlier output dropped]") || !strings.HasSuffix(log, "y\nlast\n") {
		t.Errorf("the log has %d bytes, starting %.30q", len(log), log)
	}
	if f.Stop(1) != nil || f.Stop(2) == nil {
		t.Error("an ended job can be stopped, an unknown one cannot")
	}
}

func TestErrors(t *testing.T) {
	for want, prepare := range map[string]func(*fixture, *Command){
		"longer than":       func(_ *fixture, c *Command) { c.Line = strings.Repeat("x", maxLine+1) },
		"NUL":               func(_ *fixture, c *Command) { c.Line = "a\x00b" },
		"no such file":      func(f *fixture, _ *Command) { f.Workspace += "-missing" },
		"sandbox.image":     func(f *fixture, _ *Command) { f.Options.Backend = "docker" },
		"the sandbox hides": func(f *fixture, _ *Command) { f.Options.Backend, f.Own = "auto", []string{f.Workspace} },
	} {
		f, command := newFixture(t, "none"), Command{Line: "true"}
		prepare(f, &command)
		s, _ := New(f.Options)
		if _, err := s.Run(t.Context(), command); err == nil || !strings.Contains(err.Error(), want) || exists(s.dir) {
			t.Errorf("got %v, want %q and no folder", err, want)
		}
	}
}

func TestAutoTakesTheFirstThatWorks(t *testing.T) {
	newFixture(t, confining()[0]).session()
	s, _ := New(newFixture(t, "auto").Options)
	defer s.Close()
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if name, _ := s.Backend(cancelled); name != "" && name != confining()[0] {
		t.Errorf("an interrupted probe chose %s", name)
	}
	if name, err := s.Backend(t.Context()); name != confining()[0] {
		t.Errorf("got %q, %v", name, err)
	}
}

func TestPlantedProgramsDoNotRunOutside(t *testing.T) {
	testenv.Program(t, "git")
	f := newFixture(t, confining()[0])
	for _, name := range []string{"bwrap", "sandbox-exec", "sh", "git", "rm"} {
		f.write("bin/"+name, "#!/bin/sh\n: >"+f.path("~/escaped"))
	}
	t.Setenv("PATH", f.path("bin")+":"+os.Getenv("PATH"))
	f.succeeds("PATH=${PATH#*:}; git init -q")
	if exists(f.path("~/escaped")) {
		t.Error("a program in the workspace ran outside the sandbox")
	}
}

func benchmarkBackends(b *testing.B, measure func(*testing.B, *fixture)) {
	for _, backend := range everyBackend() {
		b.Run(backend, func(b *testing.B) {
			f := newFixture(b, backend)
			for i := range 500 {
				f.write(fmt.Sprintf("src/%d/%d.txt", i/10, i), "text")
			}
			f.user("git init -q; git add .; git commit -qm first")
			f.session()
			measure(b, f)
		})
	}
}

func BenchmarkTrue(b *testing.B) {
	benchmarkBackends(b, func(b *testing.B, f *fixture) {
		for b.Loop() {
			f.succeeds("true")
		}
	})
}

// BenchmarkFirstTrue includes opening and closing the session.
func BenchmarkFirstTrue(b *testing.B) {
	benchmarkBackends(b, func(b *testing.B, f *fixture) {
		for b.Loop() {
			f.Close()
			f.Session = nil
			f.succeeds("true")
		}
	})
}

func BenchmarkCancel(b *testing.B) {
	benchmarkBackends(b, func(b *testing.B, f *fixture) {
		var total time.Duration
		for b.Loop() {
			ctx, cancel := context.WithCancel(b.Context())
			reader, writer := io.Pipe()
			cancelled := make(chan time.Time, 1)
			go func() {
				_, _ = reader.Read(make([]byte, 10))
				reader.Close()
				cancelled <- time.Now()
				cancel()
			}()
			_, _ = f.session().Run(ctx, Command{Line: "(setsid sleep 100 &); echo; sleep 100", Output: writer})
			total += time.Since(<-cancelled)
		}
		b.ReportMetric(total.Seconds()*1000/float64(b.N), "ms/cancel")
	})
}
