package code

import (
	"cmp"
	"slices"
	"strings"
)

// unit returns one level of indentation as the body of n shows it, or "".
func (n *node) unit() string {
	s, body := n.src, n.body()
	first := skipSpace(s.code, body.start)
	if first >= body.end || !startsLine(s.code, first) {
		return ""
	}
	unit, _ := strings.CutPrefix(indentAt(s.text, first), n.indent())
	return unit
}

// unit returns one level of indentation as most blocks of the file show it.
func (s *source) unit() string {
	best, votes := s.lang.indent, map[string]int{}
	for _, n := range s.all {
		if unit := n.unit(); unit != "" {
			if votes[unit]++; votes[unit] > votes[best] {
				best = unit
			}
		}
	}
	return best
}

// reindent returns the text of n as it would stand at another indentation, which
// its first line lacks. Strings stay as they are, except docstrings.
func (n *node) reindent(indent, unit string) string {
	s := n.src
	oldIndent, oldUnit := n.indent(), cmp.Or(n.unit(), unit)
	if oldIndent == indent && oldUnit == unit {
		return n.text()
	}
	var changes []change
	for line := range lines(s.text, span{min(nextLine(s.text, n.start), n.end), n.end}) {
		rest, ok := strings.CutPrefix(s.textOf(line), oldIndent)
		if !ok || isBlank(rest) || s.code[line.start-1] == '"' && !n.inDocstring(line.start) || s.lang == clang && s.code[line.start] == '#' {
			continue
		}
		levels := 0
		for strings.HasPrefix(rest[levels*len(oldUnit):], oldUnit) {
			levels++
		}
		start := line.start - n.start
		changes = append(changes, change{span{start, start + len(oldIndent) + levels*len(oldUnit)}, indent + strings.Repeat(unit, levels)})
	}
	return apply(s.text[n.start:n.end], changes)
}

func (n *node) inDocstring(i int) bool {
	if doc := n.docstring(); doc.start < i && i < doc.end {
		return true
	}
	return slices.ContainsFunc(n.children, func(child *node) bool { return child.inDocstring(i) })
}
