package locate

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"miniagentic/internal/code"
	"miniagentic/internal/edit"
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
	var scripts, helpers []Test
	for _, frame := range frames {
		switch test := testAround(frame.File, frame.Line); {
		case test.Name == "":
			scripts = append(scripts, test)
		case test.isAmong(failure.Failing), len(failure.Failing) == 0 && strings.HasPrefix(strings.ToLower(test.Name), "test"):
			add(test)
		default:
			helpers = append(helpers, test)
		}
	}
	for _, script := range scripts {
		if !slices.ContainsFunc(tests, func(test Test) bool {
			return test.Name != "" && strings.Contains(script.File.Line(script.Line), test.Name)
		}) {
			add(script)
		}
	}
	for _, file := range x.loaded() {
		if !x.isTest(file.Path) {
			continue
		}
		for _, test := range testsIn(file) {
			if test.isAmong(failure.Failing) && !slices.ContainsFunc(tests, func(found Test) bool { return found.Name == test.Name }) {
				add(test)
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

var titledTest = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\s*)(?:await )?(?:\w+\.)?(?:test|it)\(\s*['"\x60](.+?)['"\x60]\s*,`)
})

// testsIn lists a file's tests: the functions that are named so, and JavaScript's calls of test and it.
func testsIn(file *File) (tests []Test) {
	for _, d := range file.Definitions {
		if d.Kind == code.Function && strings.HasPrefix(strings.ToLower(d.Name), "test") {
			tests = append(tests, Test{File: file, Name: d.Name, Text: d.Text, First: d.First})
		}
	}
	if !sameLanguage(file.Path, ".js") {
		return tests
	}
	lines := slices.Collect(strings.Lines(file.Text))
	for i, line := range lines {
		if match := titledTest().FindStringSubmatch(line); match != nil {
			end := slices.IndexFunc(lines[i:], func(line string) bool { return strings.HasPrefix(line, match[1]+"}") })
			tests = append(tests, Test{File: file, Name: match[2], Text: strings.Join(lines[i:i+max(end, 0)+1], ""), First: i + 1})
		}
	}
	return tests
}

// isAmong reports whether a runner's list of failing tests has this one.
func (t Test) isAmong(failing []string) bool {
	return slices.ContainsFunc(failing, func(entry string) bool {
		return strings.Contains(entry, t.Name) && (strings.HasSuffix(entry, " "+t.Name) || entry == t.Name || slices.Contains(intent.Identifiers(entry), t.Name))
	})
}

// testAround returns the function that holds a line, or else the line's neighbourhood.
func testAround(file *File, line int) Test {
	around := testsIn(file)
	for _, d := range file.Definitions {
		if d.Kind == code.Function {
			around = append(around, Test{File: file, Name: d.Name, Text: d.Text, First: d.First})
		}
	}
	for _, test := range slices.Backward(around) {
		if test.First <= line && line < test.First+edit.CountLines(test.Text) {
			test.Line = line
			return test
		}
	}
	const reach = 4
	lines := slices.Collect(strings.Lines(file.Text))
	first, last := min(max(line-1-reach, 0), len(lines)), min(line+reach, len(lines))
	return Test{File: file, Line: line, Text: strings.Join(lines[first:last], ""), First: first + 1}
}

// ran returns the test as far as it got.
func (t Test) ran() string {
	const runsOn = 2 // lines, for a statement that spans several
	if t.Line == 0 || t.Name == "" {
		return t.Text
	}
	lines := slices.Collect(strings.Lines(t.Text))
	return strings.Join(lines[:min(len(lines), t.Line-t.First+1+runsOn)], "")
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
