package code

import (
	"strings"
	"unicode/utf8"
)

const (
	byteOrderMark = "\xef\xbb\xbf"
	// maxNesting bounds the recursion into strings and blocks, which keeps the time linear.
	maxNesting = 24
	// maxRegexp bounds the search for the end of what may be a regular expression.
	maxRegexp = 1000
)

// source is a text together with what the scanner and the parser found in it.
type source struct {
	lang *language
	text string
	// code is as long as text. Comments are spaces in it, and every byte of a
	// string, its line breaks included, is a double quote.
	code     string
	comments []span
	// partner holds the offset of the bracket that pairs with the one at each offset, plus one.
	partner []int32
	// broken is set if a bracket, a string or a comment is left open.
	broken bool

	// top holds the statements of the file, and all adds those in classes and wrappers.
	top, all []*node
}

// scan masks the strings and comments of text and pairs its brackets.
func scan(lang *language, text string) *source {
	s := &source{lang: lang, text: text}
	m := masker{source: s, out: []byte(text)}
	if strings.HasPrefix(text, byteOrderMark) {
		m.fill(0, len(byteOrderMark), ' ')
	}
	m.maskCode(0, 0, 0)
	s.code = string(m.out)
	s.pairBrackets()
	return s
}

type masker struct {
	*source
	out []byte
	// heredoc is the word that ends a here-document which starts on the next line.
	heredoc string
}

func (m *masker) fill(start, end int, c byte) {
	for i := start; i < end; i++ {
		if c != ' ' || m.out[i] != '\n' {
			m.out[i] = c
		}
	}
}

// maskCode masks from i on. Inside a string it stops at the closer of the substitution.
func (m *masker) maskCode(i int, closer byte, nesting int) int {
	for depth := 0; i < len(m.text); {
		next := i + 1
		switch c := m.text[i]; c {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			if c == closer && depth <= 0 {
				return i
			}
			depth--
		case '#', '/':
			if end := m.commentEnd(i); end > i && (m.lang != python || nesting == 0) {
				m.comments = append(m.comments, span{i, end})
				m.fill(i, end, ' ')
				next = end
			} else if end := m.regexpEnd(i); end > i {
				m.fill(i, end, '"')
				next = end
			}
		case '"', '\'', '`':
			next = m.maskString(i, nesting)
		case '\\':
			if m.lang == shell && i+1 < len(m.text) && !isSpace(m.text[i+1]) {
				next++
				m.fill(i, next, '"')
			}
		case '<':
			if m.lang == shell && byteAt(m.text, i+1) == '<' && byteAt(m.text, i-1) != '<' {
				if found := heredocStart().FindStringSubmatch(m.text[i:min(i+80, len(m.text))]); found != nil {
					m.heredoc = found[1]
				}
			}
		case '\n':
			if m.heredoc != "" {
				next = m.maskHeredoc(i)
			}
		}
		i = next
	}
	return len(m.text)
}

var heredocStart = pattern(`^<<-?[ \t]*['"\\]?([A-Za-z_][\w-]*)`)

func (m *masker) maskHeredoc(i int) int {
	word := m.heredoc
	m.heredoc = ""
	for line := range lines(m.text, span{i + 1, len(m.text)}) {
		if strings.TrimSpace(m.text[line.start:line.end]) == word {
			m.fill(i, line.end, '"')
			return line.end
		}
	}
	m.broken = true
	m.fill(i, len(m.text), '"')
	return len(m.text)
}

// commentEnd returns the end of the comment that starts at i, or i if none does.
func (m *masker) commentEnd(i int) int {
	rest := m.text[i:]
	switch {
	case m.lang == shell && i > 0 && !isSpace(m.text[i-1]):
		return i
	case m.lang.isScript() && byteAt(m.text, i-1) == ':' && among(wordBefore(m.text, i-1), "http https"):
		return i // This is an address in the text of JSX.
	case strings.HasPrefix(rest, m.lang.comment), i == 0 && strings.HasPrefix(rest, "#!/"):
		return lineEnd(m.text, i)
	case m.lang.comment != "//" || !strings.HasPrefix(rest, "/*"):
		return i
	}
	for depth, j := 1, 2; j+1 < len(rest); j++ {
		if pair := rest[j : j+2]; pair == "*/" {
			if depth--; depth == 0 {
				return i + j + 2
			}
			j++
		} else if pair == "/*" && m.lang == rust {
			depth++
			j++
		}
	}
	m.broken = true
	return len(m.text)
}

// regexpEnd returns the end of the regular expression that starts at i, or i if none does.
func (m *masker) regexpEnd(i int) int {
	if !m.lang.isScript() || m.text[i] != '/' {
		return i
	}
	before := i
	for before > 0 && isSpace(m.out[before-1]) {
		before--
	}
	if before > 0 && !oneOf(m.out[before-1], "(,=:[!&|?{;>+") && !among(wordBefore(m.text, before), "return typeof case yield") {
		return i
	}
	inClass := false
	for j := i + 1; j < min(len(m.text), i+maxRegexp) && m.text[j] != '\n'; j++ {
		switch c := m.text[j]; {
		case c == '\\':
			j++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			return j + 1 + len(wordAt(m.text, j+1))
		}
	}
	return i
}

// quoteAt returns the kind of string that opens at i and where its prefix starts. Its mark is "" if none opens.
func (m *masker) quoteAt(i int) (q quote, start int) {
	for _, candidate := range m.lang.quotes {
		if strings.HasPrefix(m.text[i:], candidate.mark) {
			q = candidate
			break
		}
	}
	prefix := wordBefore(m.text, i)
	switch {
	case m.lang == python && q.mark != "" && among(strings.ToLower(prefix), "r b u f t rb br fr rf tr rt"):
		if strings.ContainsAny(prefix, "fFtT") {
			q.substitution = "{"
		}
		return q, i - len(prefix)
	case m.lang == rust && q.mark == "'":
		if _, size := utf8.DecodeRuneInString(m.text[i+1:]); byteAt(m.text, i+1) != '\\' && byteAt(m.text, i+1+size) != '\'' {
			return quote{}, i // This is a lifetime.
		}
	case m.lang == rust && q.mark != "":
		hashes := len(strings.TrimRight(m.text[:i], "#"))
		if prefix = wordBefore(m.text, hashes); among(prefix, "r br cr") {
			return quote{mark: `"` + m.text[hashes:i], multiline: true, raw: true}, hashes - len(prefix)
		}
	case m.lang.isScript() && q.mark == "'" && prefix != "" && !m.lang.isKeyword(prefix) && prefix != "from":
		return quote{}, i // This is an apostrophe in the text of JSX.
	case m.lang == shell && q.mark == "'":
		q.raw = byteAt(m.text, i-1) != '$'
	}
	return q, i
}

// maskString masks the string that opens at open, except its substitutions, and returns its end.
func (m *masker) maskString(open, nesting int) int {
	q, start := m.quoteAt(open)
	if q.mark == "" {
		return open + 1
	}
	i := open + 1
	if !q.raw {
		i = open + len(q.mark)
	}
	for i < len(m.text) && (q.multiline || m.text[i] != '\n') {
		rest := m.text[i:]
		switch {
		case rest[0] == '\\' && !q.raw && (q.substitution != "{" || byteAt(rest, 1) != '{'):
			i += 2
			if strings.HasPrefix(rest, "\\\r\n") {
				i++
			}
		case rest[0] == q.mark[0] && strings.HasPrefix(rest, q.mark):
			m.fill(start, i+len(q.mark), '"')
			return i + len(q.mark)
		case q.substitution == "{" && strings.HasPrefix(rest, "{{"):
			i += 2
		case q.substitution != "" && nesting < maxNesting && strings.HasPrefix(rest, q.substitution):
			i += len(q.substitution)
			m.fill(start, i-1, '"')
			i = min(m.maskCode(i, closerOf(m.text[i-1]), nesting+1)+1, len(m.text))
			start = i
		default:
			i++
		}
	}
	if m.lang.isScript() && !q.multiline {
		return open + 1 // The text of JSX may hold a lone quote.
	}
	m.broken = true
	i = min(i, len(m.text))
	m.fill(start, i, '"')
	return i
}

func closerOf(opener byte) byte { return ")]}"[strings.IndexByte("([{", opener)] }

// pairBrackets fills partner. A closer may pass over a few openers, so that one missing bracket does not unpair the rest.
func (s *source) pairBrackets() {
	const maxPassed = 4
	s.partner = make([]int32, len(s.code))
	var open []int
	for i := range len(s.code) {
		switch c := s.code[i]; c {
		case '(', '[', '{':
			open = append(open, i)
		case ')', ']', '}':
			last := len(open) - 1
			k := last
			for c == '}' && k > 0 && last-k < maxPassed && s.code[open[k]] != '{' {
				k--
			}
			if k < 0 || closerOf(s.code[open[k]]) != c {
				// The patterns of a shell's case statement end in a lone parenthesis.
				s.broken = s.broken || s.lang != shell || c == '}'
				continue
			}
			s.broken = s.broken || k != last && s.lang != shell
			s.partner[i], s.partner[open[k]] = int32(open[k]+1), int32(i+1)
			open = open[:k]
		}
	}
	s.broken = s.broken || len(open) > 0
}

// pair returns the offset of the bracket that pairs with the one at i, or -1.
func (s *source) pair(i int) int { return int(s.partner[i]) - 1 }

// step returns the offset after the byte at i, or after the brackets that open there.
func (s *source) step(i int) int { return max(i, s.pair(i)) + 1 }

// find returns the first offset in part, outside brackets, of one of the bytes in set, or -1.
func (s *source) find(part span, set string) int {
	for i := part.start; i < part.end; i = s.step(i) {
		if oneOf(s.code[i], set) {
			return i
		}
	}
	return -1
}

// items returns the parts of a list that commas separate, without the space around them.
func (s *source) items(list span) []span {
	var items []span
	for i := skipSpace(s.code, list.start); i < list.end; {
		end := s.find(span{i, list.end}, ",")
		if end < 0 {
			end = list.end
		}
		if end > i {
			items = append(items, span{i, backSpace(s.code, end)})
		}
		i = skipSpace(s.code, end+1)
	}
	return items
}

// inside returns what lies between the bracket at open and its partner.
func (s *source) inside(open int) span { return span{open + 1, max(open+1, s.pair(open))} }

func (s *source) whole() span          { return span{0, len(s.text)} }
func (s *source) textOf(p span) string { return toLF(s.text[p.start:p.end]) }
func (s *source) codeOf(p span) string { return s.code[p.start:p.end] }
