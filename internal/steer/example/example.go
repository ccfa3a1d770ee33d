// Package example tries the example that a bug report gives, such as
// "slug('a b') gives 'a b'". Where no test fails, that tells a fix from a guess.
package example

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"miniagentic/internal/code"
	"miniagentic/internal/steer/locate"
)

// Bounds on what is taken from a report.
const (
	maxCalls  = 3
	maxReport = 2000 // bytes
)

func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

const quoted = `"[^"\n]*"|'[^'\n]*'`

var (
	wanted = pattern(`(?i)\b(?:instead of|rather than|expect(?:ed)?|(?:should|supposed to) (?:be|return|give|print|yield)) ` + "`?" +
		`(` + quoted + `|-?\d+(?:\.\d+)?|\[[^\]\n]*\]|true|false)` + "`?" + `(?:[.,;:!?](?:\s|$)| but\b|$)`)
	wantsError = pattern(`(?i)\b(should|must|supposed to|ought to|expect\w*|instead of|rather than) (\w+ ){0,2}(rais|throw|reject|refus|fail|\w*error)`)
	quotedText = pattern("(?:^|[\\s(`])(" + quoted + ")")
	// miscalled matches the errors of a call that was copied or guessed wrongly.
	miscalled = pattern(`^error: (?:NameError|ReferenceError|SyntaxError|TypeError.*(?:positional argument|is not a (?:function|constructor)))`)
)

// Example is some calls from a report, and what is known of their right results.
type Example struct {
	// Calls are in the language of File, which defines what they call.
	Calls []string
	File  *locate.File

	report string
	// want is a result that the report asks for, if it gives one.
	want string
	// guessed is true if the report gave no call, and its first quoted text was taken for the argument.
	guessed bool
}

// In returns the example in a report about the suspects, or nil if there is none that can be run.
func In(report string, suspects []locate.Suspect) *Example {
	if len(suspects) == 0 || len(report) > maxReport || scripts[code.Language(suspects[0].File.Path)] == nil {
		return nil
	}
	main := suspects[0]
	e := &Example{File: main.File, report: report}
	if match := wanted().FindStringSubmatch(report); match != nil {
		e.want = match[1]
	}
	// A report may be pasted from anywhere, so only the project's own functions are called.
	isForeign := func(name string) bool {
		return !slices.ContainsFunc(suspects, func(s locate.Suspect) bool { return s.Name == name })
	}
	for line := range strings.Lines(report) {
		for _, call := range code.Calls(main.File.Path, strings.TrimSpace(line)) {
			if !slices.ContainsFunc(call.Called, isForeign) {
				e.Calls = append(e.Calls, call.Text)
			}
		}
	}
	if match := quotedText().FindStringSubmatch(report); len(e.Calls) == 0 && match != nil && main.Kind == code.Function && main.Owner == "" {
		argument := match[1]
		if argument[0] == '\'' && !strings.Contains(argument, `"`) { // Go has no such strings
			argument = strings.ReplaceAll(argument, "'", `"`)
		}
		e.Calls, e.guessed = []string{main.Name + "(" + argument + ")"}, true
	}
	if e.Calls = e.Calls[:min(len(e.Calls), maxCalls)]; len(e.Calls) == 0 {
		return nil
	}
	return e
}

// Results are what the calls gave, in their order.
type Results []string

// Read returns the results in the output of the example's command, or nil if it did not run to the end.
func (e *Example) Read(output string) (results Results) {
	const limit = 200 // bytes
	for line := range strings.Lines(output) {
		if result, ok := strings.CutPrefix(strings.TrimSpace(line), resultMark); ok {
			results = append(results, strings.ToValidUTF8(result[:min(len(result), limit)], ""))
		}
	}
	if len(results) != len(e.Calls) {
		return nil
	}
	return results
}

// ShowsTheBug reports whether results are such that a fix has to change them.
func (e *Example) ShowsTheBug(results Results) bool {
	if slices.ContainsFunc(results, miscalled().MatchString) || e.want != "" && e.giveWhatIsWanted(results) {
		return false
	}
	return slices.ContainsFunc(results, func(result string) bool {
		isReported := len(bare(result)) > 1 && strings.Contains(bare(e.report), bare(result))
		isOpaque := slices.Contains([]string{"None", "undefined", "<nil>", ""}, result) || strings.HasPrefix(result, "[Function")
		return isError(result) || !isOpaque && (!e.guessed || isReported)
	})
}

// IsMended reports whether a change has turned the results before it into ones that the report allows.
func (e *Example) IsMended(before, now Results) bool {
	if now == nil || slices.Equal(before, now) || e.want != "" && !e.giveWhatIsWanted(now) {
		return false
	}
	for i, result := range now {
		if result != before[i] && isError(result) {
			return wantsError().MatchString(e.report)
		}
	}
	return true
}

// Describe says what each call gave.
func (e *Example) Describe(results Results) string {
	lines := make([]string, len(results))
	for i, result := range results {
		lines[i] = e.Calls[i] + " gives " + result
	}
	return strings.Join(lines, "\n")
}

func (e *Example) giveWhatIsWanted(results Results) bool {
	return slices.ContainsFunc(results, func(result string) bool {
		if isError(result) {
			return false
		}
		// A plain value is compared whole, but one that is wrapped may show it in any way.
		return bare(result) == bare(e.want) || bare(result) == bare(e.want)+".0" || strings.ContainsAny(result, "({<") && strings.Contains(bare(result), bare(e.want))
	})
}

func isError(result string) bool { return strings.HasPrefix(result, "error: ") }

// bare leaves out what differs between the ways to write one value.
func bare(text string) string {
	return strings.NewReplacer(`"`, "", `'`, "", "[ ", "[", " ]", "]", ", ", " ", ",", " ", "True", "true", "False", "false").Replace(text)
}
