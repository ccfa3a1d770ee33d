// Package check finds the command that tests a project, and reads what it prints.
package check

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Outcome is one run of a check.
type Outcome struct {
	Passed, TimedOut bool
	// Output is what it printed, with paths relative to the workspace.
	Output string
	// Failing names the tests that failed, where the runner's format is known.
	Failing []string
	// Broken is true if the code did not compile or load, or crashed the runner.
	// More tests may then fail than are named.
	Broken bool
	// Unloadable narrows that to code that did not compile or load.
	Unloadable bool
	// Unavailable is true if the runner is missing, or found nothing to test.
	Unavailable bool
}

func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var (
	failingTest = pattern(`(?m)^(?:(?:FAILED|ERROR) ([^\s(]\S*)|` + // pytest
		`(?:FAIL|ERROR): (\w+ \(\S+\))|` + // unittest
		`\s*--- FAIL: (\S+)|FAIL\s+(\S+) \[\w+ failed\]|` + // Go
		`\s*not ok \d+ (?:- )?(.+)|\s*✖ (.+?) \([\d.]+ms\)|\s*● (.+)|  \d+\) (.+)|` + // TAP, node, Jest, Mocha
		`test (\S+) \.\.\. FAILED|\[ERROR\] {2,}([\w.]+))`) // Cargo, Maven

	unloadable = pattern(`(?m)\[(?:build|setup) failed\]|^(?:E +)?(?:Syntax|Indentation|Import|ModuleNotFound)Error\b|` +
		`errors? during collection|could not compile|COMPILATION ERROR|Cannot find module|error TS\d+`)

	unavailable = pattern(`No module named '?(?:pytest|unittest)\b|no tests ran|^Ran 0 tests|no test specified|Missing script|` +
		`No rule to make target|go\.mod file not found|does not contain main module|matched no packages`)

	easyToMend = pattern(`\b(?:Name|Reference|UnboundLocal)Error\b|\[build failed\]|(?:Syntax|Indentation)Error|could not compile|COMPILATION ERROR|error TS\d+`)

	missingName = pattern(`undefined: (?:\w+\.)?(\w+)|cannot import name '(\w+)'|has no attribute '(\w+)'|name '(\w+)' is not defined|` +
		`(\w+) is not (?:a function|defined)|has no field or method (\w+)|cannot find function \W(\w+)`)

	missingFromRunner = pattern(`\b(?:t|assert|expect)\.\w+ is not a function`)

	// besideThePoint matches lines with places at which nothing has failed: the start of a test in Node, and a warning in Python.
	besideThePoint = pattern(`(?m)^test at .*|^.*\.py:\d+: \w*Warning: .*(?:\n  .*)?`)
	// place matches `File "a.py", line 3` and `a.go:3`.
	place = pattern(`([\w./@+-]+\.\w+)(?:", line |:)(\d{1,7})`)
)

// The statuses that a shell gives.
const (
	statusTimedOut      = 124
	statusNotExecutable = 126
	statusNotFound      = 127
)

// Read makes an outcome of what a check printed in the folder dir.
func Read(status int, output, dir string) Outcome {
	output = strings.NewReplacer("file://"+dir+"/", "", dir+"/./", "", dir+"/", "").Replace(output)
	o := Outcome{Passed: status == 0, TimedOut: status == statusTimedOut, Output: output}
	if o.Passed {
		return o
	}
	for _, match := range failingTest().FindAllStringSubmatch(output, -1) {
		o.Failing = append(o.Failing, strings.TrimSpace(strings.Join(match[1:], "")))
	}
	o.Failing = slices.Compact(slices.Sorted(slices.Values(o.Failing)))
	o.Unloadable = unloadable().MatchString(output)
	o.Broken = o.TimedOut || o.Unloadable || strings.Contains("\n"+output, "\npanic: ")
	o.Unavailable = status == statusNotFound || status == statusNotExecutable || unavailable().MatchString(output)
	return o
}

// Better reports whether o has mended some of what failed before, and broken nothing.
func (o Outcome) Better(before Outcome) bool {
	if o.Passed || before.Passed {
		return o.Passed && !before.Passed
	}
	if before.Unloadable { // no test could run then
		return !o.Broken
	}
	return !o.Broken && len(o.Failing) > 0 && len(o.Failing) < len(before.Failing) && !o.Worse(before)
}

// Worse reports whether o fails in a way that was not there before.
func (o Outcome) Worse(before Outcome) bool {
	switch {
	case o.Passed, before.Unloadable && !o.Broken:
		return false
	case before.Passed, o.Broken && !before.Broken, len(o.Failing) == 0 && len(before.Failing) > 0:
		return true
	}
	return slices.ContainsFunc(o.Failing, func(test string) bool { return !slices.Contains(before.Failing, test) })
}

// IsEasyToMend reports whether the code did not compile or used an unknown name, which says little against its idea.
func (o Outcome) IsEasyToMend() bool { return easyToMend().MatchString(o.Output) }

// MissingName returns the first name that the failure says is not defined, if any.
func (o Outcome) MissingName() string {
	if match := missingName().FindStringSubmatch(missingFromRunner().ReplaceAllString(o.Output, "")); match != nil {
		return strings.Join(match[1:], "")
	}
	return ""
}

// Place is a line of a file.
type Place struct {
	Path string
	Line int
}

// Places lists the lines that text points to, as a stack trace or a compiler does.
func Places(text string) (places []Place) {
	const most = 200
	for _, match := range place().FindAllStringSubmatch(besideThePoint().ReplaceAllString(text, ""), most) {
		line, _ := strconv.Atoi(match[2]) // seven digits at most
		if p := (Place{strings.TrimPrefix(match[1], "./"), line}); !slices.Contains(places, p) {
			places = append(places, p)
		}
	}
	return places
}
