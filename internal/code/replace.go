package code

import (
	"cmp"
	"slices"
	"strings"
)

// rewrite returns the text that n takes in place of old. It keeps what a small
// model drops without meaning to: comments, decorators, modifiers and the docstring.
func rewrite(old, n *node) string {
	indent := old.indent()
	text := n.reindent(indent, cmp.Or(old.unit(), old.src.unit()))
	if text == old.text() {
		return text
	}
	n = reread(n, indent+text)
	if header, ok := reshape(old, n); ok {
		n = reread(n, apply(n.src.text, []change{header}))
	}
	changes := slices.Concat(keepComment(old, n), keepDecorators(old, n), keepModifiers(old, n), keepDocstring(old, n), keepInnerComments(old, n))
	return strings.TrimPrefix(apply(n.src.text, changes), indent)
}

// reread returns the node for another text of the definition n.
func reread(n *node, text string) *node {
	s := scan(n.src.lang, text)
	nodes := s.statements(s.whole())
	if len(nodes) == 0 {
		return n
	}
	nodes[0].rule, nodes[0].name = n.rule, n.name
	return nodes[0]
}

// supersedes reports whether a new description is better than the old one. Small
// models shorten and paraphrase, so it takes a new signature and no loss of length.
func supersedes(old, n *node, before, after string) bool {
	return before == "" || old.signature() != n.signature() && len(squeeze(after)) >= len(squeeze(before))
}

func keepComment(old, n *node) []change {
	before, after := old.src.textOf(span{old.start, old.head}), span{n.start, n.head}
	// A new remark above a function that has a docstring is about the change, not about the function.
	isRemark := before == "" && old.src.textOf(old.docstring()) != ""
	if !isRemark && supersedes(old, n, before, n.src.textOf(after)) {
		return nil
	}
	return []change{{after, before}}
}

// keepDecorators restores the old decorators that n lacks, in their old order.
func keepDecorators(old, n *node) []change {
	var changes []change
	at := n.head
	for k, d := range old.decorators {
		if i := slices.IndexFunc(n.decorators, func(e span) bool { return n.src.decoratorName(e) == old.src.decoratorName(d) }); i >= 0 {
			at = skipSpace(n.src.code, n.decorators[i].end)
			continue
		}
		end := old.decl
		if k+1 < len(old.decorators) {
			end = old.decorators[k+1].start
		}
		changes = append(changes, insert(at, old.src.textOf(span{d.start, end})))
	}
	return changes
}

func (s *source) decoratorName(d span) string {
	name, _, _ := strings.Cut(s.codeOf(d), "(")
	return wordBefore(name, len(strings.TrimRight(name, `]= "`)))
}

func keepModifiers(old, n *node) []change {
	words, _ := old.modifiers()
	own, end := n.modifiers()
	isAccess := func(word string) bool { return among(wordAt(word, 0), "pub public protected private") }
	merged := slices.Clone(words)
	for _, word := range own {
		switch i := slices.IndexFunc(merged, isAccess); {
		case i >= 0 && isAccess(word):
			merged[i] = word
		case isAccess(word):
			merged = slices.Insert(merged, 0, word)
		case !slices.Contains(merged, word) && (word != "export" && word != "default" || old.src.isModule() || n.src.lang == shell):
			merged = append(merged, word)
		}
	}
	if slices.Equal(merged, own) || among(wordAt(n.src.code, end), "const let") && slices.Contains(merged, "default") {
		return nil
	}
	return []change{{span{n.decl, end}, strings.Join(append(merged, ""), " ")}}
}

func keepDocstring(old, n *node) []change {
	doc, own := old.docstring(), n.docstring()
	before := old.src.textOf(doc)
	if n.open < 0 || supersedes(old, n, before, n.src.textOf(own)) {
		return nil
	}
	if own.start < own.end {
		return []change{{own, before}}
	}
	s := n.src
	first := skipSpace(s.code, n.open+1)
	if !startsLine(s.code, first) {
		margin := "\n" + n.indent() + cmp.Or(old.unit(), old.src.unit())
		return []change{{span{n.open + 1, first}, margin + before + margin}}
	}
	return []change{insert(lineEnd(s.text, n.open), "\n"+indentAt(s.text, first)+before)}
}

// codeLine is a line of code with the comments that belong to it.
type codeLine struct {
	span
	above, beside span
}

// codeLines returns the lines of n by their code, apart from layout.
func (n *node) codeLines() map[string][]codeLine {
	s, found := n.src, map[string][]codeLine{}
	previous := n.decl
	for line := range lines(s.code, span{n.decl, n.end}) {
		if isBlank(s.codeOf(line)) {
			continue
		}
		code := span{skipSpace(s.code, line.start), backSpace(s.code, line.end)}
		l := codeLine{span: code}
		if above := s.commentsIn(span{previous, lineStart(s.text, code.start)}); len(above) > 0 {
			l.above = span{above[0].start, above[len(above)-1].end}
		}
		previous = line.end
		if beside := s.commentsIn(span{code.end, line.end}); len(beside) > 0 {
			l.beside = span{code.end, beside[len(beside)-1].end}
		}
		key := strings.ReplaceAll(strings.TrimSuffix(squeeze(s.textOf(code)), ";"), "'", `"`)
		found[key] = append(found[key], l)
	}
	return found
}

// keepInnerComments restores the comments of the lines that n has left unchanged.
func keepInnerComments(old, n *node) []change {
	var changes []change
	dropped := func(comment, own span) bool {
		return comment.start < comment.end && own.start == own.end && !strings.Contains(squeeze(n.src.text), squeeze(old.src.textOf(comment)))
	}
	now := n.codeLines()
	for key, before := range old.codeLines() {
		// If a line is there more or less often than it was, there is no telling which is which.
		if len(now[key]) != len(before) {
			continue
		}
		for i, was := range before {
			line := now[key][i]
			if dropped(was.above, line.above) && startsLine(n.src.text, line.start) {
				margin := "\n" + indentAt(n.src.text, line.start)
				comment := strings.ReplaceAll(old.src.textOf(was.above), "\n"+indentAt(old.src.text, was.above.start), margin)
				changes = append(changes, insert(line.start, comment+margin))
			}
			if dropped(was.beside, line.beside) {
				changes = append(changes, insert(line.end, old.src.textOf(was.beside)))
			}
		}
	}
	return changes
}

// reshape returns the change that declares n in the way that old was declared, if the place demands that.
func reshape(old, n *node) (change, bool) {
	s := n.src
	if s.lang == golang && !n.is(Function) {
		own := wordAt(s.code, n.decl)
		if hasKeyword := among(own, "const var type"); hasKeyword && old.isGrouped() {
			return change{span: span{n.decl, skipSpace(s.code, n.decl+len(own))}}, true
		} else if !hasKeyword && !old.isGrouped() {
			return insert(n.decl, old.keyword()+" "), true
		}
	}
	if !s.lang.isScript() || !n.is(Function) || !old.is(Function) || old.form() == n.form() {
		return change{}, false
	}
	if old.form() == "declaration" && n.form() == "variable" || old.form() == "variable" && n.form() == "declaration" {
		return change{}, false
	}
	_, start := old.modifiers()
	c, ok := declareAs(n, old.form(), old.src.textOf(span{start, max(start, old.src.find(old.header(), "="))}))
	if old.src.code[old.stop-1] == ';' {
		c.text += ";"
	}
	return c, ok
}

// form says how a JavaScript function is declared.
func (n *node) form() string {
	_, start := n.modifiers()
	left, _, _ := strings.Cut(n.src.code[start:n.stop], "(")
	target, _, assigned := strings.Cut(left, "=")
	switch {
	case assigned && among(wordAt(left, 0), "const let var"):
		return "variable"
	case assigned && strings.Contains(target, "."):
		return "property"
	case !assigned && strings.Contains(" "+strings.ReplaceAll(left, "*", " "), " function "):
		return "declaration"
	}
	return "method"
}

// declareAs returns the change that gives a JavaScript function another form. Target is what a variable or property form assigns to.
func declareAs(n *node, form, target string) (change, bool) {
	s, parameters := n.src, n.parameters()
	if n.open < 0 || byteAt(s.code, parameters.start-1) != '(' {
		return change{}, false
	}
	async, star := "", ""
	if s.mentions(span{n.decl, parameters.start}, "async") {
		async = "async "
	}
	if strings.Contains(s.code[n.decl:parameters.start], "*") {
		star = "*"
	}
	start := strings.TrimSpace(target) + " = " + async + "function" + star + " "
	switch form {
	case "method":
		start = async + star + n.name
	case "declaration":
		start = async + "function" + star + " " + n.name
	}
	rest := strings.TrimSuffix(strings.TrimSpace(s.text[parameters.start-1:n.open]), "=>")
	return change{span{n.decl, n.stop}, start + strings.TrimSpace(rest) + " " + s.text[n.open:s.step(n.open)]}, true
}
