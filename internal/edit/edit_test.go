package edit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"miniagentic/internal/testenv"
)

type editCase struct {
	ID     string
	Before []byte `json:"before_b64"`
	Args   struct {
		Old, New string
		Start    int `json:"start_line"`
		End      int `json:"end_line"`
	}
	Expect  []byte `json:"expect_b64"`
	Refused bool   `json:"expect_error"`
}

func editCases(t testing.TB) (cases []editCase) {
	data, err := os.ReadFile("../../testdata/cases/edits.jsonl")
	if err != nil || len(data) == 0 {
		t.Fatal("no cases: ", err)
	}
	for line := range bytes.Lines(data) {
		var c editCase
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

func apply(data []byte, c Change) ([]byte, error) {
	file, err := Decode(data)
	if err == nil {
		file, err = file.Apply(c)
	}
	return file.Bytes(), err
}

func TestCases(t *testing.T) {
	for _, c := range editCases(t) {
		got, err := apply(c.Before, Change{Old: c.Args.Old, Start: c.Args.Start, End: c.Args.End, New: c.Args.New})
		if (err != nil) != c.Refused || err == nil && !bytes.Equal(got, c.Expect) {
			t.Errorf("%s: got %q, %v; want %q", c.ID, got, err, c.Expect)
		}
	}
}

func TestApply(t *testing.T) {
	snippet := func(old, text string) Change { return Change{Old: old, New: text} }
	for _, tt := range []struct {
		name, before string
		change       Change
		want         string
	}{
		{"part of the indentation", "if a:\n    if b:\n        go()\n", snippet("    go()", "    log()\n    go()"), "if a:\n    if b:\n        log()\n        go()\n"},
		{"exact is literal", "def f():\n    a()\n", snippet("a()", "a()\n\nf()"), "def f():\n    a()\n\nf()\n"},
		{"aligned snippet", "def f():\n    a()\n", Change{Old: "a()", New: "if x:\n    a()", Align: true}, "def f():\n    if x:\n        a()\n"},
		{"aligned range", "def f():\n    a()\n", Change{Start: 2, New: "b()\n\nc()", Align: true}, "def f():\n    b()\n\n    c()\n"},
		{"deeper in tabs", "{\n\ta()\n}\n", snippet("    a()", "    if x {\n        a()\n    }"), "{\n\tif x {\n\t\ta()\n\t}\n}\n"},
		{"deeper in spaces", "{\n  a()\n}\n", snippet("\ta()", "\tif x {\n\t\ta()\n\t}"), "{\n  if x {\n    a()\n  }\n}\n"},
		{"narrower steps", "a:\n    b:\n        c\n", snippet("b:\n  c", "b:\n  c:\n    d"), "a:\n    b:\n        c:\n            d\n"},
		{"shallower", "a\n\tb\n\t\tc\n", snippet("        c", "        c\n    d"), "a\n\tb\n\t\tc\n\td\n"},
		{"flattened", "a:\n  b:\n    c\n  d\n", snippet("b:\nc\nd", "b:\nC\nD"), "a:\n  b:\n    C\n  D\n"},
		{"only the first line unindented", "    if a: \n        b\n", snippet("if a:\n        b", "if x:\n        b\n    c"), "    if x:\n        b\n    c\n"},
		{"new is right where old is not", "    a\n    b\n", snippet("a\nb", "    a\n    c"), "    a\n    c\n"},
		{"starts inside a line", "x = f(\n\ta,\n)\n", snippet("f(\n  a,", "g(\n  a,\n  b,"), "x = g(\n\ta,\n\tb,\n)\n"},
		{"context keeps its bytes", "“a”  \r\nb\n‘c’\n", snippet("\"a\"\nb\n'c'", "\"a\"\nB\n'c'"), "“a”  \r\nB\r\n‘c’\n"},
		{"quotes follow the file", "a = \"x\"\n", snippet("a = “x”", "a = “y”"), "a = \"y\"\n"},
		{"CRLF is as exact as LF", "\ta\r\n\tb\r\na\r\nb\r\n", snippet("a\nb", "c"), "\ta\r\n\tb\r\nc\r\n"},
		{"CRLF is not split", "a\r\nb\r\n", snippet("\nb", "\nc"), "a\r\nc\r\n"},
		{"loose deletion", "a\n\tb\nc\n", snippet("  b\n", ""), "a\nc\n"},
		{"loose deletion from the newline", "a \r\n\tb\r\nc\r\n", snippet("\n  b", ""), "a \r\nc\r\n"},
		{"newline that the file lacks", "a\nb", snippet("b\n", "c\n"), "a\nc"},
		{"final newline stays", "a\r\nb\r\n", snippet("b\n", "c"), "a\r\nc\r\n"},
		{"numbers only in new", "a\nb\n", snippet("b", "2|c\n3|d"), "a\nc\nd\n"},
		{"numbers in a range", "a\nb\nc\n", Change{Start: 2, New: "2|x\n2|y"}, "a\nx\ny\nc\n"},
		{"numbers that are data", "1|a\n", Change{Start: 2, New: "2|b"}, "1|a\n2|b\n"},
		{"line chooses a match", "x\ny\nx\n", Change{Old: "x", Start: 3, New: "z"}, "x\ny\nz\n"},
		{"line beats exactness", "    x\ny\n\tx\n", Change{Old: "  x", Start: 3, New: "  z"}, "    x\ny\n\tz\n"},
		{"a number starts a line", "max = 1\nx = 1\n", snippet("2|x = 1", "2|x = 2"), "max = 1\nx = 2\n"},
		{"append", "a\r\nb", Change{Start: 3, New: "c\n"}, "a\r\nb\r\nc"},
		{"empty file", "", snippet("", "a\n"), "a\n"},
		{"UTF-16, big end first", "\xfe\xff\x00a\x00\n", snippet("a", "你"), "\xfe\xff\x4f\x60\x00\n"},
	} {
		if got, err := apply([]byte(tt.before), tt.change); err != nil || string(got) != tt.want {
			t.Errorf("%s: got %q, %v; want %q", tt.name, got, err, tt.want)
		}
	}
}

func TestNumberedSnippetMatchesNoLineInPart(t *testing.T) {
	for before, old := range map[string]string{"2|bob\n3|carol\n": "2|carol", "a = 1\nmax = 10\n": "1|x = 1"} {
		if got, err := apply([]byte(before), Change{Old: old, New: "y"}); err == nil {
			t.Errorf("%q turned %q into %q", old, before, got)
		}
	}
}

func TestRefusalsShowTheWay(t *testing.T) {
	for _, tt := range []struct {
		before string
		change Change
		want   string
	}{
		{strings.Repeat("filler\n", 50) + "limit = 100\n", Change{Old: "limit = 500"}, "51|limit = 100"},
		{"a\nx\nb\nc\nd\nx\n", Change{Old: "x"}, "in 2 places. Add a neighbouring line to old and new, or add start_line to choose one:\n1|a\n2|x\n3|b\n5|d\n6|x"},
		{strings.Repeat("x\n", 300), Change{Old: "x", Start: 200, End: 250}, "200 or more places"},
		{"total = a + b\n", Change{Old: "total = a - b", New: "total = a + b"}, "may be done already"},
		{"max = 1\n\ty = 2\n", Change{Old: "x = 1\ny = 2"}, "not in the file"},
		{"x = 1\n\ty = 25\n", Change{Old: "x = 1\ny = 2"}, "not in the file"},
		{"a\nb\n", Change{Start: 1, End: 5}, "ends at line 2"},
		{"a\nb\n", Change{End: 1}, "counted from 1"},
		{"a\nb\n", Change{New: "c"}, "start_line 3"},
		{"\x95\\n\n", Change{Old: `\n`, New: "x"}, "not UTF-8"},
		{"\xff\xfe\x00\xd8a\x00", Change{Old: "a"}, "damaged UTF-16"},
	} {
		if _, err := apply([]byte(tt.before), tt.change); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%+v: got %v, want %q", tt.change, err, tt.want)
		}
	}
}

func TestLinesEndingInCarriageReturnsAreNotReplacedAsOne(t *testing.T) {
	if after, err := apply([]byte("one\rtwo\r"), Change{Start: 1, New: "1"}); err == nil {
		t.Errorf("the file became %q", after)
	}
}

func TestRewrite(t *testing.T) {
	for _, tt := range [][3]string{
		{"\xef\xbb\xbfa\r\nb\r\n", "x\ny", "\xef\xbb\xbfx\r\ny\r\n"},
		{"\xff\xfea\x00", "é", "\xff\xfe\xe9\x00"},
		{"a\r\nb\nc\r\nd\n", "a\nb\nC\nd\n", "a\r\nb\nC\r\nd\n"},
		{"", "a\r\nb", "a\r\nb"},
		{"one\ntwo\n", "1|one\n2|2\n", "one\n2\n"},
		{"1|ant\n", "1|ant\n2|bee\n", "1|ant\n2|bee\n"},
		{"old\n", "1|ant\n2|bee\n", "1|ant\n2|bee\n"},
	} {
		file, _ := Decode([]byte(tt[0]))
		if file, err := file.Rewrite(tt[1]); err != nil || string(file.Bytes()) != tt[2] {
			t.Errorf("%q over %q: got %q, %v; want %q", tt[1], tt[0], file.Bytes(), err, tt[2])
		}
	}
}

func TestPlaceholders(t *testing.T) {
	for want, lines := range map[bool][]string{
		true: {
			"... rest unchanged", "// ... existing code ...", "# (rest of the file remains the same)", "/* …other methods… */",
			"<!-- existing content here -->", "{/* ... unchanged ... */}", "[... rest of code ...]", "// Rest of the code",
			"func f() { /* ... same as before ... */ }", "# ... reste du code", "// ... 其余代码不变", "// ...", "-- omitted for brevity",
		},
		false: {
			"...", "...rest,", "...rest", "const { a, ...rest } = props", "f(existing...)", "# Loading...", "// The rest of the line is a comment.",
			`print("... rest unchanged")`, `s := "// ... existing code ..."`, "// Other fields are unchanged by this call.",
			"# Wait for the other thread...", "x[..., 0]  # same shape", "Usage:\n```\n// ... existing code ...\n```", "// ... was here: unchanged",
		},
	} {
		for _, line := range lines {
			if got := placeholder(strings.Repeat("code\n", 50)+"// ... was here: unchanged\n", "a\n"+line) != ""; got != want {
				t.Errorf("%q: placeholder = %v", line, got)
			}
		}
	}
}

// The snippet is copied carelessly, from among lines in every style and encoding.
func TestEditChangesNothingOutsideItsMatch(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "") }
		file := marked([]byte(pick("", "\xef\xbb\xbf", "\xff\xfe", "\xfe\xff")))
		foreign := "é😀"
		if file.mark == "" {
			foreign = pick(foreign, "\xe9\xbc")
		}
		padded := func(body string) string {
			return pick("", "\t", "  ", "\t\t ") + body + pick("", " ", "\t") + pick("\n", "\r\n")
		}
		filler := func() (text string) {
			for range rapid.IntRange(0, 5).Draw(t, "") {
				text += padded(pick("", "“a” – b", "it’s", "3|x", foreign))
			}
			return text
		}
		head, tail := filler(), filler()+pick("", "end")
		var middle, old string
		lines := rapid.IntRange(1, 4).Draw(t, "")
		numbered := rapid.Bool().Draw(t, "")
		for i := range lines {
			middle += padded(fmt.Sprintf("target%d(%s)", i, pick(`"x"`, "“x”")))
			if numbered {
				old += fmt.Sprint(i+1, "|")
			}
			old += padded(fmt.Sprintf("target%d(%s)", i, pick(`"x"`, "“x”")))
		}
		file.Text = head + middle + tail
		change := Change{Old: old, New: padded("new") + pick("", padded("more"))}
		if rapid.Bool().Draw(t, "") {
			change.Old, change.Start, change.End = "", CountLines(head)+1, CountLines(head)+lines
		}

		got, err := apply(file.Bytes(), change)
		if err != nil {
			t.Fatal(err)
		}
		rest, keptHead := bytes.CutPrefix(got, File{head, file.mark, file.utf16}.Bytes())
		rest, keptTail := bytes.CutSuffix(rest, File{tail, "", file.utf16}.Bytes())
		put, _ := Decode(append([]byte(file.mark), rest...))
		if !keptHead || !keptTail || fold(put.Text) != fold(change.New) {
			t.Fatalf("%+v turned %q into %q", change, file.Text, got)
		}
	})
}

func TestDiffRebuildsTheText(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		text := rapid.StringMatching(`([a-c]{0,2}\n){0,20}`)
		head, tail := text.Draw(t, ""), text.Draw(t, "")
		before, after := head+text.Draw(t, "")+tail, head+text.Draw(t, "")+tail
		difference := Compare(before, after)
		if CountLines(after)-CountLines(before) != difference.Added-difference.Removed {
			t.Fatalf("wrong extent: %+v", difference)
		}
		lines := strings.SplitAfter(before, "\n")
		got, next := "", 0
		for line := range strings.Lines(difference.Unified("f")) {
			switch from := 0; {
			case strings.HasPrefix(line, "--- a/"), strings.HasPrefix(line, "+++ b/"):
			case line[0] == '@':
				_, _ = fmt.Sscanf(line, "@@ -%d", &from)
				for ; next < from-1; next++ {
					got += lines[next]
				}
			case line[0] == '+':
				got += line[1:]
			case line[1:] != lines[next]:
				t.Fatalf("line %d is not %q", next+1, line)
			case line[0] == ' ':
				got += line[1:]
				next++
			default:
				next++
			}
		}
		if got += strings.Join(lines[next:], ""); got != after {
			t.Fatalf("%s\ngives %q, want %q", difference.Unified("f"), got, after)
		}
	})
}

func FuzzApply(f *testing.F) {
	for _, c := range editCases(f) {
		f.Add(c.Before, c.Args.Old, c.Args.New, c.Args.Start, c.Args.End, false)
	}
	f.Add([]byte("\n\r\n\r"), "a", "b", 0, 0, false)
	f.Fuzz(func(t *testing.T, data []byte, old, text string, start, end int, align bool) {
		before, err := Decode(data)
		if err != nil || !utf8.ValidString(old) || !utf8.ValidString(text) {
			return
		}
		if !bytes.Equal(before.Bytes(), data) {
			t.Fatal("decoding lost bytes")
		}
		after, err := before.Apply(Change{old, start, end, text, align})
		if err != nil && after.Text != before.Text {
			t.Fatal("a refused change was made")
		}
		if utf8.ValidString(before.Text) && !utf8.ValidString(after.Text) {
			t.Fatalf("a character was split: %q", after.Text)
		}
		difference := Compare(before.Text, after.Text)
		if old != "" && difference.Removed > strings.Count(old, "\n")+1 {
			t.Fatalf("%d lines were replaced: %q", difference.Removed, after.Text)
		}
		difference.Unified("f")
		if matches, _ := findLoose(before.Text, old, ""); len(matches) > 0 {
			visible := func(text string) string {
				return strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "").Replace(fold(text))
			}
			if found := before.Text[matches[0].start:matches[0].end]; visible(found) != visible(old) {
				t.Fatalf("%q matched %q", old, found)
			}
		}
		if same, err := before.Rewrite(before.Text); err == nil && before.mark == "" && same.Text != before.Text {
			t.Fatalf("rewriting the same text gave %q", same.Text)
		}
	})
}
