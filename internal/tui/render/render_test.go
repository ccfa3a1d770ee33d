package render

import (
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"miniagentic/internal/testenv"
)

func draw(width int, fragments ...string) (rows []string) {
	var m Markdown
	for _, fragment := range fragments {
		rows = append(rows, m.Write(fragment, width)...)
		m.Rest(width) // as for each frame, which must change nothing
	}
	return append(rows, m.Rest(width)...)
}

func TestMarkdown(t *testing.T) {
	for name, test := range map[string]struct{ text, want string }{
		"blank lines":   {"\n\n# Title\n\n\n\ntext\n\n", "Title\n\ntext"},
		"lists":         {"- one two three four five six\n  * in\n10. ten", "• one two three four\n  five six\n  • in\n10. ten"},
		"quote":         {"> one two three four five", "│ one two three four\n│ five"},
		"inline":        {"**a** *b* `*c*` ~~d~~", "a b *c* d"},
		"link":          {"[a](http://b) x[i](y)", "a (http://b) x[i](y)"},
		"not markup":    {"__init__.py 2*3*4\n*.go *.py C:\\_x <T>\n#1 **kwargs", "__init__.py 2*3*4\n*.go *.py C:\\_x <T>\n#1 **kwargs"},
		"Chinese":       {"**注意：**一二三四五六七。八", "注意：一二三四五六\n七。八"},
		"code as it is": {"````md\n# a **b** c d e f g h i j\n```\n\n````\n*x*", "── md\n# a **b** c d e f g h i j\n```\n\n──\nx"},
		"table":         {"|a|名字|\n|-|:-:|\n|`b\\|c`|d|\nend", "a   │ 名字\n────┼─────\nb|c │ d\nend"},
		"wide table":    {"|a|one two three four five|", "a │ one two three\n  │ four five"},
	} {
		if got := ansi.Strip(strings.Join(draw(20, test.text), "\n")); got != test.want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, test.want)
		}
	}
}

func TestHighlighting(t *testing.T) {
	for code, want := range map[string][]string{
		"go\n/* a\nfunc\n*/\nfunc":             {Dim.Paint("/* a"), Dim.Paint("func"), Dim.Paint("*/"), Magenta.Paint("func")},
		"go\n`a\nfunc`\n// b\nfunc":            {Green.Paint("`a"), Green.Paint("func`"), Dim.Paint("// b"), Magenta.Paint("func")},
		"python\n'''\nreturn\n'''\nreturn":     {Green.Paint("'''"), Green.Paint("return"), Green.Paint("'''"), Magenta.Paint("return")},
		`c` + "\n" + `f("a\"b", 1)`:            {Cyan.Paint("f") + "(" + Green.Paint(`"a\"b"`) + ", " + Cyan.Paint("1") + ")"},
		"sh\nit's $# 中 # note":                 {"it's $# 中 " + Dim.Paint("# note")},
		"diff\n+a":                             {Green.Paint("+a")},
		"no-such-language\nreturn 'unchanged'": {"return 'unchanged'"},
	} {
		if got := draw(80, "```"+code)[1:]; !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", code, got, want)
		}
	}
}

func TestProseFitsAndLosesNothing(t *testing.T) {
	words := rapid.SampledFrom([]string{"a ", "word ", "**bold text** ", "`some code` ", "中文，", "🙂", "👩‍👩‍👧", "é", "unbroken", "\t"})
	testenv.Property(t, func(t *rapid.T) {
		width, pieces := rapid.IntRange(8, 60).Draw(t, "width"), rapid.SliceOfN(words, 1, 200).Draw(t, "words")
		text := "x " + strings.ReplaceAll(strings.Join(pieces, ""), "**b", " **b")
		rows := draw(width, text)
		for _, row := range rows {
			if ansi.StringWidth(row) > width {
				t.Fatalf("%q is wider than %d", row, width)
			}
		}
		squeeze := strings.NewReplacer(" ", "", "\t", "", "*", "", "`", "").Replace
		if got := ansi.Strip(strings.Join(rows, "")); strings.ContainsAny(got, "*`") || squeeze(got) != squeeze(text) {
			t.Fatalf("got %q", got)
		}
		cut := rapid.IntRange(0, len(text)).Draw(t, "cut")
		if streamed := draw(width, text[:cut], text[cut:]); !slices.Equal(streamed, rows) {
			t.Fatalf("in two fragments: %q, in one: %q", streamed, rows)
		}
	})
}

func TestLittleIsHeldBack(t *testing.T) {
	for _, unit := range []string{"word ", "中", "x", "* [ `", "|a|b|\n"} {
		var m Markdown
		m.Write(strings.Repeat(unit, 20_000), 80)
		if held := len(m.Rest(80)); held > maxTableRows {
			t.Errorf("%q: %d rows are held back", unit, held)
		}
	}
}
