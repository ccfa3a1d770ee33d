package code

import (
	"iter"
	"strings"
)

// Identifiers returns the distinct identifiers of text that are outside strings
// and comments, in order of first use. Keywords are left out. Text may be a fragment.
func Identifiers(path, text string) []string {
	lang := languageOf(path)
	if lang == nil {
		return nil
	}
	var names []string
	seen := map[string]bool{}
	for _, word := range lang.words(scan(lang, text).code) {
		if !seen[word] && !lang.isKeyword(word) {
			names = append(names, word)
		}
		seen[word] = true
	}
	return names
}

// words yields the identifiers and keywords of text with their offsets.
func (l *language) words(text string) iter.Seq2[int, string] {
	dollar := l.isScript() || l == java
	return func(yield func(int, string) bool) {
		for i := 0; i < len(text); i++ {
			start := i
			for i < len(text) && (isWord(text[i]) || dollar && text[i] == '$') {
				i++
			}
			if i > start && !oneOf(text[start], "0123456789") && !yield(start, text[start:i]) {
				return
			}
		}
	}
}

// occurrences yields the offsets in part at which name is a whole word of code.
func (s *source) occurrences(part span, name string) iter.Seq[int] {
	return func(yield func(int) bool) {
		if !strings.Contains(s.codeOf(part), name) {
			return
		}
		for i, word := range s.lang.words(s.codeOf(part)) {
			if word == name && !yield(part.start+i) {
				return
			}
		}
	}
}

// qualifier returns the word before the dot that precedes i. It is "" after another kind of expression.
func (s *source) qualifier(i int) (word string, qualified bool) {
	before := s.code[:backSpace(s.code, i)]
	if s.lang == shell || strings.HasSuffix(before, "..") {
		return "", false
	}
	for _, dot := range []string{"?.", ".#", ".", "::", "->"} {
		if rest, ok := strings.CutSuffix(before, dot); ok && (dot != "->" || s.lang == clang) && (dot != "::" || s.lang != python) {
			return wordBefore(rest, backSpace(rest, len(rest))), true
		}
	}
	return "", false
}

// mentions reports whether name occurs in part other than as a member of something.
func (s *source) mentions(part span, name string) bool {
	for i := range s.occurrences(part, name) {
		if _, qualified := s.qualifier(i); !qualified {
			return true
		}
	}
	// These languages name variables inside strings, too.
	return s.lang == shell && strings.Contains(s.textOf(part), "$"+name) ||
		(s.lang == shell || s.lang == rust) && strings.Contains(s.textOf(part), "{"+name)
}

// uses reports whether n refers to a name from outside itself.
func (n *node) uses(name string) bool {
	return n.src.mentions(span{n.head, n.stop}, name) && !n.binds(name)
}

// binds reports whether name is a parameter or a local variable of the function n.
func (n *node) binds(name string) bool {
	s := n.src
	if !n.is(Function) {
		return false
	}
	for _, p := range s.items(n.parameters()) {
		declared := strings.TrimLeft(s.codeOf(p), "*.&")
		if s.lang == java || s.lang == clang {
			declared = wordBefore(declared, len(strings.TrimRight(declared, "[]")))
		}
		if wordAt(strings.TrimPrefix(declared, "mut "), 0) == name {
			return true
		}
	}
	for i := range s.occurrences(n.body(), name) {
		before := wordBefore(s.code, backSpace(s.code, i))
		if before == "global" {
			return false
		}
		if _, qualified := s.qualifier(i); qualified {
			continue
		}
		start := lineStart(s.code, i)
		left := targets().FindStringSubmatch(s.code[start:i])
		if among(before, "let const var local") || s.lang == python && (among(before, "as import def lambda") || left != nil && left[1] != "") {
			return true
		}
		sign := assignment().FindStringSubmatch(s.code[i+len(name) : lineEnd(s.code, i)])
		if sign != nil && (sign[1] == ":=" || s.lang == python && left != nil && !oneOf(byteAt(s.code, backSpace(s.code, start)-1), "(,")) {
			return true
		}
	}
	return false
}

// These match what stands before and after one of the names that a loop or an assignment binds.
var (
	targets    = pattern(`(?:^\s*|\b(for) )(?:\(?NAME, *)*\(?$`)
	assignment = pattern(`^(?:, *NAME)* *(:=|=[^=]|: [^=]+ = )`)
)
