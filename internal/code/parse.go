package code

import (
	"cmp"
	"strings"
)

// node is a statement. Its span runs from the comment above it to the comment that ends its last line.
type node struct {
	span
	src *source
	// head is where the code starts, decl where it does after the decorators, and stop where it ends.
	head, decl, stop int
	// open is the offset of the brace or colon that opens the body, or -1.
	open       int
	decorators []span

	rule
	name, owner string
	// variant tells apart definitions that share a name: "get", "set", "del", "stub", "exports" or "impl Trait".
	variant  string
	parent   *node
	children []*node
}

// parse scans text and classifies its statements.
func parse(lang *language, text string) *source {
	s := scan(lang, text)
	s.top = s.parseBlock(s.whole(), nil, 0)
	return s
}

func (s *source) parseBlock(part span, parent *node, nesting int) []*node {
	nodes := s.statements(part)
	for i, n := range nodes {
		n.parent = parent
		n.classify(i == 0)
		s.all = append(s.all, n)
		if (n.class || n.role == wrapper) && n.open >= 0 && nesting < maxNesting {
			n.children = s.parseBlock(n.body(), n, nesting+1)
		}
	}
	return nodes
}

func (n *node) classify(first bool) {
	lang, skeleton := n.src.lang, n.skeleton()
	rules := lang.rules
	if class := n.enclosingClass(); class != nil {
		n.owner = class.name
		if lang.memberRules != nil {
			rules = lang.memberRules
		}
		if first && class.variant == "enum" {
			// The constants of a Java enum are one statement, which goes by the first of them.
			n.name, n.variant, n.rule = wordAt(skeleton, 0), "constants", rule{role: definition, kind: Value}
			return
		}
	}
	if n.isGrouped() {
		skeleton = n.keyword() + " " + skeleton
	}
	for _, r := range rules {
		found := r.match().FindStringSubmatch(skeleton)
		if found == nil {
			continue
		}
		group := func(name string) string {
			if i := r.match().SubexpIndex(name); i >= 0 {
				return found[i]
			}
			return ""
		}
		n.rule, n.name, n.variant, n.owner = r, group("name"), group("variant"), cmp.Or(group("owner"), n.owner)
		n.refine(skeleton)
		return
	}
}

// refine adds what the skeleton does not show.
func (n *node) refine(skeleton string) {
	s := n.src
	switch {
	case n.role == wrapper && s.lang == golang:
		n.open = s.find(span{n.decl, n.stop}, "(")
	case n.role == wrapper && s.lang.isScript():
		n.findFactory(skeleton)
	case n.variant == "impl":
		n.nameImpl(skeleton)
	case !n.is(Function):
	case s.lang == golang && strings.HasPrefix(squeeze(skeleton), "func("):
		receiver, _, _ := strings.Cut(s.codeOf(s.inside(s.find(span{n.decl, n.stop}, "("))), "[")
		n.owner = wordBefore(receiver, len(strings.TrimRight(receiver, " \t\n,)")))
	case s.lang == python:
		for _, d := range n.decorators {
			switch wordBefore(s.code, d.end) {
			case "property", "getter":
				n.variant = "get"
			case "setter":
				n.variant = "set"
			case "deleter":
				n.variant = "del"
			case "overload":
				n.variant = "stub"
			}
		}
		first := wordAt(s.code, skipSpace(s.code, n.parameters().start))
		n.method = among(first, "self cls") || strings.Contains(s.code[n.head:n.decl], "@staticmethod")
	case s.lang == rust:
		n.method = s.mentions(n.parameters(), "self")
	case n.name == "[]":
		n.name = squeeze(s.textOf(span{s.find(span{n.decl, n.stop}, "["), max(n.parameters().start-1, s.find(span{n.decl, n.stop}, "["))}))
	case s.lang == typescript && n.open < 0 && !strings.Contains(skeleton, "=") && n.variant == "":
		n.variant = "stub"
	}
}

// findFactory takes the longest function body in the parentheses of n for its body.
func (n *node) findFactory(skeleton string) {
	s := n.src
	for i := n.decl; i < n.stop; i++ {
		if s.code[i] != '{' {
			continue
		}
		before := s.code[:backSpace(s.code, i)]
		isBody := strings.HasSuffix(before, ")") || strings.HasSuffix(before, "=>")
		if isBody && s.pair(i) > i && (n.open < 0 || s.pair(i)-i > s.pair(n.open)-n.open) {
			n.open = i
		}
		i = s.step(i) - 1
	}
	if found := variable().FindStringSubmatch(skeleton); n.open < 0 && found != nil {
		n.name, n.rule = found[1]+found[2], rule{role: definition, kind: Value}
	}
}

var (
	variable   = pattern(`^(?:const|let|var) (NAME)|^(module\.exports) ?=`)
	generics   = pattern(`<[^<>]*>`)
	implHeader = pattern(`impl ?(?:(.*?) for )?(?:&|'\w+ |mut |dyn |\w+::)*(NAME)?`)
)

// nameImpl names a Rust impl block after its type, with the trait as its variant.
func (n *node) nameImpl(skeleton string) {
	bare := strings.ReplaceAll(skeleton, "->", "")
	for range 4 {
		bare = generics().ReplaceAllString(bare, "")
	}
	if found := implHeader().FindStringSubmatch(bare); found != nil {
		n.name = cmp.Or(found[2], "impl")
		n.variant = strings.TrimSpace("impl " + wordBefore(found[1], len(found[1])))
	}
}

func (n *node) is(kind Kind) bool { return n.role == definition && n.kind == kind }

// isGrouped reports whether n is in a parenthesized group of Go declarations.
func (n *node) isGrouped() bool { return n.src.lang == golang && n.parent != nil }

// keyword returns the word that declares n.
func (n *node) keyword() string {
	if n.isGrouped() {
		return n.parent.keyword()
	}
	return wordAt(n.src.code, n.decl)
}

func (n *node) enclosingClass() *node {
	p := n.parent
	for p != nil && !p.class {
		p = p.parent
	}
	return p
}

func (n *node) fullName() string {
	if n.owner == "" {
		return n.name
	}
	return n.owner + "." + n.name
}

func (n *node) text() string   { return n.src.textOf(n.span) }
func (n *node) indent() string { return indentAt(n.src.text, n.head) }

// header returns the declaration up to its body.
func (n *node) header() span {
	if n.open < 0 {
		return span{n.decl, n.stop}
	}
	return span{n.decl, n.open}
}

// signature returns the header in a form that ignores layout and modifiers.
func (n *node) signature() string {
	_, end := n.modifiers()
	return squeeze(n.src.codeOf(span{end, max(end, n.header().end)}))
}

// body returns what the braces hold, or what follows the colon.
func (n *node) body() span {
	switch {
	case n.open < 0:
		return span{n.stop, n.stop}
	case n.src.pair(n.open) < 0:
		return span{n.open + 1, max(n.open+1, n.end, n.stop)}
	}
	return n.src.inside(n.open)
}

// parameters returns what the parentheses after a function's name hold.
func (n *node) parameters() span {
	s, header := n.src, n.header()
	for i := s.find(header, "("); i >= 0; i = s.find(span{s.step(i), header.end}, "(") {
		if before := wordBefore(s.code, backSpace(s.code, i)); before != "pub" && (before != "func" || s.lang != golang) {
			return s.inside(i)
		}
	}
	return span{header.end, header.end}
}

// modifiers returns the leading modifiers of n that a replacement inherits, and the offset after them.
func (n *node) modifiers() (words []string, end int) {
	s := n.src
	for end = n.decl; end < n.stop; {
		word := wordAt(s.code, end)
		next := end + len(word)
		if word == "pub" && byteAt(s.code, next) == '(' {
			next = s.step(next)
		}
		if !among(word, s.lang.modifiers) || !isSpace(byteAt(s.code, next)) || skipSpace(s.code, next) >= n.stop {
			break
		}
		words = append(words, s.text[end:next])
		end = skipSpace(s.code, next)
	}
	return words, end
}

// docstring returns the span of a Python definition's docstring, which is empty if it has none.
func (n *node) docstring() span {
	s, body := n.src, n.body()
	start := skipSpace(s.code, body.start)
	end := start
	for s.lang == python && end < body.end && s.code[end] == '"' {
		end++
	}
	if end == start || !isBlank(s.code[end:lineEnd(s.code, end)]) {
		return span{body.start, body.start}
	}
	return span{start, end}
}
