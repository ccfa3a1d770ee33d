package code

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Merged is a file after a snippet has been put into it.
type Merged struct {
	Text string
	// Replaced names the definitions whose text changed, and Added the new ones. Members are named Owner.Name.
	Replaced, Added []string
}

var (
	errLanguage     = errors.New("this kind of file cannot be changed by definition")
	errNoDefinition = errors.New("the code has no definition: write the whole function, from its first line")
	errCutOff       = errors.New("the code is cut off, or a bracket or quote is not closed: write the whole function")
)

// merger holds the state of one call of Merge.
type merger struct {
	path          string
	isTest        bool
	file, snippet *source
	// near is the definition that the model was shown, or nil.
	near *node

	pieces []*piece
	// classes are those that are merged member by member.
	classes []piece
	changes []change
	result  Merged
}

// Merge puts the definitions of snippet into text by name: known ones are
// replaced, new ones are added, and imports and export lists are united. What
// the snippet leaves out stays, and its examples are dropped. Near, which may be
// zero, is the definition that the model was shown. Errors are worded for the model.
func Merge(path, text, snippet string, near Definition) (Merged, error) {
	lang := languageOf(path)
	if lang == nil {
		return Merged{}, errLanguage
	}
	snippet = toLF(snippet)
	if isLinesOf(text, near, snippet) {
		return Merged{Text: text}, nil
	}
	m := merger{path: path, isTest: IsTest(path), file: parse(lang, text), snippet: parse(lang, snippet)}
	m.near = m.file.locate(near)
	m.encloseSnippet()
	if m.snippet.isCutOff() {
		return Merged{}, errCutOff
	}
	m.collect(m.snippet.top, nil)
	m.match()
	m.dropExamples()
	if err := m.dropElided(); err != nil {
		return Merged{}, err
	}
	if len(m.pieces)+len(m.classes) == 0 && !slices.ContainsFunc(m.snippet.top, func(n *node) bool { return n.exportList() >= 0 }) {
		return Merged{}, errNoDefinition
	}
	for _, class := range m.classes {
		m.mergeHeader(class.old, class.node)
	}
	for _, p := range m.pieces {
		m.trimComment(p.node)
		if p.old != nil {
			m.replace(p.old, p.old.span, rewrite(p.old, p.node))
		}
	}
	m.addNew()
	m.result.Text = m.mergeImports(m.mergeExports(apply(text, m.changes)))
	if lang == golang && m.result.Text != text {
		m.formatGo()
	}
	return m.result, nil
}

// isLinesOf reports whether snippet merely repeats d. Such lines may not parse alone, as when two definitions share one.
func isLinesOf(text string, d Definition, snippet string) bool {
	return d.Text != "" && strings.Trim(snippet, "\n") == strings.Trim(toLF(d.Text), "\n") && strings.Contains(text, d.Text)
}

// encloseSnippet gives its surroundings back to a line of a Go group or a field
// of a JavaScript class, which is no definition without them.
func (m *merger) encloseSnippet() {
	near, s := m.near, m.snippet
	if near == nil || near.parent == nil || len(s.top) == 0 || s.top[0].role != other {
		return
	}
	text := "class " + near.owner + " {\n" + s.text + "\n}"
	if near.isGrouped() {
		text = near.keyword() + " (\n" + s.text + "\n)"
	} else if !s.lang.isScript() || !near.is(Value) {
		return
	}
	if enclosed := parse(s.lang, text); enclosed.top[0].hasMember(near) {
		m.snippet = enclosed
	}
}

// replace puts text in place of a part of old, unless that changes nothing.
func (m *merger) replace(old *node, part span, text string) {
	if text == m.file.textOf(part) {
		return
	}
	m.changes = append(m.changes, change{part, text})
	m.result.Replaced = appendNew(m.result.Replaced, old.fullName())
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// mergeHeader takes over the header and the decorators of a class only where they add something, as models abridge them.
func (m *merger) mergeHeader(old, n *node) {
	if n.name != old.name || n.variant != old.variant || n.open < 0 {
		return
	}
	for _, d := range n.decorators {
		text := n.src.textOf(d)
		i := slices.IndexFunc(old.decorators, func(e span) bool { return old.src.decoratorName(e) == n.src.decoratorName(d) })
		if i < 0 {
			m.replace(old, span{old.decl, old.decl}, text+"\n"+old.indent())
		} else if addsWords(n.src, d, old.src, old.decorators[i]) {
			m.replace(old, old.decorators[i], text)
		}
	}
	_, from := n.modifiers()
	_, to := old.modifiers()
	header, oldHeader := span{from, backSpace(n.src.code, n.open)}, span{to, backSpace(old.src.code, old.open)}
	if n.keyword() != "module" && header.start < header.end && oldHeader.start < oldHeader.end && addsWords(n.src, header, old.src, oldHeader) {
		m.replace(old, oldHeader, n.src.textOf(header))
	}
}

// addsWords reports whether a part of s has a word that a part of old lacks.
func addsWords(s *source, part span, old *source, oldPart span) bool {
	for _, word := range s.lang.words(s.codeOf(part)) {
		if word != "object" && len(slices.Collect(old.occurrences(oldPart, word))) == 0 {
			return true
		}
	}
	return false
}

// trimComment takes off the comment above n what only speaks of the snippet: the file's name, or code that is left out.
func (m *merger) trimComment(n *node) {
	s := n.src
	for _, c := range s.commentsIn(span{n.start, n.head}) {
		text := s.textOf(c)
		namesFile := strings.HasSuffix(text, path.Base(m.path)) && len(strings.Fields(text)) <= 3
		if (namesFile || isOmission(text)) && !strings.Contains(m.file.text, text) {
			n.start = skipSpace(s.text, c.end)
		}
	}
}

// dropExamples drops the new tests, demonstrations and variables that only show the code at work.
func (m *merger) dropExamples() {
	hasCode := len(m.classes) > 0 || slices.ContainsFunc(m.pieces, func(p *piece) bool { return p.kind != Value })
	doubtful := map[*piece]bool{}
	for _, p := range m.pieces {
		if p.old == nil {
			isTest := testName().MatchString(p.name) && !p.is(Value) || strings.Contains(p.src.code[p.head:p.decl], "[test]")
			doubtful[p] = isTest && !m.isTest || p.name == "main" && len(m.pieces) > 1 && !isBlank(m.file.text) || p.is(Value) && p.into == nil && hasCode
		}
	}
	for _, p := range m.pieces {
		if p.old == nil && p.variant == "exports" {
			doubtful[p] = m.file.exports() != nil || !strings.Contains(m.file.code, "exports.")
		}
	}
	for again := true; again; {
		again = false
		for _, p := range m.pieces {
			if doubtful[p] && p.variant != "exports" && slices.ContainsFunc(m.pieces, func(user *piece) bool { return !doubtful[user] && user.usesAny(p.node) }) {
				doubtful[p], again = false, true
			}
		}
	}
	m.pieces = slices.DeleteFunc(m.pieces, func(p *piece) bool { return doubtful[p] })
}

var testName = pattern(`^(?:test_|Test(?:[A-Z_]|$)|test$)`)

// usesAny reports whether n uses the definition d or, if d is a group, one in it.
func (n *node) usesAny(d *node) bool {
	return n.uses(d.name) || !d.class && slices.ContainsFunc(d.children, n.usesAny)
}

// dropElided skips the pieces that leave out code. It is an error if that is the one asked for, or if no change remains.
func (m *merger) dropElided() error {
	var elided *piece
	m.pieces = slices.DeleteFunc(m.pieces, func(p *piece) bool {
		skip := p.elides(p.old)
		if skip && (elided == nil || p.old != nil && p.old == m.near) {
			elided = p
		}
		return skip
	})
	if elided == nil {
		return nil
	}
	changes := slices.ContainsFunc(m.pieces, func(p *piece) bool { return p.old == nil || squeeze(p.text()) != squeeze(p.old.text()) })
	// A body that is nothing but dots only marks the place of what is added beside it.
	if changes && (elided.old == nil || elided.old != m.near || elided.isEmpty() && m.addsFunction()) {
		return nil
	}
	return fmt.Errorf("part of %s is left out: write every line of it", elided.name)
}

func (m *merger) addsFunction() bool {
	return slices.ContainsFunc(m.pieces, func(p *piece) bool { return p.old == nil && p.is(Function) })
}
