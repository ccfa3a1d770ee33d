package code

import "strings"

var (
	callStart = pattern(`(?:new )?(?:NAME\.)*NAME\(`)
	member    = pattern(`^\.NAME`)
	called    = pattern(`(NAME)\(`)
)

// Call is an expression such as parse("1.2").major.
type Call struct {
	Text string
	// Called are the names of all that it calls, its arguments' calls included.
	Called []string
}

// Calls finds the calls with arguments that a line of prose quotes, in the language of path.
func Calls(path, line string) (calls []Call) {
	lang := languageOf(path)
	for at := callStart().FindStringIndex(line); at != nil && lang != nil; at = callStart().FindStringIndex(line) {
		s, end := scan(lang, line[at[0]:]), at[1]-at[0]-1
		for oneOf(byteAt(s.code, end), "([") && s.pair(end) > end {
			end = s.step(end)
			for name := member().FindString(s.code[end:]); name != ""; name = member().FindString(s.code[end:]) {
				end += len(name)
			}
		}
		if strings.Contains(strings.ReplaceAll(s.code[:end], "()", ""), "(") {
			call := Call{Text: s.text[:end]}
			for _, match := range called().FindAllStringSubmatch(s.code[:end], -1) {
				call.Called = append(call.Called, match[1])
			}
			calls = append(calls, call)
		}
		line = s.text[end:]
	}
	return calls
}
