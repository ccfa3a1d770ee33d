package main

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// source is a file of Python, Go or JavaScript.
type source struct{ ext, text string }

// statement is a stretch of a source that starts at the left margin.
type statement struct {
	name       string // what it defines, if anything
	text       string
	start, end int
}

const quoted = `"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`

var (
	pythonProse = regexp.MustCompile(`#.*|(?s:""".*?"""|'''.*?''')|` + quoted)
	otherProse  = regexp.MustCompile("//.*|(?s:/\\*.*?\\*/)|`[^`]*`|" + quoted)
	definition  = regexp.MustCompile(`^(?:@.*\n)*(?:export )?(?:async )?(?:(?:def|class|func|function|type|const|let|var) (?:\(.*?\) )?(\w+)|([\w.]+) = )`)
	importing   = regexp.MustCompile(`^(import|from) `)
	goImports   = regexp.MustCompile(`(?m)^import\s*(\([^)]*\)|".*")\n*`)
	goPath      = regexp.MustCompile(`"(.*?)"`)
	goPackage   = regexp.MustCompile(`(?m)^package \w+\n+`)
	word        = regexp.MustCompile(`\w+`)
)

// bare blanks out comments and strings, keeping every offset.
func (s source) bare() string {
	prose := otherProse
	if s.ext == ".py" {
		prose = pythonProse
	}
	return prose.ReplaceAllStringFunc(s.text, func(match string) string {
		if match[0] == '#' || match[0] == '/' {
			return strings.Repeat(" ", len(match))
		}
		return strings.Repeat("~", len(match))
	})
}

func (s source) statements() []statement {
	var all []statement
	offset, depth, decorated := 0, 0, false
	for line := range strings.Lines(s.bare()) {
		if trimmed := strings.TrimRight(line, " \t\r\n"); trimmed != "" {
			if len(all) == 0 || depth <= 0 && !decorated && !strings.ContainsAny(line[:1], " \t{") {
				all, depth = append(all, statement{start: offset}), 0
			}
			last := &all[len(all)-1]
			last.end = offset + len(trimmed)
			last.text = s.text[last.start:last.end]
			decorated = line[0] == '@'
		}
		for _, pair := range []string{"()", "[]", "{}"} {
			depth += strings.Count(line, pair[:1]) - strings.Count(line, pair[1:])
		}
		offset += len(line)
	}
	for i := range all {
		if match := definition.FindStringSubmatch(all[i].text); match != nil {
			all[i].name = match[1] + match[2]
		}
	}
	return all
}

// excerpt is the whole of a short source, and of a long one the definitions that mentions names.
func (s source) excerpt(mentions string) string {
	var named []string
	words := word.FindAllString(mentions, -1)
	for _, st := range s.statements() {
		if slices.Contains(words, st.name) {
			named = append(named, st.text)
		}
	}
	if len(named) == 0 || strings.Count(s.text, "\n") <= 120 {
		return s.text
	}
	return strings.Join(named, "\n\n")
}

// with returns the text with code's definitions put in by name, and its imports added.
func (s source) with(code string) string {
	original := s
	for _, st := range (source{s.ext, code}).statements() {
		switch {
		case importing.MatchString(st.text):
			if s.ext == ".py" && !strings.Contains(s.text, st.text+"\n") {
				s.text = st.text + "\n" + s.text
			}
		case st.name != "" && !original.isExample(st):
			s.text = s.define(st)
		}
	}
	if s.ext == ".go" && s != original {
		return s.importing(code)
	}
	return s.text
}

// isExample reports whether a statement of a reply only tries out the source's functions.
func (s source) isExample(st statement) bool {
	own := s.statements()
	if slices.ContainsFunc(own, func(o statement) bool { return o.name == st.name }) {
		return st.name == "module.exports"
	}
	return st.name == "main" || strings.HasPrefix(strings.ToLower(st.name), "test") ||
		!strings.Contains(st.text, "\n") && slices.ContainsFunc(own, func(o statement) bool {
			return o.name != "" && strings.Contains(st.text, o.name+"(")
		})
}

func (s source) define(st statement) string {
	own := s.statements()
	if i := slices.IndexFunc(own, func(o statement) bool { return o.name == st.name }); i >= 0 {
		return s.text[:own[i].start] + st.text + s.text[own[i].end:]
	}
	// A Python class may need a new constant or base class as soon as it is defined.
	if i := slices.IndexFunc(own, func(o statement) bool { return strings.HasPrefix(o.text, "class ") }); i >= 0 {
		return s.text[:own[i].start] + st.text + "\n\n" + s.text[own[i].start:]
	}
	return s.text + "\n" + st.text + "\n"
}

// importing gives a Go source the imports that it uses, out of its own, code's and the usual ones.
func (s source) importing(code string) string {
	offered := strings.Join(goImports.FindAllString(s.text+"\n"+code, -1), "") + `"fmt" "math" "sort" "strconv" "strings" "unicode"`
	s.text = goImports.ReplaceAllString(s.text, "")
	bare := s.bare()
	var lines []string
	for _, match := range goPath.FindAllStringSubmatch(offered, -1) {
		if regexp.MustCompile(`\b` + regexp.QuoteMeta(path.Base(match[1])) + `\.`).MatchString(bare) {
			lines = append(lines, "import "+match[0]+"\n")
		}
	}
	slices.Sort(lines)
	return goPackage.ReplaceAllString(s.text, "${0}"+strings.Join(slices.Compact(lines), ""))
}
