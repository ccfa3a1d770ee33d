package code

import (
	"slices"
	"sort"
	"strings"
)

// Kind is the sort of thing that a definition defines.
type Kind int

const (
	// Function is a function, a method, or a variable that is assigned a function.
	Function Kind = iota
	// Type is a class, struct, interface, enum, impl or trait.
	Type
	// Value is a constant or a variable of a file or of a class.
	Value
)

// Definition is a named part of a source file.
type Definition struct {
	// Owner is the class, receiver or impl type of a member, else "".
	Name, Owner string
	Kind        Kind
	// First and Last are lines, counted from 1. They include decorators and the comment directly above.
	First, Last int
	// Text is exactly those lines, with their line endings.
	Text string
}

// Definitions lists the definitions of a file in order, each class before its
// members. What is nested in a function is left out, unless that function wraps
// a JavaScript file. The code may be broken.
func Definitions(path, text string) []Definition {
	lang := languageOf(path)
	if lang == nil {
		return nil
	}
	starts := []int{0}
	for i := nextLine(text, 0); i < len(text); i = nextLine(text, i) {
		starts = append(starts, i)
	}
	starts = append(starts, len(text))
	var list []Definition
	for _, n := range parse(lang, text).all {
		if n.role == definition {
			first, last := sort.SearchInts(starts, n.start+1), sort.SearchInts(starts, n.end)
			list = append(list, Definition{n.name, n.owner, n.kind, first, last, text[starts[first-1]:starts[last]]})
		}
	}
	return list
}

// locate returns the node that d describes, or the nearest of its name if the file has changed since.
func (s *source) locate(d Definition) *node {
	var best *node
	least := 0
	for _, n := range s.all {
		if n.role != definition || n.name != d.Name || n.owner != d.Owner {
			continue
		}
		distance := strings.Count(s.text[:n.start], "\n") + 1 - d.First
		distance = max(distance, -distance)
		if !strings.Contains(toLF(d.Text), n.text()) {
			distance += len(s.text)
		}
		if best == nil || distance < least {
			best, least = n, distance
		}
	}
	return best
}

// Outline returns the comment, signature and docstring of d without its body.
// For a class it returns the header and the signatures of the members.
func Outline(path string, d Definition) string {
	if lang := languageOf(path); lang != nil {
		for _, n := range parse(lang, d.Text).all {
			if n.role == definition {
				return n.indent() + n.outline(n.start) + "\n"
			}
		}
	}
	return d.Text
}

// SplitDocumentation returns the comment above a function and its docstring, and the function without them.
func SplitDocumentation(path string, d Definition) (documentation, bare string) {
	if lang := languageOf(path); lang != nil && d.Kind == Function {
		for _, n := range parse(lang, d.Text).all {
			if n.role != definition {
				continue
			}
			s, doc := n.src, n.docstring()
			documentation = strings.TrimSpace(s.textOf(span{n.start, n.head}) + s.textOf(doc))
			if doc.start == doc.end || doc.end >= n.end {
				return documentation, n.indent() + s.textOf(span{n.head, n.end}) + "\n"
			}
			return documentation, n.indent() + s.textOf(span{n.head, backSpace(s.text, doc.start)}) + s.textOf(span{doc.end, n.end}) + "\n"
		}
	}
	return "", d.Text
}

// IsStub reports whether d is a function that has yet to be written, or a class that has only such methods.
func IsStub(path string, d Definition) bool {
	if d.Kind == Type {
		members := slices.DeleteFunc(Definitions(path, d.Text), func(member Definition) bool { return member.Kind != Function })
		return len(members) > 0 && !slices.ContainsFunc(members, func(member Definition) bool { return !IsStub(path, member) })
	}
	_, d.Text = SplitDocumentation(path, d)
	body, hasHeader := strings.CutPrefix(strings.TrimSpace(d.Text), strings.TrimSpace(Outline(path, d)))
	body = strings.ToLower(strings.Trim(body, "{}; \t\r\n"))
	saysSo := !strings.Contains(body, "\n") && (strings.Contains(body, "implemented") || strings.Contains(body, "todo"))
	return d.Kind == Function && hasHeader && (body == "" || body == "pass" || body == "..." || saysSo)
}

func (n *node) outline(start int) string {
	s := n.src
	if n.open < 0 || !n.class && !n.is(Function) {
		if arrow := strings.Index(s.code[n.decl:n.stop], "=>"); arrow >= 0 && n.is(Function) {
			return s.textOf(span{start, n.decl + arrow + len("=>")})
		}
		return s.textOf(span{start, n.end})
	}
	text := s.textOf(span{start, n.docstring().end})
	if !n.class {
		if s.lang != python {
			text = s.textOf(span{start, backSpace(s.text, n.open)})
		}
		return text
	}
	for _, member := range n.children {
		if member.role == definition {
			text += "\n" + member.indent() + member.outline(member.head)
		}
	}
	if s.lang != python {
		text += "\n" + n.indent() + "}"
	}
	return text
}
