package code

import (
	"cmp"
	"slices"
	"strings"
)

// addNew inserts the pieces that replace nothing.
func (m *merger) addNew() {
	placed := map[*piece]int{}
	var fresh []*piece
	for _, p := range m.pieces {
		if p.old == nil {
			fresh = append(fresh, p)
			m.findClass(p)
			placed[p] = m.position(p)
		}
	}
	// What runs as the file loads must follow the new definitions that it uses.
	for _, p := range slices.Backward(fresh) {
		for _, d := range fresh {
			if d != p && d.into == p.into && p.needs(d.node) {
				placed[d] = min(placed[d], placed[p])
			}
		}
	}
	for k, p := range fresh {
		if p.into != nil && p.into.class {
			p.owner = p.into.name
		}
		m.changes = append(m.changes, m.insertion(p, placed[p], k == 0))
		m.result.Added = appendNew(m.result.Added, p.fullName())
	}
}

// findClass finds the class for a method that was written without one.
func (m *merger) findClass(p *piece) {
	if p.into != nil || p.owner != "" {
		return
	}
	class := m.nearClass()
	if !p.method && (p.src.lang != java || p.class) && (class == nil || p.parent != nil || p.indent() == "") {
		return
	}
	for _, n := range m.file.all {
		if m.nearClass() == nil && n.class && n.enclosingClass() == nil || class != nil && n.name == class.name && n.variant == "impl" && class.variant != "impl" {
			class = n
		}
	}
	if class != nil && class.open >= 0 {
		p.into = class
	}
}

// scope returns the statements among which p goes, and the node that holds them, if any.
func (m *merger) scope(p *piece) (siblings []*node, parent *node) {
	if p.into != nil {
		return p.into.children, p.into
	}
	// In a wrapped file, that is inside the wrapper.
	anchor := m.near
	if anchor == nil && !slices.ContainsFunc(m.file.top, func(n *node) bool { return n.is(Function) || n.is(Type) }) {
		if i := slices.IndexFunc(m.file.all, func(n *node) bool { return n.is(Function) }); i >= 0 {
			anchor = m.file.all[i]
		}
	}
	for ; anchor != nil && m.file.lang != python && m.file.lang != golang; anchor = anchor.parent {
		if anchor.role == wrapper {
			return anchor.children, anchor
		}
	}
	return m.file.top, nil
}

// position returns how many statements of its scope precede p.
func (m *merger) position(p *piece) int {
	siblings, parent := m.scope(p)
	after := func(test func(*node) bool) int {
		for i, n := range slices.Backward(siblings) {
			if test(n) {
				return i + 1
			}
		}
		return 0
	}
	before := func(test func(*node) bool) int {
		if i := slices.IndexFunc(siblings, test); i >= 0 {
			return i
		}
		return len(siblings)
	}
	isCode := func(n *node) bool { return n.is(Function) || n.is(Type) }
	if p.isGrouped() && parent != nil {
		return cmp.Or(after(func(n *node) bool { return m.precedes(n, p) }), len(siblings))
	}
	at := after(func(n *node) bool { return m.near != nil && n.start <= m.near.start && m.near.end <= n.end })
	if p.owner != "" && p.into == nil && (m.near == nil || m.near.owner != p.owner) {
		at = cmp.Or(after(func(n *node) bool { return n.owner == p.owner }), after(func(n *node) bool { return n.name == p.owner }), at)
	}
	if p.variant != "" {
		at = cmp.Or(after(func(n *node) bool { return n.name == p.name }), at)
	}
	if m.near != nil && m.near.is(Value) && isCode(p.node) {
		at = 0
	}
	at = cmp.Or(at, after(isCode), len(siblings))
	if p.variant == "exports" || p.name == "module.exports" {
		at = len(siblings)
	} else if p.is(Value) {
		at = before(isCode)
	}
	// The accessors and overloads of one name stay together.
	for at > 0 && at < len(siblings) && siblings[at].name != "" && siblings[at].fullName() == siblings[at-1].fullName() {
		at++
	}
	if parent == nil || !parent.class {
		at = min(at, before(func(n *node) bool { return n.isEnding() || m.current(n).needs(p.node) && n.role != importing }))
	}
	if p.is(Value) || p.class {
		at = max(at, after(func(n *node) bool { return n.role == definition && p.needs(n) && n.name != p.name }))
	}
	return at
}

// precedes reports whether the snippet has the file's n before p.
func (m *merger) precedes(n *node, p *piece) bool {
	return slices.ContainsFunc(m.pieces, func(q *piece) bool { return q.old == n && q.start < p.start })
}

// current returns what replaces n, or else n.
func (m *merger) current(n *node) *node {
	if i := slices.IndexFunc(m.pieces, func(p *piece) bool { return p.old == n }); i >= 0 {
		return m.pieces[i].node
	}
	return n
}

// needs reports whether d must be defined before n.
func (n *node) needs(d *node) bool {
	lang := n.src.lang
	switch {
	case lang == golang || lang == rust || d.owner != "" && d.enclosingClass() == nil || lang == java && (!n.is(Value) || !d.is(Value)):
		return false
	case lang == clang || n.role != wrapper && !n.is(Function) && !n.class:
		return n.uses(d.name)
	}
	return lang == python && n.src.mentions(span{n.head, n.header().end}, d.name) && n.name != d.name ||
		n.class && n.src.mentions(n.header(), d.name) && n.name != d.name ||
		slices.ContainsFunc(n.children, func(child *node) bool { return child.needs(d) })
}

// isEnding reports whether n is of those statements that follow all definitions.
func (n *node) isEnding() bool {
	code := n.src.code[n.decl:n.stop]
	if n.src.lang == python {
		return strings.HasPrefix(code, "if __name__")
	}
	return n.name == "module.exports" || n.exportList() >= 0 || n.keyword() == "return" || n.role == wrapper && n.name == "tests"
}

// insertion returns the change that puts p after so many statements of its scope.
func (m *merger) insertion(p *piece, at int, first bool) change {
	siblings, parent := m.scope(p)
	file, unit, indent := m.file, m.file.unit(), ""
	if parent != nil {
		indent = parent.indent() + unit
	}
	if len(siblings) > 0 && startsLine(file.text, siblings[0].start) {
		indent = siblings[0].indent()
	}
	text := m.declared(p, indent+p.reindent(indent, unit))
	gap := func(neighbour *node) string {
		switch {
		case p.is(Value) && neighbour.is(Value) || p.isGrouped() && parent != nil:
			return "\n"
		case file.lang == python && parent == nil && (!p.is(Value) || neighbour.role == definition) && !file.isCompact():
			return "\n\n\n"
		}
		return "\n\n"
	}
	switch {
	case parent != nil && file.lang == python && len(siblings) == 1 && among(file.codeOf(span{siblings[0].decl, siblings[0].stop}), "pass ..."):
		if first {
			return change{span{backSpace(file.text, siblings[0].decl), siblings[0].stop}, "\n" + text}
		}
		return insert(siblings[0].end, "\n\n"+text)
	case at > 0:
		return insert(siblings[at-1].end, gap(siblings[at-1])+text)
	case len(siblings) > 0:
		return insert(siblings[0].start, text[len(indent):]+gap(siblings[0])+indent)
	case parent != nil:
		body := parent.body()
		if !strings.Contains(file.textOf(body), "\n") {
			text += "\n" + parent.indent()
		}
		return insert(max(body.start, backSpace(file.text, body.end)), "\n"+text)
	case first && (file.text == "" || strings.HasSuffix(file.text, "\n")):
		return insert(len(file.text), text+"\n")
	}
	return insert(len(file.text), strings.Repeat("\n", 1+points(file.lang == python, 1))+text+"\n")
}

// isCompact reports whether a Python file has one blank line between its definitions, rather than two.
func (s *source) isCompact() bool {
	text := toLF(s.text)
	return !strings.Contains(text, "\n\n\n") && (strings.Contains(text, "\n\ndef ") || strings.Contains(text, "\n\nclass "))
}

// declared returns the text of p, declared as its new place demands.
func (m *merger) declared(p *piece, text string) string {
	n := reread(p.node, text)
	var changes []change
	switch {
	case p.isGrouped() && p.into == nil:
		changes = append(changes, insert(n.decl, p.keyword()+" "))
	case !p.src.lang.isScript():
	case p.is(Function) && (p.into != nil) != (n.form() == "method"):
		form := "declaration"
		if p.into != nil {
			form = "method"
		}
		if c, ok := declareAs(n, form, ""); ok {
			changes = append(changes, c)
		}
	case n.keyword() != "export" && p.into == nil && m.exportsOneByOne(p.name):
		changes = append(changes, insert(n.decl, "export "))
	case n.keyword() == "export" && !m.file.isModule():
		_, end := n.modifiers()
		changes = append(changes, change{span: span{n.decl, end}})
	}
	return apply(text, changes)
}
