package check

import (
	"slices"
	"strings"
)

var (
	// noise matches the lines of test runners that say nothing of what is wrong.
	noise = pattern(`^[\s=_~^+-]*$|^--- FAIL|^✖ .*ms\)$|^[.FEsx]+(?:\s+\[ *\d+%\])?$|^={3,}|^(?:FAIL|ok|PASS|\?)(?:\s|$)|^exit status|^Ran \d+ test|^FAILED \(|^Traceback|` +
		`^\s*at .*(?:node:|node_modules|<anonymous>\)$)|^\s*node:|\(node:|^E\s*$|^\s*(?:---|error: \|-)$|^Node\.js v|^\s*throw |^\s*(?:generatedMessage|code|diff|operator|duration_ms|failureType|location|stack|name):|` +
		`^\s*(?:ok \d|✓|✔|ℹ|# (?:Subtest|tests|suites|pass|fail|cancelled|skipped|todo|duration)|1\.\.\d|TAP version|\.\.\.$)|^> \S|^npm |` +
		`^\s*(?:Error Trace|Test):|^goroutine |^created by |^(?:testing|runtime)\.|^panic\(|^\s+/\S+\.go:\d+|Use -v to get|\.\.\. ok$|` +
		`^\s*(?:actual: false,|expected: true,|\})$|^\s*at Object\.<anonymous>|^# \S+ \[`)
	// pytestVerdict matches the lines in which pytest gives the failing statement and its error.
	pytestVerdict = pattern(`^(?:E|>) {3}`)
	nextFailure   = pattern(`^(?:FAIL|ERROR): |^--- FAIL|^not ok|^✖ |^_{3,} \S|^\s+\S+_test\.go:\d+: `)
)

// Excerpt returns the part of a failure that a model should read, in about limit bytes.
func (o Outcome) Excerpt(limit int) string {
	const maxLine = 240
	if o.TimedOut {
		return "It did not finish in time. Unless it is only slow, there is an endless loop."
	}
	output := o.Output
	// Node lists the tests, and then says why each failed. Of a whole file it says only that it did.
	if list, details, ok := strings.Cut(output, "✖ failing tests:\n\ntest at "); ok && strings.Contains(details, "'test failed'") {
		output = list
	} else if ok {
		_, output, _ = strings.Cut(details, "\n")
	}
	if text := comparison(output); text != "" && len(text) <= limit {
		return text
	}
	lines := strings.Split(besideThePoint().ReplaceAllString(output, ""), "\n")
	fromPytest := slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "E   ") })
	var kept []string
	size := 0
	for _, line := range lines {
		if nextFailure().MatchString(line) && size > limit/3 {
			break
		}
		if fromPytest && !pytestVerdict().MatchString(line) || noise().MatchString(line) {
			continue
		}
		if line = strings.Join(strings.Fields(line), " "); len(line) > maxLine {
			line = strings.ToValidUTF8(line[:maxLine], "") + "…"
		}
		// A runaway recursion repeats the same few lines.
		if len(line) < 20 || !slices.Contains(kept[max(0, len(kept)-4):], line) {
			kept, size = append(kept, line), size+len(line)+1
		}
	}
	// Some runners start with the error, and others end with it.
	for size > limit && len(kept) > 2 {
		middle := len(kept) / 2
		size -= len(kept[middle]) + 1
		kept = slices.Delete(kept, middle, middle+1)
	}
	return strings.Join(kept, "\n")
}
