package code

import (
	"slices"
	"strings"
)

// mergeImports adds to text the imports that the new code needs.
func (m *merger) mergeImports(text string) string {
	lang := m.file.lang
	offered := m.snippet.bindings()
	if text != m.file.text {
		offered = append(offered, parse(lang, m.wellKnownImports()).bindings()...)
	}
	s := parse(lang, text)
	for _, b := range offered {
		if m.lacks(s, b) {
			s = parse(lang, apply(s.text, s.addImport(b)))
		}
	}
	if lang == golang && text != m.file.text {
		return m.removeUnusedGoImports(s)
	}
	return s.text
}

// lacks reports whether the merged file s needs the import b.
func (m *merger) lacks(s *source, b binding) bool {
	same := func(have binding) bool {
		return have.module == b.module && have.member == b.member && have.name == b.name
	}
	switch {
	case b.isOf(m.path) || slices.ContainsFunc(s.bindings(), same):
		return false
	case b.module == "__future__" || b.name == "_":
		return s.text != m.file.text
	case b.name == "":
		// The use of what names nothing cannot be seen, but the tools of an example can be told.
		if names, known := cHeaders()[b.module]; known && s.lang == clang {
			return slices.ContainsFunc(strings.Fields(names), m.newCodeUses)
		}
		return s.text != m.file.text && b.module != "super::*" && !strings.Contains(b.module, "junit")
	case s.declares(b.name):
		// Python's "import a.b" is needed even though "import a.c" binds the same name.
		return s.lang == python && b.member == "" && strings.HasPrefix(b.module, b.name+".") && strings.Contains(s.code, b.module+".") && !strings.Contains(m.file.code, b.module)
	case s.lang == golang:
		return s.qualifies(b.name)
	case s.lang == rust && among(b.name, rustTraits):
		return s.text != m.file.text
	}
	return m.newCodeUses(b.name) || slices.ContainsFunc(s.all, func(n *node) bool { return n.role == definition && !n.class && n.uses(b.name) })
}

func (m *merger) newCodeUses(name string) bool {
	return slices.ContainsFunc(m.pieces, func(p *piece) bool { return p.uses(name) }) ||
		slices.ContainsFunc(m.classes, func(p piece) bool { return p.src.mentions(span{p.head, p.header().end}, name) })
}

// addImport returns the changes that import b.
func (s *source) addImport(b binding) []change {
	item := b.statement.src.textOf(b.part)
	if s.lang == golang {
		return s.addGoImport(item, b.module)
	}
	if b.name != "" && b.list != (span{}) {
		for _, have := range s.bindings() {
			if have.module == b.module && have.name != "" && have.list != (span{}) && have.statement.parent == nil &&
				have.statement.keyword() == b.statement.keyword() && !strings.HasPrefix(have.statement.skeleton(), "import type") {
				return s.extendList(have.list, []string{item})
			}
		}
	}
	return s.insertImport(s.importLine(b), b.module == "__future__")
}

// importLine returns a statement that imports b alone, in the manner of the file.
func (s *source) importLine(b binding) string {
	from := b.statement.src
	item, whole := from.textOf(b.part), from.textOf(span{b.statement.decl, b.statement.stop})
	renamed := func(separator string) string {
		if b.name == b.member || b.name == "" {
			return b.member
		}
		return b.member + separator + b.name
	}
	switch {
	case s.lang == python && b.member == "":
		return "import " + item
	case s.lang == python:
		return "from " + b.module + " import " + item
	case s.lang == rust:
		return "use " + b.module + renamed(" as ") + ";"
	case !s.lang.isScript() || b.name == "":
		return whole
	}
	wasModule := b.statement.keyword() == "import"
	isModule := s.isModule() && (wasModule || s.lang == typescript || s.mentions(s.whole(), "export") || s.mentions(s.whole(), "import"))
	if isModule == wasModule && len(b.statement.bindings()) == 1 {
		return whole
	}
	target, module := b.name, "'"+b.module+"'"
	if isModule {
		if b.member != "" {
			target = "{ " + renamed(" as ") + " }"
		}
		return "import " + target + " from " + module + ";"
	}
	if b.member != "" {
		target = "{ " + renamed(": ") + " }"
	}
	return "const " + target + " = require(" + module + ");"
}

// insertImport puts a line after the imports that open the file, or else where they would be.
func (s *source) insertImport(line string, first bool) []change {
	var preamble, last *node
	for _, n := range s.top {
		code := s.code[n.decl:n.stop]
		if n.role == importing && !first {
			// Python puts plain imports before those with "from".
			if strings.HasPrefix(line, "import ") && n.keyword() == "from" && !strings.Contains(code, "__future__") {
				return []change{insert(n.head, line+"\n")}
			}
			last = n
			continue
		}
		if last == nil && (code[0] == '"' || n.keyword() == "package" || strings.HasPrefix(code, "#![")) {
			preamble = n
		} else if n.is(Function) || n.is(Type) || last != nil || first {
			break
		}
	}
	switch {
	case last != nil:
		return []change{insert(last.end, "\n"+line)}
	case preamble != nil:
		return []change{insert(preamble.end, "\n\n"+line)}
	case len(s.top) == 0:
		return []change{insert(len(s.text), line+"\n")}
	}
	n, gap := s.top[0], "\n\n"
	if n.role == importing {
		gap = "\n"
	} else if s.lang == python && (n.is(Function) || n.is(Type)) && !s.isCompact() {
		gap = "\n\n\n"
	}
	return []change{insert(n.start, line+gap)}
}
