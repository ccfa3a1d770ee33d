package locate

import (
	"context"
	"slices"
	"strings"

	"miniagentic/internal/code"
	"miniagentic/internal/steer/check"
	"miniagentic/internal/steer/intent"
)

const maxTests = 5

// Test is a test that fails.
type Test struct {
	File *File
	// Name is empty where the test is no function, as in a script.
	Name string
	// Line is where it failed, or 0.
	Line int
	// Text is the test's source, and First the number of its first line.
	Text  string
	First int
}

// IsTestOf reports whether a test file is named after a source file.
func IsTestOf(test, source string) bool {
	return sameLanguage(test, source) && strings.Contains(stem(test), strings.Trim(stem(source), "_"))
}

// failingTests finds the tests that a failure passes through or names. Failing
// that, it takes the test files that the request names.
func (x *Index) failingTests(ctx context.Context, failure check.Outcome, frames []Test, named []*File) (tests []Test) {
	add := func(test Test) {
		if len(tests) < maxTests && !slices.ContainsFunc(tests, func(t Test) bool { return t.File == test.File && t.First == test.First }) {
			tests = append(tests, test)
		}
	}
	var names []string
	for _, failing := range failure.Failing[:min(len(failure.Failing), maxTests)] {
		for _, word := range intent.Identifiers(failing) {
			if strings.HasPrefix(strings.ToLower(word), "test") && len(word) > len("tests") {
				names = append(names, word)
			}
		}
	}
	x.loadDefining(ctx, names)
	frames = slices.DeleteFunc(slices.Clone(frames), func(frame Test) bool { return !x.isTest(frame.File.Path) })
	var helpers []Test
	for _, frame := range frames {
		if test := testAround(frame.File, frame.Line); test.Name == "" || slices.Contains(names, test.Name) {
			add(test)
		} else {
			helpers = append(helpers, test)
		}
	}
	for _, file := range x.loaded() {
		for _, d := range file.Definitions {
			isFound := slices.ContainsFunc(tests, func(test Test) bool { return test.Name == d.Name })
			if d.Kind == code.Function && x.isTest(file.Path) && slices.Contains(names, d.Name) && !isFound {
				add(Test{File: file, Name: d.Name, Text: d.Text, First: d.First})
			}
		}
	}
	if len(tests) == 0 {
		for _, helper := range helpers {
			add(helper)
		}
	}
	if len(tests) == 0 {
		for _, file := range named {
			add(Test{File: file, Text: file.Text, First: 1})
		}
	}
	return tests
}

// testAround returns the function that holds a line, or else the line's neighbourhood.
func testAround(file *File, line int) Test {
	for _, d := range slices.Backward(file.Definitions) {
		if d.Kind == code.Function && d.First <= line && line <= d.Last {
			return Test{File: file, Name: d.Name, Line: line, Text: d.Text, First: d.First}
		}
	}
	const reach = 4
	lines := slices.Collect(strings.Lines(file.Text))
	first, last := min(max(line-1-reach, 0), len(lines)), min(line+reach, len(lines))
	return Test{File: file, Line: line, Text: strings.Join(lines[first:last], ""), First: first + 1}
}

// Excerpt returns about limit bytes of the test, around the line that failed.
func (t Test) Excerpt(limit int) string {
	lines := strings.Split(strings.TrimRight(t.Text, "\r\n"), "\n")
	first := min(max(t.Line-t.First, 0), len(lines)-1)
	last, size := first, len(lines[first])
	for grew := true; grew; {
		grew = false
		if first > 0 && size+len(lines[first-1]) < limit {
			first, size, grew = first-1, size+len(lines[first-1]), true
		}
		if last+1 < len(lines) && size+len(lines[last+1]) < limit {
			last, size, grew = last+1, size+len(lines[last+1]), true
		}
	}
	text := strings.Join(lines[first:last+1], "\n")
	return strings.ToValidUTF8(text[:min(len(text), 2*limit)], "")
}
