package bench

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Trial is one run of an agent.
type Trial struct {
	Whole time.Duration
	// Waits holds the time to the first request, and then that from each reply to the next request.
	Waits []time.Duration
	// Request is the body of the last request.
	Request []byte
	// PeakMiB is set by [Server.Weigh].
	PeakMiB float64
}

// Time runs an agent through the calls. It fails unless each one succeeded and the agent printed the answer.
func (s *Server) Time(agent *exec.Cmd, calls ...Call) (Trial, error) {
	return s.run(agent, calls, func(int) float64 { return 0 })
}

// Weigh is like Time, but watches the agent's memory, which slows it. It needs Linux.
func (s *Server) Weigh(agent *exec.Cmd, calls ...Call) (Trial, error) {
	trial, err := s.run(agent, calls, peakMiB)
	if err == nil && trial.PeakMiB == 0 {
		err = errors.New("/proc gave no peak of memory")
	}
	return trial, err
}

func (s *Server) run(agent *exec.Cmd, calls []Call, watch func(pid int) float64) (trial Trial, err error) {
	var stdout, stderr bytes.Buffer
	agent.Stdout, agent.Stderr = &stdout, &stderr
	s.mu.Lock()
	start := time.Now()
	s.calls, s.waits, s.replied = calls, nil, start
	s.mu.Unlock()
	if err = agent.Start(); err == nil {
		trial.PeakMiB = watch(agent.Process.Pid)
		err = agent.Wait()
	}
	trial.Whole = time.Since(start)

	s.mu.Lock()
	defer s.mu.Unlock()
	trial.Waits, trial.Request = s.waits, slices.Clone(s.body.Bytes())
	if err == nil {
		err = trial.check(calls, stdout.String())
	}
	if err != nil {
		err = fmt.Errorf("%v: %w\n%s", agent.Args, err, tail(stderr.Bytes()))
	}
	return trial, err
}

func (t Trial) check(calls []Call, output string) error {
	if len(t.Waits) <= len(calls) || !strings.Contains(output, Answer) {
		return fmt.Errorf("%d requests for %d calls, and the output %.200q", len(t.Waits), len(calls), output)
	}
	for _, call := range calls {
		if !bytes.Contains(t.Request, []byte(call.Proof)) {
			return fmt.Errorf("no result holds %q; the last request ends %s", call.Proof, tail(t.Request))
		}
	}
	return nil
}

func tail(text []byte) []byte { return text[max(0, len(text)-600):] }

// peakMiB follows a process's peak of resident memory until it ends. The figure
// that wait gives would not do: it starts at the peak of the parent.
func peakMiB(pid int) float64 {
	for kibibytes := 0.0; ; time.Sleep(100 * time.Microsecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, peak, _ := strings.Cut(string(status), "VmHWM:")
		if _, err := fmt.Sscan(peak, &kibibytes); err != nil {
			return kibibytes / 1024
		}
	}
}

// The limits on [PromptBytes]: with default settings, and with notes and skills off.
const (
	MaxPromptBytes     = 4400
	MaxBarePromptBytes = 3600
)

// PromptBytes gives the size, as sent, of a request's system prompt and tool schemas.
func PromptBytes(request []byte) (int, error) {
	type message struct {
		Role    string
		Content json.RawMessage
	}
	var sent struct {
		Tools, Instructions json.RawMessage
		Messages, Input     []message
	}
	err := json.Unmarshal(request, &sent)
	size := len(sent.Tools) + len(sent.Instructions)
	for _, m := range append(sent.Messages, sent.Input...) {
		if m.Role == "system" || m.Role == "developer" {
			size += len(m.Content)
		}
	}
	return size, err
}

// Median returns the middle of samples, which it sorts.
func Median[T time.Duration | float64](samples []T) T {
	slices.Sort(samples)
	return samples[len(samples)/2]
}
