package code

import (
	"cmp"
	"slices"
	"strings"
)

var exportStart = pattern(`^(?:module\.exports ?= ?\{\}|export (?:default )?\{\}|__all__(?: ?:[^=]+)? ?= ?(?:\[\]|\(\)));?$`)

// exportList returns the offset of the bracket that opens the list of exports that n is, or -1.
func (n *node) exportList() int {
	if !among(n.keyword(), "module export __all__") || !exportStart().MatchString(n.skeleton()) {
		return -1
	}
	if closer := strings.LastIndexAny(n.src.code[n.decl:n.stop], ")]}"); closer >= 0 {
		return n.src.pair(n.decl + closer)
	}
	return -1
}

// exports returns the first statement that is a list of exports, or nil.
func (s *source) exports() *node {
	if i := slices.IndexFunc(s.all, func(n *node) bool { return n.exportList() >= 0 }); i >= 0 {
		return s.all[i]
	}
	return nil
}

// isModule reports whether a JavaScript file may use import and export, as it shows no sign of CommonJS.
func (s *source) isModule() bool {
	return slices.ContainsFunc(s.top, func(n *node) bool { return among(n.keyword(), "import export") }) ||
		!strings.Contains(s.code, "require(") && !strings.Contains(s.code, "exports")
}

// exportsOneByOne reports whether the snippet lists name as an export, while the file marks each of its own with the keyword.
func (m *merger) exportsOneByOne(name string) bool {
	list := m.snippet.exports()
	return list != nil && list.uses(name) && m.file.exports() == nil && m.file.mentions(m.file.whole(), "export")
}

// exportKey returns the name that an item of a list of exports goes by.
func exportKey(item string) string {
	if _, alias, ok := strings.Cut(item, " as "); ok && !strings.ContainsAny(item, ":(") {
		return alias
	}
	key, _, _ := strings.Cut(strings.TrimPrefix(item, "async "), "(")
	key, _, _ = strings.Cut(key, ":")
	return strings.Trim(key, `"' `)
}

// mergeExports adds to the list of exports in text those of the snippet, and the new public definitions.
func (m *merger) mergeExports(text string) string {
	theirs := m.snippet.exports()
	if theirs == nil && m.file.exports() == nil {
		return text
	}
	s := parse(m.file.lang, text)
	ours := s.exports()
	if ours == nil {
		return m.addExports(s, theirs)
	}
	list := s.inside(ours.exportList())
	have := map[string]span{}
	for _, item := range s.items(list) {
		have[exportKey(s.textOf(item))] = item
	}
	var changes []change
	var added []string
	add := func(item string) {
		key := exportKey(item)
		if _, ok := have[key]; ok {
			return
		}
		have[key] = span{}
		if s.lang == python {
			mark := `"`
			if strings.Contains(s.textOf(list), "'") {
				mark = "'"
			}
			item = mark + key + mark
		}
		added = append(added, item)
	}
	if theirs != nil {
		for _, part := range m.snippet.items(m.snippet.inside(theirs.exportList())) {
			item := m.snippet.textOf(part)
			key := exportKey(item)
			old, known := have[key]
			switch isName := key == strings.Trim(item, `"'`); {
			case isEllipsis(item) || isName && !s.declares(key):
			case !known:
				add(item)
			case !isName && old != (span{}) && squeeze(item) != squeeze(s.textOf(old)):
				n := &node{src: m.snippet, span: part, head: part.start, decl: part.start, stop: part.end, open: -1}
				if !n.elides(nil) {
					changes = append(changes, change{old, n.reindent(indentAt(text, old.start), s.unit())})
				}
			}
		}
	}
	for _, p := range m.pieces {
		if old, known := have[p.name]; known && p.old == nil && p.owner == "" && p.is(Function) && s.find(old, "(") >= 0 {
			// The function was written out in the list, which now names the new one instead.
			changes = append(changes, change{old, p.name})
		} else if m.isNewPublic(p) {
			add(p.name)
		}
	}
	changes = append(changes, s.extendList(list, added)...)
	if ours.name != "" && len(changes) > 0 && (len(m.pieces) == 0 || m.near != nil && m.near.name == ours.name) {
		m.result.Replaced = appendNew(m.result.Replaced, ours.name)
	}
	return apply(text, changes)
}

// addExports gives a file that exports nothing the list of the snippet.
func (m *merger) addExports(s *source, list *node) string {
	if list == nil || s.lang == python && !isBlank(m.file.text) || s.mentions(s.whole(), "export") || strings.Contains(s.code, "exports") {
		return s.text
	}
	m.result.Added = appendNew(m.result.Added, cmp.Or(list.name, "export"))
	return apply(s.text, []change{insert(backSpace(s.text, len(s.text)), "\n\n"+list.reindent("", s.unit()))})
}

// isNewPublic reports whether p is new and is more than a helper of what was there.
func (m *merger) isNewPublic(p *piece) bool {
	if p.old != nil || p.owner != "" || p.is(Value) || strings.HasPrefix(p.name, "_") || among(p.keyword(), "exports module interface type") ||
		p.keyword() == "export" && m.file.isModule() {
		return false
	}
	return !slices.ContainsFunc(m.pieces, func(user *piece) bool { return (user.old != nil || user.into != nil) && user.uses(p.name) })
}

// extendList returns the changes that append items to a list, in its layout.
func (s *source) extendList(list span, items []string) []change {
	if len(items) == 0 {
		return nil
	}
	have := s.items(list)
	if len(have) == 0 {
		return []change{insert(list.start, strings.Join(items, ", "))}
	}
	last := have[len(have)-1]
	if !startsLine(s.text, last.start) || lineEnd(s.text, last.end) >= list.end {
		return []change{insert(last.end, ", "+strings.Join(items, ", "))}
	}
	margin := "\n" + indentAt(s.text, last.start)
	text := margin + strings.Join(items, ","+margin)
	if byteAt(s.code, skipSpace(s.code, last.end)) == ',' {
		return []change{insert(lineEnd(s.text, last.end), text+",")}
	}
	return []change{insert(last.end, ","), insert(lineEnd(s.text, last.end), text)}
}
