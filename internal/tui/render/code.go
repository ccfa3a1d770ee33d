package render

import (
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Comments, strings, numbers and keywords are told apart by a few rules for each
// family of languages. A library of lexers would cost every start half a millisecond.

// family is languages that share their comment and string marks.
type family struct {
	languages string
	spans     []span
}

// span is a comment or a string. Without a close, it runs to the end of the line.
type span struct {
	open, close string
	style       Style
	multiline   bool
}

var families = sync.OnceValue(func() []family {
	double, single, backtick := span{`"`, `"`, Green, false}, span{"'", "'", Green, false}, span{"`", "`", Green, true}
	slashes, block, hash := span{"//", "", Dim, false}, span{"/*", "*/", Dim, true}, span{"#", "", Dim, false}
	triple := span{`"""`, `"""`, Green, true}
	return []family{
		{"go golang javascript js jsx typescript ts tsx", []span{slashes, block, double, single, backtick}},
		{"c c++ cpp c# cs csharp dart groovy java json jsonc kotlin kt php proto scala swift", []span{slashes, block, triple, double, single}},
		{"rust rs zig", []span{slashes, block, double}}, // a lone ' starts a lifetime
		{"python py toml", []span{hash, triple, {"'''", "'''", Green, true}, double, single}},
		{"bash sh shell zsh dockerfile elixir hcl ini make makefile perl powershell r ruby rb yaml yml", []span{hash, double, single}},
		{"sql lua haskell", []span{{"--", "", Dim, false}, block, double, single}},
		{"css scss", []span{block, double, single}},
		{"html svg vue xml", []span{{"<!--", "-->", Dim, true}, double}},
	}
})

const keywords = " as async await break case catch chan class const continue def default defer do done elif else end" +
	" enum esac except export extends false False fi finally fn for from fun func function go if impl import in interface" +
	" lambda let match mut namespace new nil None null package private pub public raise range return select static struct" +
	" switch then throw trait true True try type use var void while with yield" +
	" AND BY CREATE DELETE FROM GROUP INSERT INTO JOIN ON OR ORDER SELECT SET TABLE UPDATE VALUES WHERE "

// codeBlock highlights a fenced block, a line at a time.
type codeBlock struct {
	fence  string
	isDiff bool
	spans  []span
	inside *span
}

func openCode(fence, info string) codeBlock {
	language, _, _ := strings.Cut(strings.ToLower(info), " ")
	block := codeBlock{fence: fence, isDiff: language == "diff" || language == "patch"}
	for _, f := range families() {
		if slices.Contains(strings.Fields(f.languages), language) {
			block.spans = f.spans
		}
	}
	return block
}

func (c *codeBlock) paint(line string) string {
	if c.isDiff {
		return DiffStyle(line).Paint(line)
	} else if c.spans == nil {
		return line
	}
	var painted strings.Builder
	for at := 0; at < len(line); {
		size, style := c.token(line[at:], at == 0 || line[at-1] == ' ')
		painted.WriteString(style.Paint(line[at : at+size]))
		at += size
	}
	return painted.String()
}

// token measures and styles what text starts with.
func (c *codeBlock) token(text string, afterSpace bool) (size int, style Style) {
	if c.inside != nil {
		return c.readSpan(c.inside, text, 0)
	}
	for i, s := range c.spans {
		if strings.HasPrefix(text, s.open) && (afterSpace || s.open != "#") {
			return c.readSpan(&c.spans[i], text, len(s.open))
		}
	}
	rest := strings.TrimLeftFunc(text, func(r rune) bool {
		return r == '_' || r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r)
	})
	switch word := text[:len(text)-len(rest)]; {
	case word == "":
		return 1, ""
	case strings.Contains(keywords, " "+word+" "):
		return len(word), Magenta
	case '0' <= word[0] && word[0] <= '9', strings.HasPrefix(rest, "("):
		return len(word), Cyan
	default:
		return len(word), ""
	}
}

func (c *codeBlock) readSpan(s *span, text string, at int) (size int, style Style) {
	for c.inside = nil; s.close != "" && at < len(text); at++ {
		if strings.HasPrefix(text[at:], s.close) {
			return at + len(s.close), s.style
		} else if text[at] == '\\' && s.open[0] != '`' && s.style == Green {
			at++
		}
	}
	if s.multiline {
		c.inside = s
	} else if s.close != "" {
		return len(s.open), "" // an apostrophe, not a string
	}
	return len(text), s.style
}

// DiffStyle returns the style for a line of a unified diff.
func DiffStyle(line string) Style {
	switch {
	case strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "--- "):
		return Bold
	case strings.HasPrefix(line, "+"):
		return Green
	case strings.HasPrefix(line, "-"):
		return Red
	case strings.HasPrefix(line, "@@"):
		return Dim
	}
	return ""
}
