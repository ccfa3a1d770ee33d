package code

import (
	"regexp"
	"strings"
)

// ExportBeside returns the text of a Python package's __init__.py with name
// added wherever it imports sibling by name, or lists it in __all__. Its lines end with LF.
func ExportBeside(text, sibling, name string) string {
	word := regexp.MustCompile(`(["']?)\b` + regexp.QuoteMeta(sibling) + `\b["']?( as \w+)?`)
	var changes []change
	text = toLF(text)
	s := scan(python, text)
	for _, n := range s.statements(s.whole()) {
		statement := s.textOf(span{n.decl, n.end})
		from := 0
		if strings.HasPrefix(statement, "from ") {
			from = strings.Index(statement, " import")
		} else if !strings.HasPrefix(statement, "__all__") {
			continue
		}
		at := word.FindStringSubmatchIndex(statement[max(from, 0):])
		if from < 0 || at == nil {
			continue
		}
		start, end := n.decl+from+at[0], n.decl+from+at[1]
		entry, separator := strings.ReplaceAll(text[start:end], sibling, name), ", "
		if _, alias, renamed := strings.Cut(entry, " as "); renamed && alias != name {
			entry = name
		}
		if startsLine(text, start) {
			separator = ",\n" + indentAt(text, start)
		}
		changes = append(changes, insert(end, separator+entry))
	}
	return apply(text, changes)
}

// ExportOneByOne returns the text of a JavaScript file that exports its
// functions by lines such as "exports.a = a", with such a line for name too.
func ExportOneByOne(text, name string) string {
	var last []int
	for _, at := range regexp.MustCompile(`(?m)^((?:module\.)?exports\.)(\w+) = (\w+)(;?)`).FindAllStringSubmatchIndex(text, -1) {
		switch exported := text[at[4]:at[5]]; exported {
		case name:
			return text
		case text[at[6]:at[7]]:
			last = at
		}
	}
	if last == nil {
		return text
	}
	return text[:last[1]] + "\n" + text[last[2]:last[3]] + name + " = " + name + text[last[8]:last[9]] + text[last[1]:]
}

// ExportAsProperty returns the text of a JavaScript file that exports one function alone, with name as a property of that.
func ExportAsProperty(text, name string) string {
	at := regexp.MustCompile(`(?m)^module\.exports = \w+(;?)[ \t]*$`).FindStringSubmatchIndex(text)
	if at == nil || strings.Contains(text, "."+name+" = ") {
		return text
	}
	return text[:at[1]] + "\nmodule.exports." + name + " = " + name + text[at[2]:at[3]] + text[at[1]:]
}
