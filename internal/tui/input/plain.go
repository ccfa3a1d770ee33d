package input

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	uv "github.com/charmbracelet/ultraviolet"

	"miniagentic/internal/tui/terminal"
)

// PasteGap is shorter than the time between two keys that a person presses.
const PasteGap = 10 * time.Millisecond

// ReadLine holds the terminal for one line, with neither history nor palette.
// The terminal's own line input would submit a paste, and cut a long one.
// Ctrl-C gives context.Canceled, and Ctrl-D on an empty line io.EOF.
func ReadLine(ctx context.Context, t *terminal.Terminal, label string) (string, error) {
	if err := t.Acquire(); err != nil {
		return "", err
	}
	var e Editor
	defer func() { t.Release(strings.Split(label+e.text, "\n")) }()
	for {
		t.Draw(nil, e.Frame(label, t.Width))
		events, err := burst(ctx, t)
		if err != nil {
			return "", err
		}
		events, submitted := cutEnter(events)
		for _, event := range events {
			if err := e.take(event, t); err != nil {
				return "", err
			}
		}
		if submitted {
			return e.text, nil
		}
	}
}

// burst waits for an event, and returns it with those that come hard on its heels.
func burst(ctx context.Context, t *terminal.Terminal) (events []uv.Event, err error) {
	for quiet := (<-chan time.Time)(nil); ; quiet = time.After(PasteGap) {
		select {
		case event, ok := <-t.Events:
			if !ok {
				return nil, io.EOF
			}
			events = append(events, event)
		case <-t.Resized:
			t.Measure()
		case <-quiet:
			return events, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// cutEnter removes the Enter that ends a burst. Several lines in one burst are
// a paste that the terminal has not marked, and keep theirs.
func cutEnter(events []uv.Event) (rest []uv.Event, found bool) {
	first := slices.IndexFunc(events, isEnter)
	if first < 0 || slices.ContainsFunc(events[first:], func(event uv.Event) bool { return !isEnter(event) }) {
		return events, false
	}
	return events[:first], true
}

func isEnter(event uv.Event) bool {
	key, ok := event.(uv.KeyPressEvent)
	return ok && key.MatchString("enter", "ctrl+j")
}

func (e *Editor) take(event uv.Event, t *terminal.Terminal) error {
	switch event := event.(type) {
	case uv.PasteEvent:
		e.Insert(event.Content)
	case uv.KeyPressEvent:
		switch name := event.Keystroke(); {
		case name == "ctrl+c":
			return context.Canceled
		case name == "ctrl+d" && e.text == "":
			return io.EOF
		case name == "ctrl+z":
			return t.Suspend(nil)
		case name == "enter":
			e.Insert("\n")
		default:
			e.Key(name, event.Text)
		}
	}
	return nil
}
