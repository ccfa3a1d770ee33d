// Package tuitest runs a program in a pseudo-terminal, with an emulator for a screen.
package tuitest

import (
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"charm.land/cvt"
	"github.com/creack/pty"
)

// Screen is a terminal with a program in it.
type Screen struct {
	// Pty is the terminal's side of the connection.
	Pty *os.File

	t       testing.TB
	cmd     *exec.Cmd
	changed chan struct{}

	mu       sync.Mutex
	emulator *cvt.Emulator
	raw      []byte
}

// Start runs cmd until the test ends. The emulator, like xterm, does not rewrap on a resize.
func Start(t testing.TB, cmd *exec.Cmd, width, height int) *Screen {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("there are no pseudo-terminals on Windows")
	}
	s := &Screen{t: t, cmd: cmd, changed: make(chan struct{}, 1), emulator: cvt.NewEmulator(width, height)}
	cmd.Env = append([]string{"TERM=xterm-256color", "XTERM_VERSION=1"}, cmd.Env...)
	var err error
	if s.Pty, err = pty.StartWithSize(cmd, size(width, height)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		s.Pty.Close()
		_ = cmd.Process.Kill() // it may have ended already
		_ = cmd.Wait()
	})
	go func() {
		_, _ = io.Copy(s, s.Pty) // the end of the program reads as an error
		close(s.changed)
		_ = s.emulator.InputPipe().(io.Closer).Close()
	}()
	go func() { _, _ = io.Copy(io.Discard, s.emulator) }() // an unread answer to a query would block it
	return s
}

func size(width, height int) *pty.Winsize {
	return &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}
}

func (s *Screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.raw = append(s.raw, p...)
	select {
	case s.changed <- struct{}{}:
	default:
	}
	return s.emulator.Write(p)
}

// Type sends keys to the program.
func (s *Screen) Type(keys string) {
	s.t.Helper()
	if _, err := s.Pty.WriteString(keys); err != nil {
		s.t.Fatal(err)
	}
}

// Paste sends text as a terminal sends a paste.
func (s *Screen) Paste(text string) { s.Type("\x1b[200~" + text + "\x1b[201~") }

// Resize changes the terminal's size.
func (s *Screen) Resize(width, height int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emulator.Resize(width, height)
	if err := pty.Setsize(s.Pty, size(width, height)); err != nil {
		s.t.Fatal(err)
	}
}

// Visible returns the text on the screen.
func (s *Screen) Visible() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.emulator.String()
}

// Text returns the scrollback, then the screen.
func (s *Screen) Text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var text strings.Builder
	for _, line := range s.emulator.Scrollback().Lines() {
		text.WriteString(line.String() + "\n")
	}
	return text.String() + s.emulator.String()
}

// Raw returns every byte that the program has sent.
func (s *Screen) Raw() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.raw)
}

// Column returns the cursor's column, from 0.
func (s *Screen) Column() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.emulator.CursorPosition().X
}

// Await waits until each text is on the screen.
func (s *Screen) Await(texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		s.Until(text, func() bool { return strings.Contains(s.Visible(), text) })
	}
}

// Until waits for output that makes a condition true.
func (s *Screen) Until(what string, condition func() bool) {
	s.t.Helper()
	deadline := time.After(30 * time.Second)
	for running := true; !condition(); {
		if !running {
			s.t.Fatalf("never saw %q on:\n%s", what, s.Text())
		}
		select {
		case _, running = <-s.changed:
		case <-deadline:
			running = false
		}
	}
}

// Exit waits for the program to end, and returns its status.
func (s *Screen) Exit() int {
	s.t.Helper()
	overdue := time.AfterFunc(30*time.Second, func() { _ = s.cmd.Process.Kill() })
	defer overdue.Stop()
	_ = s.cmd.Wait() // the status tells
	return s.cmd.ProcessState.ExitCode()
}
