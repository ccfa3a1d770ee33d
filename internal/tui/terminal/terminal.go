// Package terminal owns the terminal during a session: it reads keys,
// prints finished lines once, and keeps a few live rows below them.
package terminal

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"miniagentic/internal/crash"
	"miniagentic/internal/tui/render"
)

// Frame is the live rows, and the cursor's place in them.
type Frame struct {
	Rows []string
	// The cursor is in row CursorRow, after the text BeforeCursor.
	CursorRow    int
	BeforeCursor string
}

// Terminal is the one on the standard streams.
type Terminal struct {
	// Events yields what the user does, and is closed if the terminal goes away.
	Events <-chan uv.Event
	// Resized signals that Measure should be called.
	Resized <-chan os.Signal
	// Width leaves out the last column, where terminals differ on wrapping.
	Width, Height int

	console     uv.Console
	filter      *strings.Replacer
	stopReading func() // nil while released
	shown       Frame
}

// New returns the terminal that reads standard input and draws on out, not yet acquired.
func New(out *os.File, colour bool) *Terminal {
	t := &Terminal{console: uv.NewConsole(os.Stdin, out, nil), filter: strings.NewReplacer(), Resized: resizes()}
	if !colour {
		t.filter = render.Colourless()
	}
	return t
}

// Acquire puts the terminal in raw mode and starts to read it.
func (t *Terminal) Acquire() error {
	if _, err := t.console.MakeRaw(); err != nil {
		return err
	}
	input, err := uv.NewCancelReader(os.Stdin)
	if err != nil {
		_ = t.console.Restore() // the first failure is the one to tell
		return err
	}
	crash.SetCleanUp(func() {
		t.write(ansi.ResetModeBracketedPaste + ansi.ShowCursor + "\r\n")
		_ = t.console.Restore() // fails only if the terminal is gone
	})
	events := make(chan uv.Event, 256)
	crash.Go(func() {
		defer close(events)
		_ = uv.NewTerminalReader(input, os.Getenv("TERM")).StreamEvents(context.Background(), events)
	})
	t.Events, t.stopReading = events, func() {
		if input.Cancel() {
			for range events { // waits for the reader to end
			}
		}
		input.Close()
	}
	t.Measure()
	// A row of spaces wraps only if a command has left a line open, which must not be erased.
	t.write(ansi.SetModeBracketedPaste + strings.Repeat(" ", t.Width+1) + "\r")
	return nil
}

// Release prints lines, removes the live rows, and leaves the terminal as it was found.
func (t *Terminal) Release(lines []string) {
	t.Draw(lines, Frame{})
	if t.stopReading == nil {
		return
	}
	t.write(ansi.ResetModeBracketedPaste)
	t.stopReading()
	t.Events, t.stopReading = nil, nil
	crash.SetCleanUp(nil)
	_ = t.console.Restore() // fails only if the terminal is gone
}

// Suspend is Ctrl-Z: it releases the terminal, stops the program, and acquires it once that goes on.
func (t *Terminal) Suspend(lines []string) error {
	t.Release(lines)
	stop()
	return t.Acquire()
}

// Measure reads the terminal's size.
func (t *Terminal) Measure() {
	width, height, err := t.console.GetSize()
	if err != nil || width == 0 || height == 0 {
		width, height = 80, 24
	}
	// To find the top of the live rows again, count them as the terminal has
	// rewrapped them. Xterm and the Linux console cut rows off instead.
	if width <= t.Width && t.shown.Rows != nil && os.Getenv("XTERM_VERSION") == "" && os.Getenv("TERM") != "linux" {
		above := max(0, ansi.StringWidth(t.shown.BeforeCursor)-1) / width
		for _, row := range t.shown.Rows[:t.shown.CursorRow] {
			above += max(1, (ansi.StringWidth(row)+width-1)/width)
		}
		t.shown = Frame{CursorRow: above}
	}
	t.Width, t.Height, t.shown.Rows = max(width-1, 8), height, nil
}

// Draw prints lines for good, and replaces the live rows, in one write.
func (t *Terminal) Draw(lines []string, frame Frame) {
	if t.stopReading == nil {
		t.write(joinLines(lines))
		return
	}
	frame = t.fit(frame)
	if len(lines) == 0 && slices.Equal(frame.Rows, t.shown.Rows) &&
		frame.CursorRow == t.shown.CursorRow && frame.BeforeCursor == t.shown.BeforeCursor {
		return
	}
	// Printing the text before the cursor again puts it where the terminal, not
	// we, would have it: input methods show their text there.
	t.write(ansi.SetModeSynchronizedOutput + ansi.HideCursor + t.erase() + joinLines(lines) +
		ansi.ResetModeAutoWrap + strings.Join(frame.Rows, "\r\n") + up(len(frame.Rows)-1-frame.CursorRow) + frame.BeforeCursor +
		ansi.SetModeAutoWrap + ansi.ShowCursor + ansi.ResetModeSynchronizedOutput)
	t.shown = frame
}

// fit keeps the live rows on the screen, since one that scrolled off could not be erased.
func (t *Terminal) fit(frame Frame) Frame {
	first := max(0, min(len(frame.Rows)-t.Height, frame.CursorRow))
	rows := []string{}
	for _, row := range frame.Rows[first:min(len(frame.Rows), first+t.Height)] {
		rows = append(rows, render.Clip(row, t.Width))
	}
	return Frame{rows, frame.CursorRow - first, frame.BeforeCursor}
}

// Clear scrolls what is on the screen into the scrollback.
func (t *Terminal) Clear() {
	t.write(t.erase() + strings.Repeat("\n", t.Height-1) + ansi.CursorHomePosition)
	t.shown = Frame{}
}

// erase starts from the second column, because tmux takes an erase from the
// top left corner for a clear, and copies the screen to its scrollback.
func (t *Terminal) erase() string {
	return up(t.shown.CursorRow) + ansi.EraseLineRight + ansi.CursorForward(1) + ansi.EraseScreenBelow + "\r"
}

// up moves to the start of the row n above.
func up(n int) string {
	if n <= 0 {
		return "\r"
	}
	return "\r" + ansi.CursorUp(n)
}

func joinLines(lines []string) string { return strings.Join(append(lines, ""), "\r\n") }

func (t *Terminal) write(text string) {
	if text != "" {
		_, _ = io.WriteString(t.console, t.filter.Replace(text)) // a terminal that is gone closes Events
	}
}
