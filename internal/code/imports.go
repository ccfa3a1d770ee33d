package code

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// binding is one name that an import brings into a file.
type binding struct {
	// name is "" if the import names nothing, as with a wildcard or an include.
	name, module string
	// member is the name that it has in the module, or "" for the module itself.
	member string
	// part is the text that binds the name, and list the list that holds it, if one does.
	part, list span
	statement  *node
}

// Imports returns the import lines of a file.
func Imports(path, text string) string {
	lang := languageOf(path)
	if lang == nil {
		return ""
	}
	var out strings.Builder
	for _, n := range parse(lang, text).all {
		if n.role == importing {
			out.WriteString(n.src.textOf(span{n.head, n.stop}) + "\n")
		}
	}
	return out.String()
}

func (s *source) bindings() []binding {
	var all []binding
	for _, n := range s.all {
		if n.role == importing {
			all = append(all, n.bindings()...)
		}
	}
	return all
}

// declares reports whether the file defines or imports a name.
func (s *source) declares(name string) bool {
	return len(s.named(name, "")) > 0 || slices.ContainsFunc(s.bindings(), func(b binding) bool { return b.name == name })
}

var (
	quoted       = pattern("[\"'`<]([^\"'`>]*)[\"'`>]")
	pythonFrom   = pattern(`^from\s+(\S+)\s+import\b\s*`)
	scriptWhole  = pattern(`^(?:import(?:\s+type)?|const|let|var)\s+(NAME)\s*(?:,|=|from)|\*\s*as\s+(NAME)`)
	goVersioning = pattern(`[/.]v\d+$`)
)

// bindings takes an import statement apart.
func (n *node) bindings() []binding {
	s, all := n.src, span{n.decl, n.stop}
	var found []binding
	add := func(name, module, member string, part, list span) {
		found = append(found, binding{strings.TrimPrefix(name, "*"), module, member, part, list, n})
	}
	// addList adds items such as "a", "a as b" and "a: b".
	addList := func(module string, list span) {
		for _, item := range s.items(list) {
			if words := strings.Fields(strings.ReplaceAll(strings.TrimPrefix(s.codeOf(item), "type "), ":", " ")); len(words) > 0 {
				add(words[len(words)-1], module, words[0], item, list)
			}
		}
	}
	code := s.codeOf(all)
	switch {
	case s.lang == python:
		if from := pythonFrom().FindStringSubmatch(code); from != nil {
			list := span{n.decl + len(from[0]), n.stop}
			if byteAt(s.code, list.start) == '(' {
				list = s.inside(list.start)
			}
			addList(from[1], list)
			break
		}
		for _, item := range s.items(span{n.decl + len(n.keyword()), n.stop}) {
			module, alias, _ := strings.Cut(s.codeOf(item), " as ")
			add(cmp.Or(alias, wordAt(module, 0)), module, "", item, span{})
		}
	case s.lang == golang:
		list := span{n.decl + len("import"), n.stop}
		if open := s.find(all, "("); open >= 0 {
			list = s.inside(open)
		}
		for _, spec := range s.statements(list) {
			module := firstQuoted(s.text[spec.decl:spec.stop])
			name := cmp.Or(wordAt(s.code, spec.decl), strings.TrimPrefix(path.Base(goVersioning().ReplaceAllString(module, "")), "go-"))
			add(name, module, "", span{spec.decl, spec.stop}, list)
		}
	case s.lang.isScript():
		module := firstQuoted(s.text[n.decl+max(0, strings.IndexByte(code, '"')) : n.stop])
		if whole := scriptWhole().FindStringSubmatch(code); whole != nil {
			_, member, _ := strings.Cut(strings.TrimSuffix(code, ";"), ").")
			add(whole[1]+whole[2], module, member, all, span{})
		}
		if open := s.find(all, "{"); open >= 0 {
			addList(module, s.inside(open))
		}
		if found == nil {
			add("", module, "", all, span{})
		}
	case s.lang == rust:
		var addTree func(prefix string, tree span)
		addTree = func(prefix string, tree span) {
			if open := s.find(tree, "{"); open >= 0 {
				for _, item := range s.items(s.inside(open)) {
					addTree(prefix+s.code[tree.start:open], item)
				}
				return
			}
			full, alias, _ := strings.Cut(strings.TrimSuffix(prefix+strings.TrimSuffix(s.codeOf(tree), ";"), "::self"), " as ")
			member := wordBefore(full, len(full))
			add(cmp.Or(alias, member), strings.TrimSuffix(full, member), member, tree, span{})
		}
		addTree("", span{min(past(s.code, n.decl, "use "), n.stop), n.stop})
	case s.lang == java:
		full := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(code, "import "), "static "), ";")
		member := wordBefore(full, len(full))
		add(member, strings.TrimSuffix(full, member), member, all, span{})
	default:
		add("", cmp.Or(firstQuoted(s.textOf(all)), s.textOf(all)), "", all, span{})
	}
	return found
}

func firstQuoted(text string) string {
	if found := quoted().FindStringSubmatch(text); found != nil {
		return found[1]
	}
	return ""
}

// moduleName returns what other files call the one at a path.
func moduleName(file string) string {
	if name := stem(file); !among(name, "__init__ index mod") {
		return name
	}
	return path.Base(path.Dir(file))
}

// lastSegment returns the last name in the path of b's module.
func (b binding) lastSegment() string {
	if lang := b.statement.src.lang; lang == python || lang == rust || lang == java {
		return wordBefore(b.module, len(strings.TrimRight(b.module, ".:*")))
	}
	if languageOf(b.module) != nil {
		return moduleName(b.module)
	}
	return path.Base(strings.TrimSuffix(b.module, "/index"))
}

// isOf reports whether b imports the file at a path, or a name from it.
func (b binding) isOf(file string) bool {
	switch lang := b.statement.src.lang; {
	case lang == python:
		full := "/" + strings.TrimSuffix(strings.TrimSuffix(file, path.Ext(file)), "/__init__")
		module := "/" + strings.ReplaceAll(strings.TrimLeft(b.module, "."), ".", "/")
		return strings.HasSuffix(full, module) || strings.HasSuffix(module, full)
	case lang.isScript():
		return !isWord(byteAt(b.module, 0)) && b.lastSegment() == moduleName(file)
	case lang == golang:
		return strings.Contains(b.module, "/") && strings.HasSuffix(b.module, "/"+path.Dir(file)) && goPackages()[b.name] != b.module
	case lang == clang || lang == shell:
		return strings.HasSuffix("/"+strings.ReplaceAll(b.module, " ", "/"), "/"+path.Base(file))
	}
	return b.lastSegment() == moduleName(file) && !strings.HasPrefix(b.module, "std::")
}
