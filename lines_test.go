//go:build unix

package miniagentic_test

import (
	"fmt"
	"strings"
	"testing"

	"miniagentic"
	"miniagentic/agent"
	"miniagentic/llm/llmtest"
)

func TestTheLinesThatTheModelBlamesAreAskedAboutAgain(t *testing.T) {
	padded := func(library string) string {
		return strings.Replace(library, "add() {\n", "add() {\n"+strings.Repeat("\t: something that takes up room\n", 40), 1)
	}
	const blame = "It subtracts.\n```sh\necho $(($1 - $2))\n```\n```sh\necho $(($1 * $2))\n```\n"
	model := llmtest.Script(llmtest.Say(blame), llmtest.Say("It must add.\n```sh\necho $(($1 + $2))\n```\n"))
	dir := folder(t, "lib.sh", padded(buggyLibrary), "test.sh", libraryTest)
	finish(t, start(t, miniagentic.Options{Client: toolless{model}, Workspace: dir}), fixRequest).want(t, agent.CheckPassed, false, "lib.sh")
	expect(t, lastSent(model), "These lines are wrong:\n```shell\necho $(($1 - $2))", true)
	wantFile(t, dir, "lib.sh", padded(fixedLibrary))
}

func TestMisquotedLinesAroundAChangeDoNotMatter(t *testing.T) {
	model := llmtest.Script(llmtest.Say("```sh\n\tset -e\n\techo $(($1 - $2))\n```\n```sh\n\tset -e\n\techo $(($1 + $2))\n```\n"))
	dir := buggyProject(t)
	finish(t, start(t, miniagentic.Options{Client: toolless{model}, Workspace: dir}), fixRequest)
	wantFile(t, dir, "lib.sh", fixedLibrary)
}

func TestAQuotedInnerFunctionStaysWhereItIs(t *testing.T) {
	const inner, source = "    def twice(n):\n        return n + 2\n", "def outer(a):\n%s    return twice(a)\n"
	mended := strings.Replace(inner, "+", "*", 1)
	model, dir := llmtest.Script(llmtest.Say("```python\n"+inner+"```\n```python\n"+mended+"```\n")), folder(t, "lib.py", fmt.Sprintf(source, inner))
	finish(t, start(t, miniagentic.Options{Client: toolless{model}, Workspace: dir}), "Fix `outer`.")
	wantFile(t, dir, "lib.py", fmt.Sprintf(source, mended))
}
