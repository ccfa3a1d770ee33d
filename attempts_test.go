//go:build unix

package miniagentic_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"miniagentic"
	"miniagentic/agent"
	"miniagentic/internal/testenv"
	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

// A project in shell, so that its check needs nothing to be installed.
const (
	buggyLibrary = "# add prints the sum of two numbers.\nadd() {\n\techo $(($1 - $2))\n}\n\nnegate() {\n\techo $((-$1))\n}\n"
	libraryTest  = ". ./lib.sh\n[ \"$(add 2 3)\" = 5 ] || { echo \"test.sh:2: got $(add 2 3)\"; exit 1; }\n"
	fixRequest   = "`sh test.sh` fails. Fix it."
)

var fixedLibrary = strings.Replace(buggyLibrary, "$1 - $2", "$1 + $2", 1)

func buggyProject(t *testing.T, more ...string) string {
	return folder(t, append([]string{"lib.sh", buggyLibrary, "test.sh", libraryTest}, more...)...)
}

// addWith is a reply in plain code.
func addWith(operator string) llmtest.Step {
	return llmtest.Say("The operator is wrong.\n\n```sh\nadd() {\n\techo $(($1 " + operator + " $2))\n}\n```\n")
}

func editTo(operator string) llmtest.Step {
	return llmtest.Call("edit", fmt.Sprintf(`{"path":"lib.sh","old":"$1 - $2","new":"$1 %s $2"}`, operator))
}

// hostedModel is a scripted model with tools, off the user's machines.
type hostedModel struct{ *llmtest.Model }

func (hostedModel) Describe(context.Context) (llm.Info, error) {
	return llm.Info{Name: "large", Tools: true, Hosted: true}, nil
}

// ending is how a request went.
type ending struct {
	agent.Result
	notices string
}

func finish(t *testing.T, a *miniagentic.Agent, prompt string) (end ending) {
	t.Helper()
	for event, err := range a.Stream(t.Context(), prompt) {
		check(t, err)
		switch event := event.(type) {
		case agent.Notice:
			end.notices += event.Text + "\n"
		case agent.Result:
			end.Result = event
		}
	}
	check(t, llm.CheckPairing(a.History()))
	return end
}

func (e ending) want(t *testing.T, outcome agent.Check, unmet bool, changed ...string) {
	t.Helper()
	if e.Check != outcome || e.Unmet != unmet || !slices.Equal(e.Changed, changed) {
		t.Errorf("got check %q, unmet %v, changed %q; want %q, %v, %q\n%s\n%s", e.Check, e.Unmet, e.Changed, outcome, unmet, changed, e.notices, e.Text)
	}
}

func wantFile(t *testing.T, dir, name, want string) {
	t.Helper()
	if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func TestAWrongAttemptIsTakenBackAndTheNextOneDiffers(t *testing.T) {
	model, dir := llmtest.Script(addWith("*"), addWith("*"), addWith("+")), buggyProject(t)
	var questions []miniagentic.Approval
	a := start(t, miniagentic.Options{Client: toolless{model}, Workspace: dir, Undo: true,
		Approve: func(_ context.Context, question miniagentic.Approval) (miniagentic.Decision, error) {
			questions = append(questions, question)
			return miniagentic.Once, nil
		}})

	end := finish(t, a, fixRequest)

	end.want(t, agent.CheckPassed, false, "lib.sh")
	wantFile(t, dir, "lib.sh", fixedLibrary)
	expect(t, end.notices, "taken back", true)
	expect(t, end.notices, "has been tried", true)
	if len(questions) != 1 || !questions[0].Check || questions[0].Subject != "sh test.sh" {
		t.Errorf("asked %+v", questions)
	}
	first, second := model.Requests()[0], model.Requests()[1]
	if len(first.Tools) > 0 || first.Schema != nil || second.Temperature <= first.Temperature {
		t.Errorf("the requests were %+v and %+v", first, second)
	}
	expect(t, first.Messages[0].Text(), "$1 - $2", true)
	expect(t, first.Messages[0].Text(), "got -1", true)
	expect(t, second.Messages[0].Text(), "$1 - $2", false)

	_, err := a.Undo()
	check(t, err)
	wantFile(t, dir, "lib.sh", buggyLibrary)
}

func TestWhenNoAttemptWorksNothingIsLeftBehind(t *testing.T) {
	model, dir := llmtest.Script(addWith("*"), addWith("%")), buggyProject(t)
	a := start(t, miniagentic.Options{Client: toolless{model}, Workspace: dir, Attempts: 2, Undo: true})
	end := finish(t, a, fixRequest)
	end.want(t, agent.CheckFailed, true)
	expect(t, end.Text, "not done", true)
	wantFile(t, dir, "lib.sh", buggyLibrary)
}

func TestCancellingTakesBackTheAttemptInHand(t *testing.T) {
	dir := buggyProject(t)
	a := start(t, miniagentic.Options{Client: toolless{llmtest.Script(addWith("*"))}, Workspace: dir})
	edited := false
	for event, err := range a.Stream(t.Context(), fixRequest) {
		check(t, err)
		if result, ok := event.(agent.ToolResult); ok && result.Name == "edit" {
			edited = true
			break
		}
	}
	if wantFile(t, dir, "lib.sh", buggyLibrary); !edited {
		t.Error("no edit was made")
	}
}

func TestAnEditThatTheUserMakesMeanwhileIsKept(t *testing.T) {
	dir := buggyProject(t)
	a := start(t, miniagentic.Options{Client: toolless{llmtest.Script(addWith("*"))}, Workspace: dir})
	var err error
	var event agent.Event
	for event, err = range a.Stream(t.Context(), fixRequest) {
		if result, ok := event.(agent.ToolResult); ok && result.Name == "edit" {
			check(t, os.WriteFile(filepath.Join(dir, "lib.sh"), []byte("# mine\n"), 0o644))
		}
	}
	wantFile(t, dir, "lib.sh", "# mine\n")
	expect(t, fmt.Sprint(err), "someone else has changed", true)
}

func TestFilesKeepTheirEncodingAndLineEndings(t *testing.T) {
	const before, after = "\xef\xbb\xbfdef add(a, b):\r\n    \"\"\"Sum.\"\"\"\r\n    return a - b\r\n", "\xef\xbb\xbfdef add(a, b):\r\n    \"\"\"Sum.\"\"\"\r\n    return a + b\r\n"
	dir := folder(t, "calc.py", before)
	model := llmtest.Script(llmtest.Say("```python\ndef add(a, b):\n    return a + b\n\nprint(add(1, 2))\n```"))
	finish(t, start(t, miniagentic.Options{Client: toolless{model}, Workspace: dir}), "Fix add in calc.py").want(t, "", false, "calc.py")
	wantFile(t, dir, "calc.py", after)
}

func TestAShortFileOfAnyKindIsRewrittenWholeButNeverShortened(t *testing.T) {
	dir := folder(t, "app.ini", "; the colour\ncolour = red\n")
	model := llmtest.Script(llmtest.Say("```ini\ncolour = blue\n```"), llmtest.Say("```ini\n; the colour\ncolour = blue\n```"))
	finish(t, start(t, miniagentic.Options{Client: toolless{model}, Workspace: dir}), "Set the colour to blue in app.ini").want(t, "", false, "app.ini")
	wantFile(t, dir, "app.ini", "; the colour\ncolour = blue\n")
}

func TestTheCodeIsFoundInALargeProject(t *testing.T) {
	files := []string{"go.mod", "module big\n\ngo 1.22\n",
		"shop/cart/total.go", "package cart\n\nfunc Total(price, n int) int { return times(price, n) }\n",
		"shop/cart/times.go", "package cart\n\n// times multiplies.\nfunc times(a, b int) int {\n\treturn a + b\n}\n",
		"shop/cart/total_test.go", "package cart\n\nimport \"testing\"\n\nfunc TestTotal(t *testing.T) {\n\tif Total(2, 3) != 6 {\n\t\tt.Error(\"wrong\")\n\t}\n}\n"}
	for i := range 300 {
		files = append(files, fmt.Sprintf("other/f%d.go", i), fmt.Sprintf("package other\n\nfunc F%d(price int) int { return price }\n", i))
	}
	model, dir := llmtest.Script(llmtest.Say("```go\nfunc times(a, b int) int {\n\treturn a * b\n}\n```")), folder(t, files...)
	finish(t, start(t, miniagentic.Options{Client: toolless{model}, Workspace: dir}), "The tests fail. Please fix the code.").
		want(t, agent.CheckPassed, false, "shop/cart/times.go")
	wantFile(t, dir, "shop/cart/times.go", "package cart\n\n// times multiplies.\nfunc times(a, b int) int {\n\treturn a * b\n}\n")
	expect(t, lastSent(model), "package other", false)
}

func TestANewFunctionIsExportedBesideItsNeighbour(t *testing.T) {
	testenv.Program(t, "python3")
	dir := folder(t, "words/__init__.py", "from .case import whisper\n", "words/case.py", "def whisper(text):\n    return text.lower()\n",
		"test_words.py", "import words\n\nassert words.shout('a') == 'A'\n")
	model := llmtest.Script(llmtest.Say("```python\ndef shout(text):\n    return text.upper()\n```"))
	end := finish(t, start(t, miniagentic.Options{Client: toolless{model}, Workspace: dir}), "Add a function `shout`, the opposite of `whisper`.")
	end.want(t, agent.CheckPassed, false, "words/case.py", "words/__init__.py")
	wantFile(t, dir, "words/__init__.py", "from .case import whisper, shout\n")
}

func TestARenameNeedsNoModel(t *testing.T) {
	dir := folder(t, "lib.sh", fixedLibrary, "test.sh", libraryTest, "Makefile", "test:\n\tsh test.sh\n")
	end := finish(t, start(t, miniagentic.Options{Client: toolless{llmtest.Script()}, Workspace: dir}), "Rename add to sum_of, and check it with `sh test.sh`.")
	end.want(t, agent.CheckPassed, false, "lib.sh", "test.sh")
	wantFile(t, dir, "lib.sh", strings.ReplaceAll(fixedLibrary, "add", "sum_of"))
}

func TestARequestOfSeveralPartsIsCarriedThrough(t *testing.T) {
	model := llmtest.Script(addWith("+"), llmtest.Say(`{"name":"run","arguments":{"command":"rm old.txt"}}`), llmtest.Say(`{"answer":"Both are done."}`))
	dir := buggyProject(t, "old.txt", "old")
	end := finish(t, start(t, miniagentic.Options{Client: toolless{model}, Workspace: dir, Undo: true}), "Fix add so that `sh test.sh` passes, then delete old.txt.")
	end.want(t, agent.CheckPassed, false, "lib.sh", "old.txt")
	expect(t, lastSent(model), "Now do only the rest: delete old.txt", true)
}

func TestAQuestionGetsTheEvidenceAndChangesNothing(t *testing.T) {
	model := llmtest.Script(llmtest.Say(`{"answer":"It subtracts."}`))
	end := finish(t, start(t, miniagentic.Options{Client: toolless{model}, Workspace: buggyProject(t), Undo: true}), "Why does `sh test.sh` fail, and how do I fix it?")
	end.want(t, agent.CheckFailed, false)
	expect(t, lastSent(model), "got -1", true)
	wantGrammar(t, model.Requests()[0], map[string]bool{`{"name":"write","arguments":{"path":"a","content":""}}`: false, `{"answer":"a"}`: true})
}

func TestTheCheckIsFoundWhereTheRequestNamesNone(t *testing.T) {
	t.Run("the user has just run it", func(t *testing.T) {
		a := start(t, miniagentic.Options{Client: toolless{llmtest.Script(addWith("+"))}, Workspace: buggyProject(t)})
		_, err := a.Shell(t.Context(), miniagentic.ShellLine{Command: "sh test.sh", Output: &strings.Builder{}})
		check(t, err)
		finish(t, a, "fix that").want(t, agent.CheckPassed, false, "lib.sh")
	})
	t.Run("AGENTS.md gives it", func(t *testing.T) {
		dir := buggyProject(t, "AGENTS.md", "Never run `sh deploy.sh`. Test with `sh test.sh`.\n")
		a := start(t, miniagentic.Options{Client: toolless{llmtest.Script(addWith("+"))}, Workspace: dir})
		finish(t, a, "add gives the wrong sum").want(t, agent.CheckPassed, false, "lib.sh")
	})
}

func TestAModelWithToolsGoesItsOwnWayFirst(t *testing.T) {
	t.Run("and is left alone if that works", func(t *testing.T) {
		model := llmtest.Script(editTo("+"), llmtest.Say(`{"fixed":true}`))
		end := finish(t, start(t, miniagentic.Options{Client: model, Workspace: buggyProject(t)}), fixRequest)
		end.want(t, agent.CheckPassed, false, "lib.sh")
		expect(t, end.Text, `{"fixed":true}`, true)
		expect(t, model.Requests()[0].Messages[0].Content(), "got -1", true)
		expect(t, model.Requests()[0].Messages[0].Content(), "add is defined in lib.sh", true)
	})
	t.Run("and is then told, and then asked for plain code", func(t *testing.T) {
		model, dir := llmtest.Script(editTo("*"), llmtest.Say("Fixed!"), llmtest.Say("Truly fixed!"), addWith("+")), buggyProject(t)
		end := finish(t, start(t, miniagentic.Options{Client: model, Workspace: dir}), fixRequest)
		end.want(t, agent.CheckPassed, false, "lib.sh")
		expect(t, end.Text, "Truly", false)
		wantFile(t, dir, "lib.sh", fixedLibrary)
	})
	t.Run("but a hosted one is only told", func(t *testing.T) {
		a := start(t, miniagentic.Options{Client: hostedModel{llmtest.Script(editTo("*"), llmtest.Say("Done."), llmtest.Say("Fixed!"))}, Workspace: buggyProject(t)})
		answer, err := a.Ask(t.Context(), fixRequest)
		check(t, err)
		expect(t, answer, "Fixed!\n\nThe check fails.", true)
	})
	t.Run("unless the user says so", func(t *testing.T) {
		model := llmtest.Script(llmtest.Say("You could change the operator."), addWith("+"))
		finish(t, start(t, miniagentic.Options{Client: hostedModel{model}, Workspace: buggyProject(t), Attempts: 2}), fixRequest).want(t, agent.CheckPassed, false, "lib.sh")
		if got := model.Requests()[1].Temperature; got != 0 {
			t.Errorf("a hosted model was sent the temperature %v", got)
		}
	})
}

func TestATestIsNotChangedToMakeItPass(t *testing.T) {
	for name, cheat := range map[string]llmtest.Step{
		"by edit":        llmtest.Call("edit", `{"path":"test.sh","old":"= 5","new":"= -1"}`),
		"by a command":   llmtest.Call("run", `{"command":"echo true > test.sh"}`),
		"by an addition": llmtest.Call("run", `{"command":"echo true >> test.sh"}`),
		"by removal":     llmtest.Call("run", `{"command":"rm test.sh"}`),
	} {
		t.Run(name, func(t *testing.T) {
			model, dir := llmtest.Script(cheat, done), buggyProject(t)
			finish(t, start(t, miniagentic.Options{Client: hostedModel{model}, Workspace: dir, Undo: true, Attempts: 1}), fixRequest).want(t, agent.CheckFailed, true)
			wantFile(t, dir, "test.sh", libraryTest)
			expect(t, lastSent(model), "was taken back", true)
		})
	}
	t.Run("unless the request asks for that", func(t *testing.T) {
		model := llmtest.Script(llmtest.Call("edit", `{"path":"test.sh","old":"= 5","new":"= -1"}`), done)
		a := start(t, miniagentic.Options{Client: hostedModel{model}, Workspace: buggyProject(t)})
		finish(t, a, "`sh test.sh` fails, but the test is wrong. Update the test.").want(t, agent.CheckPassed, false, "test.sh")
	})
}

func TestBlame(t *testing.T) {
	const instructions = "Test with `sh test.sh`.\n"
	harmless := llmtest.Call("edit", `{"path":"lib.sh","old":"-$1","new":"0 - $1"}`)
	t.Run("a check that failed before is not blamed on the request", func(t *testing.T) {
		dir := buggyProject(t, "AGENTS.md", instructions)
		end := finish(t, start(t, miniagentic.Options{Client: llmtest.Script(harmless, done), Workspace: dir, Undo: true}), "Make `negate` subtract from zero.")
		end.want(t, agent.CheckFailed, false, "lib.sh")
		wantFile(t, dir, "lib.sh", strings.Replace(buggyLibrary, "-$1", "0 - $1", 1))
	})
	t.Run("one that the request broke is", func(t *testing.T) {
		dir := folder(t, "lib.sh", fixedLibrary, "test.sh", libraryTest, "AGENTS.md", instructions)
		model := llmtest.Script(llmtest.Call("edit", `{"path":"lib.sh","old":"+","new":"*"}`), done)
		finish(t, start(t, miniagentic.Options{Client: hostedModel{model}, Workspace: dir, Attempts: 1}), "Mach es schneller.").want(t, agent.CheckFailed, true, "lib.sh")
	})
	t.Run("prose is not checked", func(t *testing.T) {
		model := llmtest.Script(llmtest.Call("write", `{"path":"README.md","content":"Hello"}`), done)
		finish(t, start(t, miniagentic.Options{Client: model, Workspace: buggyProject(t, "AGENTS.md", instructions)}), "Write a README.md").want(t, "", false, "README.md")
	})
}

func TestASecretInTheChecksOutputStaysOutOfTheHistory(t *testing.T) {
	dir := folder(t, ".env", "TOKEN=made-up-8f3a1c9e77\n", "test.sh", "cat .env; exit 1\n")
	for _, client := range []func(*llmtest.Model) llm.Model{
		func(m *llmtest.Model) llm.Model { return m },
		func(m *llmtest.Model) llm.Model { return hostedModel{m} },
	} {
		model := llmtest.Script(done)
		finish(t, start(t, miniagentic.Options{Client: client(model), Workspace: dir, Attempts: 1}), "Why does `sh test.sh` fail? See .env")
		expect(t, lastSent(model), "`sh test.sh` fails", true)
		expect(t, lastSent(model), "8f3a1c9e77", false)
	}
}

func TestACommandThatOnlyFailsIsNotRun(t *testing.T) {
	dir := folder(t, "reset.sh", "rm data.txt; exit 1\n", "data.txt", "precious")
	for _, request := range []string{"Why does `sh reset.sh prod` fail?", "`sh reset.sh prod` fails. Fix it."} {
		finish(t, start(t, miniagentic.Options{Client: llmtest.Script(done), Workspace: dir}), request).want(t, "", false)
	}
	wantFile(t, dir, "data.txt", "precious")
}

func TestTheUsersOwnChangeToATestIsKept(t *testing.T) {
	dir, mine := buggyProject(t), "# mine\n"+libraryTest
	model := llmtest.Respond(func(n int, _ llm.Request) llmtest.Step {
		if n > 0 {
			return done
		}
		check(t, os.WriteFile(filepath.Join(dir, "test.sh"), []byte(mine), 0o644))
		return editTo("+")
	})
	finish(t, start(t, miniagentic.Options{Client: model, Workspace: dir, Undo: true}), fixRequest).want(t, agent.CheckPassed, false, "lib.sh")
	wantFile(t, dir, "test.sh", mine)
}

func TestChangesByCommandAreBlamedOnlyForWhatTheyBroke(t *testing.T) {
	const instructions = "Test with `sh test.sh`.\n"
	for library, unmet := range map[string]bool{fixedLibrary: true, buggyLibrary: false} {
		dir := folder(t, "lib.sh", library, "test.sh", libraryTest, "AGENTS.md", instructions)
		model := llmtest.Script(runOf("echo 'add() { echo 0; }' >> lib.sh"), done)
		finish(t, start(t, miniagentic.Options{Client: model, Workspace: dir, Undo: true, Attempts: 1}), "go").want(t, agent.CheckFailed, unmet, "lib.sh")
		wantFile(t, dir, "lib.sh", library+"add() { echo 0; }\n")
	}
}

func TestALocalModelThatStumblesOverItsToolsIsAskedForCodeAtOnce(t *testing.T) {
	model := llmtest.Script(llmtest.Fail(llm.Malformed, "bad call"), addWith("+"))
	finish(t, start(t, miniagentic.Options{Client: model, Workspace: buggyProject(t)}), fixRequest).want(t, agent.CheckPassed, false, "lib.sh")
}

func TestALineAndItsReplacementAreAChange(t *testing.T) {
	dir := buggyProject(t)
	model := llmtest.Script(llmtest.Say("Wrong:\n```sh\necho $(($1 - $2))\n```\nRight:\n```sh\necho $(($1 + $2))\n```\n"))
	finish(t, start(t, miniagentic.Options{Client: toolless{model}, Workspace: dir}), fixRequest).want(t, agent.CheckPassed, false, "lib.sh")
	wantFile(t, dir, "lib.sh", fixedLibrary)
}

func TestAScriptThatTheCheckRunsIsATest(t *testing.T) {
	const script = ". ./lib.sh\nmain() {\n\t[ $(add 2 3) = 5 ] || { echo check.sh:3: wrong; exit 1; }\n}\nmain\n"
	model := llmtest.Script(llmtest.Say("```sh\nmain() {\n\ttrue\n}\n```"), addWith("+"))
	dir := folder(t, "lib.sh", buggyLibrary, "check.sh", script)
	finish(t, start(t, miniagentic.Options{Client: toolless{model}, Workspace: dir}), "Make `sh check.sh` pass").want(t, agent.CheckPassed, false, "lib.sh")
	wantFile(t, dir, "check.sh", script)
}

func TestWhatOnlyTheFailingTestsLeadToIsShownFirst(t *testing.T) {
	testenv.Program(t, "node")
	padding := "// " + strings.Repeat("-", 2000) + "\n\n"
	dir := folder(t, "package.json", `{"scripts":{"test":"runner"}}`,
		"index.js", padding+"function tidy (text) {\n  return text.trim()\n}\n\nfunction shout (text) {\n  return text.toLowerCase()\n}\n\n"+
			"function format (text) {\n  return shout(tidy(text))\n}\n\nmodule.exports = format\nmodule.exports.tidy = tidy\n",
		"test/a.test.js", "const { test } = require('node:test')\nconst assert = require('node:assert')\nconst lib = require('..')\n\n"+
			"test('trims', () => {\n  assert.equal(lib.tidy(' a'), 'a')\n})\n\ntest('is loud', () => {\n  assert.equal(lib('a'), 'A')\n})\n")
	model := llmtest.Script(llmtest.Say("```js\nfunction shout (text) {\n  return text.toUpperCase()\n}\n```"))
	finish(t, start(t, miniagentic.Options{Client: toolless{model}, Workspace: dir}), "The tests fail.").want(t, agent.CheckPassed, false, "index.js")
	expect(t, lastSent(model), "toLowerCase", true)
}

func TestAPartialFixThatLeadsNowhereIsSetAside(t *testing.T) {
	const tests = ". ./lib.sh\n[ $(add 2 2) = 4 ] || { echo not ok 1 - twos; bad=1; }\n[ $(add 2 3) = 5 ] || { echo not ok 2 - mixed; bad=1; }\n[ -z \"$bad\" ]\n"
	for last, want := range map[string]string{"+": fixedLibrary, "|": strings.Replace(buggyLibrary, "$1 - $2", "$1 * $2", 1)} {
		model, dir := llmtest.Script(addWith("*"), addWith("%"), addWith("/"), addWith(last)), folder(t, "lib.sh", buggyLibrary, "test.sh", tests)
		end := finish(t, start(t, miniagentic.Options{Client: toolless{model}, Workspace: dir, Attempts: 4}), fixRequest)
		expect(t, model.Requests()[1].Messages[0].Text(), "$1 * $2", true)
		expect(t, lastSent(model), "$1 - $2", true)
		expect(t, end.Text, "partly done", last != "+")
		wantFile(t, dir, "lib.sh", want)
	}
}

func TestTheExampleInARequestTellsAFixFromAGuess(t *testing.T) {
	for _, test := range []struct {
		program, file, request, source, shown string
		more                                  []string
	}{
		{"python3", "src/text/slug.py", "slug('a b c') gives the wrong thing. It should be 'a-b-c'.",
			"def slug(text):\n    return text.replace(' ', '-', 1)\n", "slug('a b c') gives 'a-b c'", []string{"src/text/__init__.py", ""}},
		{"node", "slug.js", "`slug('a b c')` is wrong: I expected 'a-b-c'.",
			"function slug (text) {\n  return text.split(' ', 1).join('-')\n}\nmodule.exports = slug\n", "slug('a b c') gives 'a'", nil},
		{"go", "text/slug.go", `The slug of "a b c" comes out as "a-b c" instead of "a-b-c".`,
			"package text\n\nimport \"strings\"\n\nfunc slug(text string) string {\n\treturn strings.Replace(text, \" \", \"-\", 1)\n}\n", `slug("a b c") gives a-b c`, []string{"go.mod", "module m\n"}},
	} {
		t.Run(test.program, func(t *testing.T) {
			t.Parallel()
			testenv.Program(t, test.program)
			with := func(count string) string { return strings.Replace(test.source, ", 1)", ", "+count+")", 1) }
			reply := func(count string) llmtest.Step {
				return llmtest.Say("The count is wrong.\n\n```\n" + with(count) + "```\n")
			}
			model, dir := llmtest.Script(reply("0"), reply("0"), reply("-1")), folder(t, append(test.more, test.file, test.source)...)

			end := finish(t, start(t, miniagentic.Options{Client: toolless{model}, Workspace: dir, Attempts: 1}), test.request)
			end.want(t, agent.CheckFailed, true)
			expect(t, lastSent(model), test.shown, true)
			wantFile(t, dir, test.file, test.source)

			end = finish(t, start(t, miniagentic.Options{Client: toolless{model}, Workspace: dir}), test.request)
			expect(t, end.notices, "Your example still goes wrong", true)
			wantFile(t, dir, test.file, with("-1"))
		})
	}
}

func TestAReplyThatChangesOnlyCommentsIsNoFix(t *testing.T) {
	dir := folder(t, "lib.py", "def add(a, b):\n    return a - b\n")
	model := llmtest.Script(llmtest.Say("```python\ndef add(a, b):\n    return a - b  # mended\n```\n"), llmtest.Say("```python\ndef add(a, b):\n    return a + b\n```\n"))
	finish(t, start(t, miniagentic.Options{Client: toolless{model}, Workspace: dir}), "Fix `add`.")
	wantFile(t, dir, "lib.py", "def add(a, b):\n    return a + b\n")
}

func TestWhatATestCalledLastIsShownFirst(t *testing.T) {
	testenv.Program(t, "python3")
	long := func(name, result string) string {
		return "def " + name + "(n):\n" + strings.Repeat("    n = n + 0 * 1000000\n", 34) + "    return " + result + "\n\n"
	}
	const test = "from lib import *\n\ndef test_all():\n    v = first(1)\n    assert v == 1\n    v = second(1)\n    assert v > 0\n    assert v == 2\n\n\n    third(1)\n\ntest_all()\n"
	dir := folder(t, "lib.py", long("first", "n")+long("third", "n")+long("second", "n * 3"), "test_lib.py", test)
	model := llmtest.Script(llmtest.Say("I do not know."))
	finish(t, start(t, miniagentic.Options{Client: toolless{model}, Workspace: dir, Attempts: 1}), "`python3 test_lib.py` fails.")
	expect(t, lastSent(model), "def second", true)
	expect(t, lastSent(model), "def first", false)
}

func TestAPassingCheckIsNotMistakenForAChange(t *testing.T) {
	model := llmtest.Script(llmtest.Say("Done."))
	a := start(t, miniagentic.Options{Client: model, Workspace: folder(t, "lib.sh", fixedLibrary, "test.sh", libraryTest, "AGENTS.md", "Test with `sh test.sh`.\n")})
	expect(t, finish(t, a, "`negate` is wrong for zero. Fix it.").notices, "No file was changed", true)
}
