//go:build unix

package miniagentic_test

import (
	"strings"
	"testing"

	"miniagentic"
	"miniagentic/llm/llmtest"
)

func TestTheModelIsAskedWhatUnclearWordsMean(t *testing.T) {
	for word, want := range map[string]string{"Bug.": fixedLibrary, "thanks": buggyLibrary} {
		next := addWith("+")
		if want == buggyLibrary {
			next = llmtest.Say("You are welcome.")
		}
		dir := folder(t, "lib.sh", buggyLibrary)
		finish(t, start(t, miniagentic.Options{Client: toolless{llmtest.Script(llmtest.Say(word), next)}, Workspace: dir}), "Neben negate stimmt jetzt etwas anderes")
		wantFile(t, dir, "lib.sh", want)
	}
}

func TestAFunctionThatTheCodeLacksIsNew(t *testing.T) {
	model, dir := llmtest.Script(llmtest.Say("```sh\ndouble() {\n\techo $(($1 * 2))\n}\n```\n")), folder(t, "lib.sh", buggyLibrary)
	end := finish(t, start(t, miniagentic.Options{Client: toolless{model}, Workspace: dir}), "We need a `double` helper beside `negate`.")
	expect(t, lastSent(model), "Write only `double`", true)
	expect(t, end.Text, "Added `double` to lib.sh", true)
}

func TestARenameInOtherWordsIsConfirmedByTheModel(t *testing.T) {
	dir := folder(t, "lib.sh", buggyLibrary)
	finish(t, start(t, miniagentic.Options{Client: toolless{llmtest.Script(llmtest.Say("Rename"))}, Workspace: dir}), "The name negate misleads. Change it to flip_sign.")
	wantFile(t, dir, "lib.sh", strings.Replace(buggyLibrary, "negate", "flip_sign", 1))
}
