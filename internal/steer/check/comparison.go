package check

import (
	"fmt"
	"strings"
)

var (
	pytestComparison = pattern(`(?m)^> +assert (.+) == (.+)\nE +(?:AssertionError: )?assert (.+) == (.+)$`)
	nodeComparison   = pattern(`(?s)\n +at [^\n]*?([\w./-]+\.[cm]?[jt]s:\d+).*?\n +actual: (.*?),\n +expected: (.*?),\n +operator: '(?:==|(?:strict|deep|deepStrict)Equal)'`)
	call             = pattern(`\w\(`)
)

// comparison says in plain words which value was wrong in the first failures, if they
// are failed comparisons. A small model often takes a runner's diff the wrong way round.
func comparison(output string) string {
	const most = 2
	var sentences []string
	for _, match := range pytestComparison().FindAllStringSubmatch(output, most) {
		left, right, got, want := match[1], match[2], match[3], match[4]
		if isCall(right) && !isCall(left) {
			left, right, got, want = right, left, want, got
		}
		if isCall(left) && !isCall(right) && !strings.Contains(got+want, "...") { // pytest shortens long values, and only its diff tells them apart
			sentences = append(sentences, fmt.Sprintf("%s gives %s, but should give %s", left, got, want))
		}
	}
	first, _, _ := strings.Cut(output, "\ntest at ")
	if match := nodeComparison().FindStringSubmatch(first); match != nil && match[2] != match[3] { // Node too shortens deep values
		oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
		sentences = append(sentences, fmt.Sprintf("%s: Not equal:\nexpected: %s\nactual: %s", match[1], oneLine(match[3]), oneLine(match[2])))
	}
	return strings.Join(sentences, "\n")
}

func isCall(expression string) bool { return call().MatchString(expression) }
