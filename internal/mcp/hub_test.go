package mcp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestServerThatNeverConnects(t *testing.T) {
	for role, want := range map[string][]string{
		"mute":      {"not ready after 300ms", "connect_timeout"},
		"crash":     {"exit status 3", "\nbad token [redacted]"},
		"countless": {"5000 tools"},
		"rubbish":   {"more than the limit", "y\ny"},
		"endless":   {"1000 pages"},
	} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			bad := fake(role)
			bad.Name, bad.Env["API_TOKEN"] = "bad", "s3cr3t-value"
			if role == "mute" {
				bad.ConnectTimeout = 300 * time.Millisecond
			} else { // a slow machine may stop a mute one before it has answered the roll
				defer newRoll(t, bad).gone(t, 1)
			}
			h, tools := connect(t, bad, fake("banner"))
			problems := h.Problems()
			if len(problems) != 1 || len(h.Problems()) != 0 || len(problems[0].Error()) > 2*tailSize {
				t.Fatalf("want one short problem, once: %v", problems)
			}
			contains(t, problems[0], append(want, `"bad"`)...)
			contains(t, h.Status(), "{bad failed 0 MCP", "{fake connected 16 <nil>}")
			contains(t, use(t, tools, "fake_echo", `{"n":12345678901234567890}`), `{"n":12345678901234567890}`)
		})
	}
}

func TestBadSettings(t *testing.T) {
	h, tools := connect(t, Server{Name: "a", Command: filepath.Join(t.TempDir(), "absent -y")}, Server{Name: "b", Type: "ws"})
	contains(t, h.Problems(), "absent -y", `belong in "args"`, `"type" must be`)
	if len(tools) > 0 {
		t.Errorf("got %v", tools.Names())
	}
}

func TestMisbehaviourCostsOneError(t *testing.T) {
	for _, c := range []struct {
		tool, want string
		restarts   bool
	}{
		{"ignore", "execute_timeout", false},
		{"garble", "execute_timeout", false},
		{"refuse", "no such city", false},
		{"freeze", "execute_timeout", true},
		{"die", "(exit status 7). It last printed:\nout of memory", true},
		{"long", "more than the limit", true},
		{"rubbish", "more than the limit", true},
		{"notify", "more than the limit", true},
		{"pester", "more than the limit", true},
	} {
		t.Run(c.tool, func(t *testing.T) {
			server := fake("plain")
			if c.want == "execute_timeout" {
				t.Parallel()
				server.ExecuteTimeout = time.Second
			}
			processes := newRoll(t, server)
			h, tools := connect(t, server)
			before := use(t, tools, "fake_pid", "{}")
			_, err := try(t.Context(), t, tools, "fake_"+c.tool, "{}")
			contains(t, err, c.want)
			if restarted := use(t, tools, "fake_pid", "{}") != before; restarted != c.restarts {
				t.Errorf("restarted: %v", restarted)
			}
			if c.restarts {
				processes.gone(t, 1)
			}
			if problems := h.Problems(); len(problems) > 0 {
				t.Errorf("reported again: %v", problems)
			}
			h.Close()
			processes.gone(t, 1)
		})
	}
}

func TestDeathBetweenCallsIsReportedAndMended(t *testing.T) {
	h, tools := connect(t, fake("plain"))
	contains(t, use(t, tools, "fake_leave", "{}"), "bye")
	var problems []error
	for deadline := time.Now().Add(10 * time.Second); problems == nil && time.Now().Before(deadline); problems = h.Problems() {
		time.Sleep(time.Millisecond)
	}
	contains(t, problems, "it stopped")
	contains(t, h.Status(), disconnected)
	contains(t, use(t, tools, "fake_echo", `{"a":1}`), `{"a":1}`)
	contains(t, h.Status(), "{fake connected")
}

func TestCancel(t *testing.T) {
	_, tools := connect(t, fake("plain"))
	abandon := func(name, args string) {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		if _, err := try(ctx, t, tools, name, args); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("%s: %v", name, err)
		}
	}
	abandon("fake_ignore", "{}")
	for tries := 0; use(t, tools, "fake_cancellations", "{}") != "1"; tries++ {
		if tries == 10_000 {
			t.Fatal("the server was not told")
		}
	}
	use(t, tools, "fake_deaf", "{}")
	abandon("fake_echo", fmt.Sprintf(`{"fills the pipe":%q}`, strings.Repeat("x", 1<<20)))
}

func TestCloseWhileConnecting(t *testing.T) {
	h := Connect([]Server{fake("mute")}, Options{ConnectTimeout: time.Hour})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	contains(t, h.Wait(ctx), "canceled")
	contains(t, h.Status(), connecting)
	h.Close()
	if problems := h.Problems(); len(problems) > 0 {
		t.Errorf("closing is no problem: %v", problems)
	}
}

func TestCloseEndsTheWholeTree(t *testing.T) {
	server := fake("family")
	processes := newRoll(t, server)
	h, tools := connect(t, server)
	h.Close()
	processes.gone(t, 3)
	_, err := try(t.Context(), t, tools, "fake_pid", "{}")
	contains(t, err, "closed")
}

func TestEnvironmentAndFolder(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "vendor-key")
	t.Setenv("UNRELATED", "vendor-key")
	t.Setenv("TZ", "UTC")
	server := fake("plain")
	server.Env["PATH"], server.Command = filepath.Split(server.Command)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	h := Connect([]Server{server}, Options{Dir: dir})
	defer h.Close()
	check(t, h.Wait(t.Context()))
	tools := h.Tools(1<<20, nil, unwrapped)
	env := use(t, tools, "fake_env", "{}")
	contains(t, env, "TZ=UTC", "FAKE=plain")
	if strings.Contains(env, "vendor-key") || strings.Contains(env, "PATH="+os.Getenv("PATH")) {
		t.Errorf("inherited too much:\n%s", env)
	}
	contains(t, use(t, tools, "fake_cwd", "{}"), dir)
}

func BenchmarkCall(b *testing.B) {
	_, tools := connect(b, fake("plain"))
	for b.Loop() {
		use(b, tools, "fake_echo", `{"a":1}`)
	}
}

func BenchmarkCancel(b *testing.B) {
	_, tools := connect(b, fake("plain"))
	var late time.Duration
	for b.Loop() {
		deadline := time.Now().Add(time.Millisecond)
		ctx, cancel := context.WithDeadline(b.Context(), deadline)
		_, _ = try(ctx, b, tools, "fake_ignore", "{}")
		late = max(late, time.Since(deadline))
		cancel()
	}
	b.ReportMetric(late.Seconds()*1000, "worst-ms")
}
