package code

import (
	"sort"
	"strings"
)

// statements splits a part of the source into its statements.
func (s *source) statements(part span) []*node {
	var nodes []*node
	floor := part.start
	for i := skipSpace(s.code, part.start); i < part.end; i = skipSpace(s.code, i) {
		if s.code[i] == ';' {
			i++
			continue
		}
		n := &node{src: s, head: i, open: -1}
		n.decl, n.decorators = s.skipDecorators(i, part.end)
		if s.lang == python {
			s.endByIndentation(n, part.end)
		} else {
			s.endByBrackets(n, part.end)
		}
		// Decorators that nothing follows are a statement too, or each would be read again.
		n.stop = max(min(n.stop, part.end), backSpace(s.code, n.decl), i+1)
		n.decl = min(n.decl, n.stop)
		s.attachComments(n, floor, part.end)
		nodes = append(nodes, n)
		i, floor = n.stop, n.end
	}
	return nodes
}

// skipDecorators returns the offset after the decorators, annotations or attributes at i, and those.
func (s *source) skipDecorators(i, limit int) (int, []span) {
	var found []span
	for i < limit {
		end := i + 1
		switch rest := s.code[i:limit]; {
		case s.lang == rust && strings.HasPrefix(rest, "#["):
			end = s.step(i + 1)
		case rest[0] != '@' || strings.HasPrefix(rest, "@interface"):
			return i, found
		case s.lang == python:
			end = backSpace(s.code, s.logicalLineEnd(i, limit))
		default:
			for end < limit && (isWord(s.code[end]) || oneOf(s.code[end], ".(")) {
				end = s.step(end)
			}
		}
		found = append(found, span{i, min(end, limit)})
		i = skipSpace(s.code, end)
	}
	return limit, found
}

// logicalLineEnd returns the first line break from i on that is neither in brackets nor escaped.
func (s *source) logicalLineEnd(i, limit int) int {
	for ; i < limit; i = s.step(i) {
		if s.code[i] == '\n' && !strings.HasSuffix(strings.TrimSuffix(s.code[:i], "\r"), `\`) {
			return i
		}
	}
	return limit
}

// endByIndentation finds the end of a Python statement, and the colon that opens its body.
func (s *source) endByIndentation(n *node, limit int) {
	end := s.logicalLineEnd(n.decl, limit)
	n.stop = backSpace(s.code, end)
	if !among(wordAt(s.code, n.decl), "def async class if elif else try except finally for while with") && byteAt(s.code, n.stop-1) != ':' {
		return
	}
	n.open = s.find(span{n.decl, end}, ":")
	depth := len(indentAt(s.text, n.decl))
	for i := skipSpace(s.code, end); i < limit && len(indentAt(s.text, i)) > depth; i = skipSpace(s.code, end) {
		end = s.logicalLineEnd(i, limit)
		n.stop = backSpace(s.code, end)
	}
}

// endByBrackets finds the end of a statement in a language with braces, and the brace that opens its body.
func (s *source) endByBrackets(n *node, limit int) {
	if s.lang == clang && byteAt(s.code, n.decl) == '#' {
		n.stop = backSpace(s.code, s.logicalLineEnd(n.decl, limit))
		return
	}
	for i := n.decl; i < limit; {
		c := s.code[i]
		if isSpace(c) {
			next := skipSpace(s.code, i)
			if next >= limit || strings.Contains(s.code[i:next], "\n") && !s.continues(n, i, next) {
				break
			}
			i = next
			continue
		}
		if c == '{' {
			n.open = i
			if s.pair(i) < 0 {
				n.stop = s.endOfUnclosed(n, limit)
				return
			}
		}
		i = s.step(i)
		n.stop = i
		if c == ';' || c == '{' && s.startsAnother(n, i) {
			break
		}
	}
}

// startsAnother reports whether the block that ends at i is followed on its line by another definition.
func (s *source) startsAnother(n *node, i int) bool {
	word := wordAt(s.code, skipSpace(s.code, i))
	return word != "" && s.lang != shell && byteAt(s.code, backSpace(s.code, n.open)-1) == ')' &&
		!among(word, "else catch finally while as") && s.lang != clang
}

// endOfUnclosed lets indentation end a block whose closing brace is missing.
func (s *source) endOfUnclosed(n *node, limit int) int {
	depth, stop := len(indentAt(s.text, n.decl)), lineEnd(s.code, n.open)
	for line := range lines(s.code, span{nextLine(s.code, n.open), limit}) {
		code := s.codeOf(line)
		if isBlank(code) {
			continue
		}
		if len(indentOf(code)) <= depth {
			if strings.TrimSpace(code) == "}" {
				stop = line.end
			}
			break
		}
		stop = line.end
	}
	return backSpace(s.code, stop)
}

// continues reports whether the statement n, whose line ends at end, goes on at next.
func (s *source) continues(n *node, end, next int) bool {
	last, first := s.code[end-1], s.code[next]
	switch {
	case isEllipsis(s.code[n.decl:end]) || strings.HasPrefix(s.code[next:], "..."):
		return false
	case s.lang == shell:
		return oneOf(last, `\|`) || strings.HasSuffix(s.code[:end], "&&") || first == '{' && (last == ')' || wordAt(s.code, n.decl) == "function")
	case s.lang == clang && first == '#':
		return false
	case s.lang.semicolons && last == '}':
		return oneOf(first, ";,.") || among(wordAt(s.code, next), "else catch finally") || wordAt(s.code, n.decl) == "typedef"
	case s.lang == clang && last != ',' && s.code[next] != '{':
		// A macro such as __BEGIN_DECLS stands alone, without a semicolon.
		return !loneMacro().MatchString(s.code[n.decl:min(end, n.decl+80)]) || !strings.Contains(s.code[end:next], "\n\n")
	case s.lang.semicolons:
		return last != ']' || s.code[n.decl] != '#'
	case strings.HasSuffix(s.code[:end], "++") || strings.HasSuffix(s.code[:end], "--"):
		return false
	case oneOf(last, "=,.+-*/%&|^?:<") || strings.HasSuffix(s.code[:end], "=>"):
		return true
	case s.lang == golang:
		return false
	}
	return oneOf(first, ".?:,=&|+->") || first == '{' && last != '}' || among(wordAt(s.code, next), "else catch finally extends implements")
}

var loneMacro = pattern(`^[A-Z_0-9]+(?:\(.*\))?$`)

func isEllipsis(code string) bool {
	return strings.HasPrefix(code, "...") || strings.HasPrefix(code, "…")
}

// attachComments widens n to the comment directly above it and the one that ends its last line.
func (s *source) attachComments(n *node, floor, limit int) {
	n.start, n.end = n.head, n.stop
	k := s.commentAfter(n.head) - 1
	for ; k >= 0; k-- {
		c := s.comments[k]
		if c.start < floor || !startsLine(s.text, c.start) || strings.Count(s.text[c.end:n.start], "\n") > 1 || isFileComment(s.text[c.start:c.end]) {
			break
		}
		n.start = c.start
	}
	for _, c := range s.comments[s.commentAfter(n.stop):] {
		if c.end > limit || skipSpace(s.text, n.end) != c.start {
			break
		}
		// Only its indentation says that a comment is the last line of a Python block.
		inBlock := s.lang == python && n.open >= 0 && len(indentAt(s.text, c.start)) > len(indentAt(s.text, n.decl))
		if !inBlock && strings.Contains(s.text[n.end:c.start], "\n") {
			break
		}
		n.end = c.end
	}
}

// isFileComment reports whether a comment speaks of the whole file, wherever it stands.
func isFileComment(text string) bool {
	return strings.HasPrefix(text, "#!") || strings.HasPrefix(text, "//!") || strings.HasPrefix(text, "# -*-")
}

// commentAfter returns the index of the first comment that starts at or after i.
func (s *source) commentAfter(i int) int {
	return sort.Search(len(s.comments), func(k int) bool { return s.comments[k].start >= i })
}

func (s *source) commentsIn(part span) []span {
	return s.comments[s.commentAfter(part.start):s.commentAfter(max(part.start, part.end))]
}

// skeleton returns the start of n's code with its brackets emptied and its white
// space collapsed, which is simple enough for a regular expression.
func (n *node) skeleton() string {
	const enough = 400
	s := n.src
	out := make([]byte, 0, 64)
	for i := n.decl; i < n.stop && len(out) < enough; i = s.step(i) {
		c := s.code[i]
		if isSpace(c) {
			c = ' '
		}
		if (c == ' ' || c == '"') && len(out) > 0 && out[len(out)-1] == c {
			continue
		}
		out = append(out, c)
		if oneOf(c, "([{") {
			out = append(out, closerOf(c))
		}
		if i == n.open && s.lang == python {
			break
		}
	}
	return string(out)
}
