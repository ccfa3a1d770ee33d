package code

import "strings"

const codeWords = `(?:code|implementation|logic|methods?|functions?|class|body|fields|cases|members|file|imports|lines)`

// omission matches the words of a comment that stands in for code.
var omission = pattern(`^(?:\.\.\.|…)(?:$|.*\b(?:rest|remain\w*|existing|previous|original|other|same|more|unchanged|omitted|before|above)\b)|` +
	`^(?:keep |all )?(?:the )?(?:rest of (?:the |your )?(?:\w+ )?` + codeWords + `\b|rest (?:is |stays |remains? )?(?:unchanged|the same))|` +
	`^(?:keep |all )?(?:the |your )?(?:existing|remaining|previous|original|other) (?:\w+ )?` + codeWords +
	`(?:[ .…)]*$|.*\b(?:here|unchanged|same|as before|as is|omitted)\b)|` +
	`^(?:\w+ )?(?:unchanged|same as (?:before|above)|as before)[ .…)]*$|omitted for brevity|^(?:your )?(?:code|implementation) (?:goes )?here`)

func isOmission(comment string) bool {
	return omission().MatchString(strings.ToLower(strings.Trim(comment, "#/*([] \t\n")))
}

// elides reports whether n leaves out code, in a way that old, which may be nil, did not.
func (n *node) elides(old *node) bool {
	s, before := n.src, ""
	if old != nil {
		before = old.text()
		if n.is(Function) && n.isEmpty() && !old.isEmpty() {
			return true
		}
	}
	for _, c := range s.commentsIn(span{n.decl, n.end}) {
		if text := s.textOf(c); isOmission(text) && !strings.Contains(before, text) {
			return true
		}
	}
	return n.hasEllipsis() && (old == nil && n.variant != "stub" && !n.class || old != nil && !old.hasEllipsis())
}

// ellipsis matches dots that stand for statements or items, unlike a spread or a slice.
var ellipsis = pattern(`(?m)(?:^|[{:]|= ?\[?)[ \t]*(?:\.\.\.|…)(?:[ \t]*(?:[,;]?[ \t]*$|\})|\]$| \(?\pL+ \pL+)`)

func (n *node) hasEllipsis() bool {
	part := n.body()
	if n.open < 0 || n.is(Value) {
		part = span{n.decl, n.stop}
	}
	return ellipsis().MatchString(toLF(n.src.codeOf(part)) + "\n")
}

// isEmpty reports whether a function has no more than a signature and a docstring.
func (n *node) isEmpty() bool {
	if n.open < 0 {
		return !strings.ContainsAny(n.skeleton(), "=#") && n.src.lang != shell
	}
	rest := squeeze(n.src.codeOf(span{n.docstring().end, n.body().end}))
	return rest == "" || among(rest, "pass ... todo!() unimplemented!()")
}

// isCutOff reports whether the text ends in the middle of something.
func (s *source) isCutOff() bool {
	if s.broken || len(s.top) == 0 {
		return s.broken
	}
	n := s.top[len(s.top)-1]
	code := s.code[n.head:n.stop]
	last := code[len(code)-1]
	switch {
	case strings.HasSuffix(code, "...") || s.lang == shell || n.role != definition || n.isGrouped():
		return false
	case last == ':' && s.lang == python:
		return !n.elides(nil)
	case s.lang == python && n.kind != Value && n.open < 0:
		return true
	case last == ',':
		return s.lang == python && n.is(Function) && !strings.Contains(code[lineStart(code, len(code)):], "return")
	}
	return oneOf(last, `=+-*/%&|\`) && s.lang != clang || strings.HasSuffix(code, "=>") ||
		among(wordBefore(code, len(code)), "and or not in if else for while")
}
