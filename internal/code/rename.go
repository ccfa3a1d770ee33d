package code

import (
	"path"
	"slices"
	"sort"
	"strings"
)

// Symbol is a definition and the file that holds it.
type Symbol struct {
	Path string
	Definition
}

// renamer holds the state of one call of Rename.
type renamer struct {
	*source
	Symbol
	// home is set in the file that defines the symbol.
	home    bool
	imports []binding
	// modules are the names by which the file knows the symbol's module.
	modules []string
	// bare is set if the name alone means the symbol in this file.
	bare bool
}

// Rename returns the text of a source file with the uses of a symbol renamed.
// What plainly is something else of the same name stays as it is.
func Rename(path, text string, of Symbol, to string) string {
	lang, theirs := languageOf(path), languageOf(of.Path)
	if lang == nil || theirs == nil || lang != theirs && (!lang.isScript() || !theirs.isScript()) || of.Name == "" || !strings.Contains(text, of.Name) {
		return text
	}
	r := renamer{source: parse(lang, text), Symbol: of, home: path == of.Path}
	r.resolve(path)
	var changes []change
	for i, word := range lang.words(text) {
		if word != of.Name {
			continue
		}
		replacement := ""
		switch r.code[i] {
		case ' ':
			if r.inProse(i) {
				replacement = to
			}
		case '"':
			if r.inString(i) {
				replacement = to
			}
		default:
			replacement = r.inCode(i, to)
		}
		if replacement != "" {
			changes = append(changes, change{span{i, i + len(word)}, replacement})
		}
	}
	return apply(text, changes)
}

// resolve finds out how the file refers to the symbol.
func (r *renamer) resolve(file string) {
	r.imports = r.bindings()
	module, folder := moduleName(r.Path), path.Base(path.Dir(r.Path))
	r.bare = r.home || !slices.ContainsFunc(r.named(r.Name, ""), func(n *node) bool {
		return n.variant != "impl" && !strings.HasPrefix(n.variant, "impl ") && n.keyword() != "extern"
	})
	switch {
	case r.lang == golang:
		r.bare = r.bare && path.Dir(file) == path.Dir(r.Path)
	case r.lang == rust:
		r.modules = []string{module, "crate", "super"}
	case r.lang == java:
		r.modules = []string{folder}
	case r.home && r.lang.isScript():
		r.modules = []string{"exports"}
	}
	for _, b := range r.imports {
		switch {
		case b.member == "" && r.reaches(b):
			r.modules = append(r.modules, b.name)
			if r.lang == python {
				r.modules = append(r.modules, b.lastSegment(), module)
			}
			// The module may have the symbol's name, unless it is the symbol: a default export.
			r.bare = r.bare && (b.name != r.Name || r.lang.isScript() && !r.isDotted(b.name))
		case b.member == module && (b.member != r.Name || !b.isOf(r.Path)):
			r.modules = append(r.modules, b.name)
			r.bare = r.bare && (b.name != r.Name || r.lang == java || !r.isDotted(b.name))
		case b.name == r.Name && !r.home:
			r.bare = r.bare && b.member == r.Name && r.reaches(b)
		}
	}
}

// isDotted reports whether the file has name.Name, which shows that name is the module.
func (r *renamer) isDotted(name string) bool {
	return strings.Contains(r.code, name+"."+r.Name) || strings.Contains(r.code, name+"::"+r.Name)
}

// reaches reports whether b imports from the symbol's module, or from a package around it that may export it again.
func (r *renamer) reaches(b binding) bool {
	last := b.lastSegment()
	switch r.lang {
	case golang:
		if folder := path.Dir(r.Path); folder != "." {
			return strings.HasSuffix("/"+b.module, "/"+folder) && goPackages()[b.name] != b.module
		}
		return goPackages()[b.name] != b.module && r.isDotted(b.name)
	case rust:
		return !among(wordAt(b.module, 0), "std core alloc") && (last == moduleName(r.Path) || strings.Count(b.module, "::") == 1)
	}
	return b.isOf(r.Path) || strings.Trim(b.module, "./") == "" || last == "index" || slices.Contains(strings.Split(path.Dir(r.Path), "/"), last)
}

// inCode returns what replaces the name at i, or "".
func (r *renamer) inCode(i int, to string) string {
	n := r.statementAt(i)
	qualifier, qualified := r.qualifier(i)
	var rename bool
	switch {
	case n != nil && n.role == importing && (r.Owner == "" || r.lang == java):
		rename = r.inImport(n, i)
	case r.Owner != "":
		rename = r.isMemberUse(n, i)
	case qualified:
		rename = slices.Contains(r.modules, qualifier) || r.followsRequire(i)
	case !r.bare || n != nil && (n.binds(r.Name) && i > n.parameters().start-1 || n.owner != "" && n.isNamedAt(i) && r.lang != java):
	case r.lang == golang && n != nil && n.keyword() == "package", r.lang == rust && wordBefore(r.code, backSpace(r.code, i)) == "mod":
	default:
		return r.inExpression(n, i, to)
	}
	if rename {
		return to
	}
	return ""
}

// inExpression tells a use of the name from a key, a field or a keyword argument.
func (r *renamer) inExpression(n *node, i int, to string) string {
	before, rest := byteAt(r.code, backSpace(r.code, i)-1), r.code[skipSpace(r.code, i+len(r.Name)):]
	after, open := byteAt(rest, 0), r.enclosingBracket(i)
	if open < 0 {
		return to
	}
	startsItem := oneOf(before, "({,")
	switch inBraces := r.code[open] == '{'; {
	case r.lang == python:
		if startsItem && after == '=' && byteAt(rest, 1) != '=' {
			return ""
		}
	case r.lang == golang && inBraces && wordBefore(r.code, backSpace(r.code, open)) == "struct":
		if startsLine(r.code, i) && !isBlank(r.code[i+len(r.Name):lineEnd(r.code, i)]) {
			return ""
		}
	case !inBraces || !startsItem || n != nil && n.exportList() == open:
	case after == ':' && byteAt(rest, 1) != ':' && byteAt(rest, 1) != '=':
		// The keys of a Go map may be constants.
		if r.lang != golang || r.Kind != Value {
			return ""
		}
	case r.lang.isScript() && oneOf(after, ",}") && r.isPrivateObject(open):
		return r.Name + ": " + to
	}
	return to
}

// isPrivateObject reports whether the brace at open starts an object whose keys are not the exports of the file.
func (r *renamer) isPrivateObject(open int) bool {
	before := backSpace(r.code, open)
	if !oneOf(byteAt(r.code, before-1), "=(,:[") && wordBefore(r.code, before) != "return" || byteAt(r.code, open-1) == '=' {
		return false
	}
	n := r.statementAt(open)
	isImport := strings.Contains(r.code[r.step(open):lineEnd(r.code, r.step(open))], "=")
	return !isImport && (n == nil || !n.isEnding() && !r.mentions(n.header(), "exports"))
}

func (r *renamer) inImport(n *node, i int) bool {
	return slices.ContainsFunc(r.imports, func(b binding) bool {
		if b.statement != n || i < b.part.start || i >= b.part.end || !r.reaches(b) && (r.lang != java || b.lastSegment() != r.Owner) {
			return false
		}
		if b.member == "" {
			return r.lang.isScript() && r.bare
		}
		isModule := b.name == r.Name && !r.bare && slices.Contains(r.modules, b.name)
		return b.member == r.Name && !isModule && !oneOf(byteAt(r.code, i+len(r.Name)), ".") && !strings.HasPrefix(r.code[i+len(r.Name):], "::")
	})
}

// followsRequire reports whether the name at i is selected from a require of the symbol's module.
func (r *renamer) followsRequire(i int) bool {
	if !r.lang.isScript() || byteAt(r.code, i-2) != ')' || r.pair(i-2) < 0 {
		return false
	}
	open := r.pair(i - 2)
	return wordBefore(r.code, open) == "require" && r.reaches(binding{module: firstQuoted(r.text[open:i]), statement: r.top[0]})
}

// isMemberUse reports whether the name at i is the member that is renamed.
func (r *renamer) isMemberUse(n *node, i int) bool {
	// Another class with a member of this name means its own, unless it inherits ours.
	foreign := false
	if n != nil && n.owner != "" && n.owner != r.Owner && len(r.named(r.Name, n.owner)) > 0 {
		class := n.enclosingClass()
		foreign = class == nil || !r.mentions(class.header(), r.Owner)
	}
	if qualifier, qualified := r.qualifier(i); qualified {
		isModule := slices.ContainsFunc(r.imports, func(b binding) bool { return b.name == qualifier && b.member == "" && !r.reaches(b) })
		return !isModule && (!foreign || !among(qualifier, "self this cls Self") && qualifier != n.owner)
	}
	if n == nil || foreign {
		return false
	}
	if r.lang == java {
		return (r.home || n.isNamedAt(i) || r.declares(r.Name) || strings.Contains(r.code, "extends "+r.Owner)) &&
			(byteAt(r.code, skipSpace(r.code, i+len(r.Name))) == '(') == (r.Kind == Function) && (r.Kind == Function || !n.binds(r.Name))
	}
	// In a Python class, decorators and values name other members without a dot.
	return n.owner != "" && n.isNamedAt(i) || r.lang == python && n.owner == r.Owner && (i < n.decl || n.is(Value))
}

// isNamedAt reports whether the name of the definition n stands at i.
func (n *node) isNamedAt(i int) bool {
	for at := range n.src.occurrences(n.header(), n.name) {
		return at == i
	}
	return false
}

// inProse reports whether the name at i, in a comment or a docstring, plainly means the symbol.
func (r *renamer) inProse(i int) bool {
	if r.Owner == "" && !r.bare && !slices.Contains(r.modules, wordBefore(r.text, max(0, i-1))) {
		return false
	}
	tail, after := r.Name[1:], byteAt(r.text, i+len(r.Name))
	if strings.Contains(tail, "_") || tail != strings.ToLower(tail) && tail != strings.ToUpper(tail) || after == '(' || after == '`' && oneOf(byteAt(r.text, i-1), "`.") {
		return true
	}
	n := r.statementAt(i)
	if n == nil || n.name != r.Name || n.owner != r.Owner {
		return false
	}
	start := n.start
	if i > n.head {
		start = n.docstring().start
	}
	return start <= i && strings.Trim(r.text[start:i], "#/*\"' \t\r\n") == ""
}

var mocking = pattern(`(?:patch|patch\.object|[gs]etattr|hasattr|spyOn|stub|spy|mock\.method)$`)

// inString reports whether the name at i, in a string, means the symbol.
func (r *renamer) inString(i int) bool {
	n := r.statementAt(i)
	if r.lang == shell {
		return r.bare && r.Kind == Value && (byteAt(r.text, i-1) == '$' || strings.HasSuffix(r.text[:i], "${"))
	}
	start := len(strings.TrimRight(r.code[:i], `"`))
	open := r.enclosingBracket(i)
	if r.lang == python && open < 0 && startsLine(r.code, start) {
		return r.inProse(i)
	}
	if open < 0 || !oneOf(byteAt(r.text, i+len(r.Name)), `"'`) || !oneOf(r.text[i-1], `"'.`) {
		return false
	}
	if n != nil && n.keyword() == "__all__" {
		return r.Owner == "" && r.bare
	}
	if !mocking().MatchString(r.code[lineStart(r.code, open):open]) {
		return false
	}
	if r.text[i-1] == '.' {
		holder := wordBefore(r.text, i-1)
		// A function is patched where it is used, which is in any module but a standard one.
		return holder == r.Owner || r.Owner == "" && (holder == moduleName(r.Path) || !among(holder, pythonModules+" builtins path") && holder == strings.ToLower(holder))
	}
	target := r.items(r.inside(open))
	return r.Owner != "" || len(target) > 1 && slices.Contains(r.modules, wordBefore(r.code, target[0].end))
}

// statementAt returns the innermost statement that holds i, or nil.
func (s *source) statementAt(i int) (found *node) {
	for nodes := s.top; ; nodes = found.children {
		k := sort.Search(len(nodes), func(k int) bool { return nodes[k].end > i })
		if k == len(nodes) || nodes[k].start > i {
			return found
		}
		found = nodes[k]
	}
}

// enclosingBracket returns the offset of the innermost bracket that is open at i within its statement, or -1.
func (s *source) enclosingBracket(i int) int {
	n := s.statementAt(i)
	for i--; n != nil && i >= n.head; i-- {
		if partner := s.pair(i); partner > i {
			return i
		} else if partner >= 0 {
			i = partner
		}
	}
	return -1
}
