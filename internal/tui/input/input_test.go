package input

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	uv "github.com/charmbracelet/ultraviolet"
)

type fixed struct{ dir string }

func (f fixed) Files() (string, Index) {
	var index Index
	for _, path := range []string{"cmd/", "cmd/domain.go", "cmd/main.go", "docs/", "docs/说明.md", "Makefile", "odd\x1b[2J"} {
		index = index.with(strings.TrimSuffix(path, "/"), strings.HasSuffix(path, "/"))
	}
	return f.dir, index
}

func (fixed) Pick(string) []Choice { return []Choice{{Text: "big-mini"}, {Text: "big"}} }

func TestKeys(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "sibling"), 0o755); err != nil {
		t.Fatal(err)
	}
	// Keys are named in <>. In the outcome, ⏎ ends a submitted line and | is the cursor.
	for keys, want := range map[string]string{
		"one two<ctrl+w>three<ctrl+a><ctrl+y>":   "two|one three",
		"a/b.c<alt+b><alt+backspace><ctrl+k>":    "a/|",
		"one<ctrl+j>two<ctrl+u><ctrl+u>":         "one|",
		"你好x<ctrl+j>ab<up>":                      "你|好x\nab",
		"a👩‍👩‍👧e\u0301<backspace><backspace>":    "a|",
		"mine<up><up><up><down><down>":           "mine|",
		"fix<right>":                             "fix the bug|",
		"<ctrl+r>t<ctrl+r><enter>":               "fix the bug|",
		"<ctrl+r>nowhere<enter>":                 "nowhere|",
		"/he<enter>":                             "/help⏎|",
		"/q<enter>":                              "/q⏎|",
		"/grep<enter>":                           "/grep |",
		"/jobs s<tab>":                           "/jobs stop |",
		"/model big<enter>":                      "/model big⏎|",
		"/model mini<enter>":                     "/model big-mini⏎|",
		"/model unlisted<enter>":                 "/model unlisted⏎|",
		"/ls cm<enter>":                          "/ls cm⏎|",
		"cd m<tab>":                              "cd cmd/|",
		"cd ../sib<tab>":                         "cd ../sibling/|",
		"cat makef<tab>":                         "cat Makefile |",
		"see @main<enter>":                       "see @cmd/main.go |",
		"see @cmd/main.go<enter>":                "see @cmd/main.go⏎|",
		"看@说<tab>":                               "看@docs/说明.md |",
		"ask me@main<enter>":                     "ask me@main⏎|",
		"@odd<tab>":                              "@odd|",
		"/usr/bin is a path, not a command<tab>": "/usr/bin is a path, not a command|",
	} {
		p, got := Prompt{History: History{"fix the bug", "git status"}, Sources: fixed{filepath.Join(dir, "here")}}, ""
		for rest := keys; rest != ""; {
			typed, named, _ := strings.Cut(rest, "<")
			for _, r := range typed {
				p.Key(string(r), string(r))
			}
			var name string
			if name, rest, _ = strings.Cut(named, ">"); name != "" {
				if line, submitted := p.Key(name, ""); submitted {
					got += line + "⏎"
				}
			}
		}
		if got += p.text[:p.cursor] + "|" + p.text[p.cursor:]; got != want {
			t.Errorf("%s: got %q, want %q", keys, got, want)
		}
	}
}

func TestALongPasteShowsItsEnd(t *testing.T) {
	var e Editor
	e.Insert(strings.Repeat("一行\n", 100_000) + "end")
	if frame := e.Frame("> ", 40); len(frame.Rows) != maxRows || frame.Rows[frame.CursorRow] != "  end" || frame.BeforeCursor != "  end" {
		t.Errorf("got %+v", frame)
	}
}

func TestOnlyAnEnterThatEndsOneLineSubmits(t *testing.T) {
	for burst, want := range map[string]bool{"a\r": true, "a\n": true, "\r": true, "a\r\n": true, "a": false, "a\rb": false, "a\rb\r": false} {
		var events []uv.Event
		for i := range len(burst) {
			_, event := new(uv.EventDecoder).Decode([]byte{burst[i]})
			events = append(events, event)
		}
		if _, got := cutEnter(events); got != want {
			t.Errorf("%q submits: %v", burst, got)
		}
	}
}

func TestStoredHistory(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history.json")
	for _, line := range []string{"one", "two", " private", strings.Repeat("x", maxStoredLine+1), "one"} {
		if err := Remember(path, line); err != nil {
			t.Fatal(err)
		}
	}
	h, err := LoadHistory(path)
	if err != nil || !slices.Equal(h, History{"two", "one"}) {
		t.Errorf("got %q, %v", h, err)
	}
	for i := range maxHistory {
		h = h.with(fmt.Sprint(i))
	}
	if len(h) != maxHistory || h[0] != "0" {
		t.Errorf("%d lines are kept, from %q", len(h), h[0])
	}

	const newer = `{"version": 2, "data": []}`
	if err := os.WriteFile(path, []byte(newer), 0o600); err != nil {
		t.Fatal(err)
	}
	err = Remember(path, "three")
	if kept, _ := os.ReadFile(path); err == nil || string(kept) != newer {
		t.Errorf("a newer file became %s, with error %v", kept, err)
	}
}
