package search

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
)

// maxPattern is the length of the longest pattern, in bytes.
const maxPattern = 8 << 10

// Pattern is what Grep looks for in each line.
type Pattern struct {
	expr    string
	program *syntax.Prog
	// needles are texts of which every match holds one, if there are such.
	needles []needle
	// matchers holds the expression for each way that a line can be cut.
	matchers [(cutStart | cutEnd) + 1]func() (*regexp.Regexp, error)
}

// cut says at which ends a piece of text falls short of its line.
type cut int

const (
	cutStart cut = 1 << iota
	cutEnd
)

// Compile reads text as a regular expression, or else as a literal.
func Compile(text string) (*Pattern, error) {
	if len(text) > maxPattern {
		return nil, fmt.Errorf("the pattern is longer than %d bytes; search for a part of it", maxPattern)
	}
	if pattern, err := compile(text); err == nil {
		return pattern, nil
	}
	return compile(regexp.QuoteMeta(text))
}

// Loosely returns a pattern for what may have been meant by text: the same in
// any case, as a literal, or with grep's "\|" between alternatives.
func Loosely(text string) (*Pattern, error) {
	var readings []string
	for _, reading := range []string{text, regexp.QuoteMeta(text), strings.ReplaceAll(text, `\|`, "|")} {
		if pattern, err := compile("(?i)" + reading); err == nil {
			readings = append(readings, "(?:"+pattern.expr+")")
		}
	}
	return compile(strings.Join(readings, "|"))
}

func compile(expr string) (*Pattern, error) {
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	p := &Pattern{expr: tree.String(), program: program, needles: needlesOf(tree)}
	if likelihood(p.needles) > maxLikelihood {
		p.needles = nil
	}
	for cuts := range cut(len(p.matchers)) {
		p.matchers[cuts] = sync.OnceValues(func() (*regexp.Regexp, error) {
			// With a character required at each cut, ^, $ and \b cannot
			// mistake it for an end of the line.
			expr := p.expr
			if cuts&cutStart != 0 {
				expr = "(?s:.)(?:" + expr + ")"
			}
			if cuts&cutEnd != 0 {
				expr = "(?:" + expr + ")(?s:.)"
			}
			return regexp.Compile(expr)
		})
	}
	return p, nil
}
