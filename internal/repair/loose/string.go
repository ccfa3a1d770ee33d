package loose

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf16"
)

const gemmaQuote = `<|"|>`

// Quote returns text as a JSON string. Markup stays readable, because models
// see their own calls again.
func Quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSuffix(quoted.String(), "\n")
}

// Unquote returns the text of a JSON string, and whether value is one.
func Unquote(value string) (text string, ok bool) {
	ok = strings.HasPrefix(value, `"`) && json.Unmarshal([]byte(value), &text) == nil
	return text, ok
}

func (r *Reader) atString() bool { return r.Has(`"`, `'`, gemmaQuote, `r"`, `r'`) }

// stringValue reads a string and returns it as JSON, untouched if it was that already.
func (r *Reader) stringValue() (string, bool) {
	if r.Eat(gemmaQuote) {
		if text, ok := r.Until(gemmaQuote); ok {
			return Quote(text), true
		}
		return "", false
	}
	raw := r.Eat("r")
	start := r.Pos
	r.Eat(`"""`, `'''`, `"`, `'`)
	quote := r.Text[start:r.Pos]
	start = r.Pos
	for r.Plain(quote[0]); !r.Has(quote); r.Plain(quote[0]) {
		if r.Eat(`\`); r.End() {
			return "", false
		}
		r.Pos++
	}
	body := r.Text[start:r.Pos]
	r.Pos += len(quote)
	python := r.Python || quote != `"`
	switch written := r.Text[start-len(quote) : r.Pos]; {
	case raw:
		return Quote(body), true
	case !python && json.Valid([]byte(written)):
		return written, true
	}
	return Quote(unescape(body, python)), true
}

// Plain reads up to the next backslash or quote.
func (r *Reader) Plain(quote byte) string {
	return r.while(func(c byte) bool { return c != quote && c != '\\' })
}

func unescape(body string, python bool) string {
	// Whoever left one backslash single, as in `\d`, meant `\b` as written too.
	var meant, asWritten strings.Builder
	sloppy := false
	for r := (Reader{Text: body, Python: python}); !r.End(); {
		text := r.while(func(c byte) bool { return c != '\\' })
		written := text
		if text == "" {
			start := r.Pos
			text = r.Escape()
			sloppy = sloppy || r.Pos == start+1
			if written = text; text == "\b" || text == "\f" {
				written = r.Text[start:r.Pos]
			}
		}
		meant.WriteString(text)
		asWritten.WriteString(written)
	}
	if sloppy {
		return asWritten.String()
	}
	return meant.String()
}

// Escape reads the escape at a backslash. One that means nothing is a backslash.
func (r *Reader) Escape() string {
	rest := r.Rest()
	switch {
	case r.Eat(`\'`, `\"`):
		return rest[1:2]
	case r.Python && r.Eat("\\\n"):
		return ""
	case r.Python:
		if char, _, tail, err := strconv.UnquoteChar(rest, 0); err == nil {
			r.Pos = len(r.Text) - len(tail)
			return string(char)
		}
	}
	size := len(`\n`)
	if r.Has(`\u`) {
		size = len(`\u0000`)
		if unit, err := strconv.ParseUint(rest[2:min(size, len(rest))], 16, 16); err == nil && utf16.IsSurrogate(rune(unit)) {
			size *= 2
		}
	}
	if len(rest) < size {
		r.Short = true
	} else if text, ok := Unquote(`"` + rest[:size] + `"`); ok {
		r.Pos += size
		return text
	}
	r.Pos++
	return `\`
}
