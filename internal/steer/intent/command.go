package intent

import (
	"cmp"
	"strings"
)

const (
	// checkers are the programs, with their first words, that only test or build.
	checkers = `(?:\S*/)?(?:pytest|tox|mypy|jest|vitest|mocha|tsc|ctest|bats)|\S*python[\d.]* -m (?:pytest|unittest|doctest|mypy)|` +
		`go (?:test|vet|build)|cargo (?:test|check|build|clippy)|node --test|(?:deno|dotnet|swift|mix) test|` +
		`(?:npm|pnpm|yarn|bun) (?:run )?(?:test|check|lint|build|typecheck)[\w:-]*|(?:make|just) (?:tests?|check)|` +
		`(?:\./)?(?:mvnw?|gradlew?)(?: -\S+)* (?:test|check|verify)|` +
		// A script counts only if its name says that it tests.
		`(?:(?:\S*python[\d.]*|node|sh|bash|ruby) (?:-\S+ )*|\./)(?:\S*[/_.-])?(?:tests?|checks?|spec)(?:[/_.-]\S*\w)?`
	launchers = `(?:cd \S+ && )?(?:[A-Z_]+=\S+ )*(?:npx |(?:uv|poetry|pdm|pipenv) run )?`
)

var (
	checkCommand = pattern(`^` + launchers + `(?:` + checkers + `)(?:\s|$)`)
	// bareCommand is one in running text, with the words after it that can only be arguments.
	bareCommand = pattern(`(?:^|[\s(:："'，])(` + launchers + `(?:` + checkers + `))\b((?: (?:-[kmp] \w+|-run \w+|-[\w=-]+|\.{1,2}(?:/[\w./-]*)?|[\w-]+[./:][\w./:-]*\w/?|tests?/))*)`)
	saidToFail  = pattern(`^\s*(?:still |now |should |must |to |does not |doesn't )*(?:pass|fail|succeed|échoue|失败|通过)`)
	// Any other command is a check only if the user says that it is to pass, or to
	// check with it. That it fails is no reason to run it: so may a deployment.
	saidToPass  = pattern(`^\s*(?:still |should |must |to )*(?:pass(?:es|ing)?|succeeds?)\b|^\s*通过`)
	saidToRun   = pattern(`(?i)\b(?:check|test|verify)(?: it| this| that| your work)? (?:with|by running|using):? $`)
	forbidden   = pattern(`(?i)(?:not|n't|never|without|avoid) (?:\w+ ){0,2}$`)
	warning     = pattern(`(?i)\b(never|don't|do not|avoid|dangerous)\b`)
	placeholder = pattern(`<\w+>|path/to|\b(?:test_?(?:file|name)|TestName|e2e|prod)\b`)
	// doesMore matches a line that goes on to do something else than checking.
	doesMore = pattern(`[;|<>&]|\$\(|--watch|\s(?:-u|--update\S*|--fix)\b`)
)

// IsCheck reports whether a command line only tests or builds.
func IsCheck(line string) bool {
	known := checkCommand().FindString(line)
	return known != "" && !doesMore().MatchString(" "+line[len(known):])
}

// commandIn returns the check that text names, if any.
func commandIn(text string) string { return findCommand(text, true) }

// knownCommandIn is for text that is not the user's own order, and takes only what [IsCheck].
func knownCommandIn(text string) string { return findCommand(text, false) }

func findCommand(text string, anyCommand bool) string {
	for _, span := range backticked().FindAllStringIndex(text, -1) {
		before, line, after := text[:span[0]], strings.TrimPrefix(text[span[0]+1:span[1]-1], "$ "), text[span[1]:]
		isCommand := strings.HasPrefix(line, "./") || strings.Contains(line, " ") && !strings.ContainsAny(line, "(=")
		if !forbidden().MatchString(before) && (IsCheck(line) || isCommand && anyCommand && (saidToPass().MatchString(after) || saidToRun().MatchString(before))) {
			return line
		}
	}
	prose := backticked().ReplaceAllString(text, " ")
	for _, span := range bareCommand().FindAllStringSubmatchIndex(prose, -1) {
		// "Port it to pytest" names a program, and "make tests pass" none.
		line := prose[span[2]:span[5]]
		isProse := strings.HasPrefix(line, "make ") || strings.HasPrefix(line, "just ") || !strings.Contains(line, " ") && !saidToFail().MatchString(prose[span[5]:])
		if !isProse && !forbidden().MatchString(prose[:span[2]]) {
			return line
		}
	}
	return ""
}

// CheckIn returns the command with which instructions such as an AGENTS.md say
// to test. A command that runs tests is preferred to one that builds or lints.
func CheckIn(instructions string) (command string) {
	underWarning := false
	for line := range strings.Lines(instructions) {
		line, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "$ "), " #")
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "#") || strings.HasSuffix(line, ":") {
			underWarning = warning().MatchString(line)
		}
		if underWarning || placeholder().MatchString(line) {
			continue
		}
		if !IsCheck(line) || strings.HasSuffix(line, ".") && !strings.HasSuffix(line, "..") {
			line = knownCommandIn(line)
		}
		if strings.Contains(line, "test") {
			return line
		}
		command = cmp.Or(command, line)
	}
	return command
}
