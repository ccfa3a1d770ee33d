package code

import (
	"go/format"
	"slices"
	"strings"
)

// qualifies reports whether the code selects something from name, as from a package.
func (s *source) qualifies(name string) bool {
	for _, n := range s.top {
		for i := range s.occurrences(span{n.head, n.stop}, name) {
			if _, qualified := s.qualifier(i); !qualified && byteAt(s.code, i+len(name)) == '.' {
				// A variable may shadow the package, but it seldom has exported members too.
				if member := wordAt(s.code, i+len(name)+1); member != "" && member[:1] != strings.ToLower(member[:1]) {
					return true
				}
			}
		}
	}
	return false
}

// addGoImport returns the changes that add an import, in order among those of its sort.
func (s *source) addGoImport(spec, module string) []change {
	have := slices.DeleteFunc(s.bindings(), func(b binding) bool { return b.module == "C" })
	if len(have) == 0 {
		return s.insertImport("import "+spec, false)
	}
	isStandard := func(module string) bool { return !strings.Contains(strings.Split(module, "/")[0], ".") }
	next, after := have[0], false
	for _, b := range have {
		if isStandard(b.module) == isStandard(module) && b.module < module {
			next, after = b, true
		} else if isStandard(module) {
			break
		}
	}
	if byteAt(s.code, next.list.start-1) != '(' {
		specs := []string{spec, s.textOf(next.part)}
		if after {
			slices.Reverse(specs)
		}
		return []change{{next.part, "(\n\t" + strings.Join(specs, "\n\t") + "\n)"}}
	}
	margin := "\n" + indentAt(s.text, next.part.start)
	if after {
		return []change{insert(min(lineEnd(s.text, next.part.end), next.list.end), margin+spec)}
	}
	return []change{insert(next.part.start, spec+margin)}
}

// removeUnusedGoImports removes the imports whose last use the merge took away, as they would not compile.
func (m *merger) removeUnusedGoImports(s *source) string {
	for {
		have := s.bindings()
		i := slices.IndexFunc(have, func(b binding) bool { return b.module != "C" && m.file.qualifies(b.name) && !s.qualifies(b.name) })
		if i < 0 {
			return s.text
		}
		b := have[i]
		gone := span{b.statement.head, b.statement.end}
		if len(b.statement.bindings()) > 1 {
			gone = span{b.part.start, min(lineEnd(s.text, b.part.end), b.list.end)}
		}
		gone.start = backSpace(s.text, gone.start)
		s = parse(golang, apply(s.text, []change{{span: gone}}))
	}
}

// formatGo formats the result if the file was formatted, so that only the new code can change.
func (m *merger) formatGo() {
	before := toLF(m.file.text)
	if clean, err := format.Source([]byte(before)); err != nil || string(clean) != before {
		return
	}
	formatted, err := format.Source([]byte(toLF(m.result.Text)))
	if err != nil {
		return
	}
	m.result.Text = string(formatted)
	if usesCRLF(m.file.text) {
		m.result.Text = toCRLF(m.result.Text)
	}
	// A definition that differed only in its layout is now as it was.
	after := parse(golang, m.result.Text)
	m.result.Replaced = slices.DeleteFunc(m.result.Replaced, func(name string) bool {
		return !slices.ContainsFunc(m.pieces, func(p *piece) bool {
			return p.old != nil && p.old.fullName() == name &&
				!slices.ContainsFunc(after.named(p.old.name, p.old.owner), func(n *node) bool { return n.text() == p.old.text() })
		})
	})
}
