package miniagentic_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"miniagentic"
	"miniagentic/llm"
	"miniagentic/llm/llmtest"
	"miniagentic/tool"
)

var done = llmtest.Say("done")

// folder makes a folder of files, given as alternating paths and contents.
func folder(t *testing.T, files ...string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, []byte(files[i+1]), 0o644))
	}
	return dir
}

func start(t *testing.T, opts miniagentic.Options) *miniagentic.Agent {
	t.Helper()
	if opts.Workspace == "" {
		opts.Workspace = folder(t)
	}
	if opts.Home == "" {
		opts.Home = t.TempDir()
	}
	opts.Sandbox.Backend = "none"
	a, err := miniagentic.New(opts)
	check(t, err)
	t.Cleanup(func() { a.Close() })
	return a
}

func ask(t *testing.T, a *miniagentic.Agent, prompt string) {
	t.Helper()
	_, err := a.Ask(t.Context(), prompt)
	check(t, err)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// lastSent is all the text of the model's latest request.
func lastSent(model *llmtest.Model) string {
	requests := model.Requests()
	req := requests[len(requests)-1]
	texts := []string{req.System}
	for _, message := range req.Messages {
		texts = append(texts, message.Content())
	}
	return strings.Join(texts, "\n")
}

func expect(t *testing.T, text, part string, present bool) {
	t.Helper()
	if strings.Contains(text, part) != present {
		t.Errorf("%q present: want %v, in\n%s", part, present, text)
	}
}

func TestByDefaultNothingIsStored(t *testing.T) {
	home := t.TempDir()
	a := start(t, miniagentic.Options{Home: home, Client: llmtest.Script(llmtest.Call("write", `{"path":"a","content":"a"}`), done, done)})
	ask(t, a, "go")
	if entries, _ := os.ReadDir(home); len(entries) > 0 {
		t.Errorf("stored %v", entries)
	}
}

func TestSetWorkspace(t *testing.T) {
	model := llmtest.Script(done, llmtest.Call("read", `{"path":"here.txt"}`), done)
	a := start(t, miniagentic.Options{Client: model, Workspace: folder(t, "here.txt", "first folder")})
	ask(t, a, "earlier request")

	if err := a.SetWorkspace(filepath.Join(t.TempDir(), "absent")); err == nil || len(a.History()) == 0 {
		t.Fatalf("a failed move returned %v and left %d messages", err, len(a.History()))
	}
	other := folder(t, "here.txt", "second folder")
	check(t, a.SetWorkspace(other))
	ask(t, a, "go")
	expect(t, lastSent(model), other, true)
	expect(t, lastSent(model), "second folder", true)
	expect(t, lastSent(model), "earlier request", false)
}

func TestAgentsFiles(t *testing.T) {
	outside := folder(t, "secret", "outside text")
	repo := folder(t, "AGENTS.md", "above the repository", "repo/.git/HEAD", "", "repo/AGENTS.md", "\xef\xbb\xbfroot\r\nrules\r\n",
		"repo/a/b/AGENTS.md", "near rules")
	check(t, os.Symlink(filepath.Join(outside, "secret"), filepath.Join(repo, "repo/a/AGENTS.md")))
	home := folder(t, "AGENTS.md", "user rules")
	model := llmtest.Script(done, done)
	a := start(t, miniagentic.Options{Client: model, Home: home, Workspace: filepath.Join(repo, "repo/a/b")})
	ask(t, a, "go")

	system := model.Requests()[0].System
	user, root, near := strings.Index(system, "user rules"), strings.Index(system, ":\nroot\nrules"), strings.Index(system, "near rules")
	if user < 0 || root < user || near < root {
		t.Errorf("wrong order in\n%s", system)
	}
	expect(t, system, "above the repository", false)
	expect(t, system, "outside text", false)

	check(t, os.WriteFile(filepath.Join(a.Workspace(), "AGENTS.md"), []byte(strings.Repeat("a long line\n", 10_000)), 0o644))
	ask(t, a, "again")
	if model.Requests()[1].System != system {
		t.Error("the system prompt changed in mid-conversation")
	}
}

// hosted is a scripted model that is not on this machine.
type hosted struct{ *llmtest.Model }

func (hosted) Describe(context.Context) (llm.Info, error) {
	return llm.Info{Name: "far", Tools: true, Hosted: true}, nil
}

func answering(decision miniagentic.Decision, asked *[]string) func(context.Context, miniagentic.Approval) (miniagentic.Decision, error) {
	return func(_ context.Context, approval miniagentic.Approval) (miniagentic.Decision, error) {
		*asked = append(*asked, string(approval.Kind)+" "+approval.Subject)
		return decision, nil
	}
}

func TestSecretsGoToAHostedModelOnlyWithApproval(t *testing.T) {
	readEnv := llmtest.Call("read", `{"path":".env"}`).And("grep", `{"pattern":"TOKEN"}`)
	for _, decision := range []miniagentic.Decision{miniagentic.Deny, miniagentic.Once} {
		for _, readLocally := range []bool{false, true} {
			t.Run(fmt.Sprint("decision ", decision, " read locally first ", readLocally), func(t *testing.T) {
				var asked []string
				opts := miniagentic.Options{
					Workspace: folder(t, ".env", "TOKEN=hunter2\n"), Home: t.TempDir(), Sessions: true,
					Yes: true, Approve: answering(decision, &asked), Client: llmtest.Script(readEnv, done),
				}
				far := llmtest.Script(readEnv, done, done)
				if readLocally {
					local := start(t, opts)
					ask(t, local, "look")
					check(t, local.Close())
					far = llmtest.Script(done, done)
				}
				opts.Client = hosted{far}
				a := start(t, opts)
				if readLocally {
					check(t, a.Resume(""))
				}
				ask(t, a, "look")
				ask(t, a, "and again")
				expect(t, lastSent(far), "hunter2", decision == miniagentic.Once)
				if fmt.Sprint(asked) != "[secret .env]" {
					t.Errorf("asked %v", asked)
				}
			})
		}
	}
}

func TestCommandsDoNotCarrySecretsToAHostedModel(t *testing.T) {
	show := llmtest.Call("run", `{"command":"cat .env; cut -d= -f2 api/.env"}`)
	dir := folder(t, ".env", "MODE=development\n", "api/.env", "TOKEN=hunter2hunter2\n")
	far := llmtest.Script(show, done)
	ask(t, start(t, miniagentic.Options{Workspace: dir, Client: hosted{far}}), "look")
	expect(t, lastSent(far), "hunter2", false)
	expect(t, lastSent(far), "MODE=", false)

	// Nor does whatever a local model saw, wrote or said.
	rotate := llmtest.Call("edit", `{"path":"api/.env","old":"hunter2hunter2","new":"hunter3hunter3"}`)
	opts := miniagentic.Options{Workspace: dir, Home: t.TempDir(), Sessions: true, Client: llmtest.Script(show, rotate, done, llmtest.Say("It is hunter3hunter3."))}
	local := start(t, opts)
	ask(t, local, "look")
	check(t, local.Close())
	far = llmtest.Script(done)
	opts.Client = hosted{far}
	a := start(t, opts)
	check(t, a.Resume(""))
	ask(t, a, "go on")
	expect(t, lastSent(far)+fmt.Sprint(far.Requests()[0].Messages[3].Calls()), "hunter", false)
}

func TestFileToolsPlantNoHook(t *testing.T) {
	a := start(t, miniagentic.Options{Workspace: folder(t,
		".git/HEAD", "ref: refs/heads/main\n", ".git/objects/x", "", ".git/refs/x", "", ".git/config", "[core]\n\thooksPath = hooks\n")})
	for path, allowed := range map[string]bool{"hooks/pre-commit": false, "other/pre-commit": true} {
		if _, err := a.Call(t.Context(), "write", map[string]any{"path": path, "content": "true"}); (err == nil) != allowed {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestCallChecksItsArguments(t *testing.T) {
	a := start(t, miniagentic.Options{Workspace: folder(t, "a", "keep")})
	_, err := a.Call(t.Context(), "edit", map[string]any{"path": "a", "old": "keep"})
	expect(t, fmt.Sprint(err), "new", true)
}

func TestUndoAndRedoGoARequestAtATimeAcrossProcesses(t *testing.T) {
	model := llmtest.Script(llmtest.Call("write", `{"path":"a","content":"a"}`), done, done, done)
	opts := miniagentic.Options{Workspace: folder(t), Home: t.TempDir(), Sessions: true, Undo: true, Client: model}
	first := start(t, opts)
	ask(t, first, "create")
	ask(t, first, "chat")
	check(t, first.Close())

	undo, redo := (*miniagentic.Agent).Undo, (*miniagentic.Agent).Redo
	var got []string
	for _, move := range []func(*miniagentic.Agent) (miniagentic.Reverted, error){undo, undo, redo, redo} {
		a := start(t, opts)
		check(t, a.Resume(first.Session()))
		moved, err := move(a)
		check(t, errors.Join(err, a.Close()))
		got = append(got, fmt.Sprint(moved.Request, moved.Restored, len(a.History())))
	}
	expect(t, strings.Join(got, ", "), "chat[] 4, create[a] 0, create[a] 4, chat[] 6", true)
}

func TestKeysStayOutOfExportsAndInTheirFiles(t *testing.T) {
	const key, settings = "sk-0123456789abcdef", "key: sk-0123456789abcdef\nsize: 1\n"
	model := llmtest.Script(llmtest.Call("read", `{"path":"app.yaml"}`).And("note", `{"content":"`+key+`"}`).And("mkdir", `{"path":"new"}`),
		llmtest.Call("write", `{"path":"app.yaml","content":"key: [redacted]\nsize: 2\n"}`), done, done)
	a := start(t, miniagentic.Options{Client: model, Notes: true, Undo: true, Redact: []string{key}, Workspace: folder(t, "app.yaml", settings)})
	ask(t, a, "my key is "+key)

	var exported strings.Builder
	check(t, errors.Join(a.WriteMarkdown(&exported), a.WriteJSON(&exported), a.WriteLog(&exported, "")))
	notes, _ := a.Notes()
	undone, _ := a.Undo()
	expect(t, fmt.Sprint(exported.String(), notes[0], undone), key, false)
	content, _ := os.ReadFile(filepath.Join(a.Workspace(), "app.yaml"))
	expect(t, string(content), key, true)
}

func TestSwitchingProviderKeepsTheConversationAndHidesTheNewKey(t *testing.T) {
	const key = "sk-fedcba9876543210"
	far := llmtest.Script(done)
	server := httptest.NewServer(llmtest.Anthropic(far, llmtest.HostedOptions{Key: key}))
	defer server.Close()
	a := start(t, miniagentic.Options{Client: llmtest.Script(llmtest.Call("ls", `{}`), done)})
	ask(t, a, "first request")
	check(t, a.SetProvider(t.Context(), miniagentic.Endpoint{Provider: "anthropic", Host: server.URL, Model: "scripted", APIKey: key}))
	ask(t, a, "my key is "+key)

	expect(t, lastSent(far), "first request", true)
	var exported strings.Builder
	check(t, a.WriteJSON(&exported))
	expect(t, exported.String(), key, false)
}

func TestOwnToolsAreApprovedAndUndone(t *testing.T) {
	dir := folder(t, "data", "before")
	deploy := tool.New("deploy", "", tool.Executes, func(context.Context, struct{}) (tool.Result, error) {
		return tool.Result{}, os.WriteFile(filepath.Join(dir, "data"), []byte("after"), 0o644)
	})
	var asked []string
	a := start(t, miniagentic.Options{
		Workspace: dir, Undo: true, Tools: []tool.Tool{deploy}, Approve: answering(miniagentic.Once, &asked),
		Client: llmtest.Script(llmtest.Call("deploy", `{}`), done),
	})
	ask(t, a, "go")
	undone, err := a.Undo()
	check(t, err)
	if got := fmt.Sprint(asked, undone.Restored, len(a.History())); got != "[tool deploy] [data] 0" {
		t.Errorf("got %s", got)
	}
}

func TestUndoRewindsPastACompaction(t *testing.T) {
	a := start(t, miniagentic.Options{Undo: true, Client: llmtest.Script(llmtest.Say(strings.Repeat("long ", 100)), llmtest.Say("short"))})
	ask(t, a, "first")
	for _, err := range a.Compact(t.Context()) {
		check(t, err)
	}
	_, err := a.Undo()
	check(t, err)
	if history := a.History(); len(history) != 2 || history[0].Text() != "first" {
		t.Errorf("got %v", history)
	}
}

func TestUndoDoesNotSilentlyTakeAnotherAgentsWork(t *testing.T) {
	opts := miniagentic.Options{Workspace: folder(t), Home: t.TempDir(), Undo: true}
	first, second := start(t, opts), start(t, opts)
	for i, a := range []*miniagentic.Agent{first, second} {
		_, err := a.Shell(t.Context(), miniagentic.ShellLine{Command: fmt.Sprint("echo x > file", i), Output: io.Discard})
		check(t, err)
	}
	_, err := first.Undo()
	expect(t, fmt.Sprint(err), "another session", true)
	undone, err := first.Undo()
	check(t, err)
	expect(t, fmt.Sprint(undone.Restored), "file1", true)
}

func TestResumedRequestStartsWithTheSameBytes(t *testing.T) {
	server := llmtest.Ollama(llmtest.Script(llmtest.Call("read", `{"path":"odd.txt"}`), done, done), llmtest.OllamaOptions{})
	listener := httptest.NewServer(server)
	defer listener.Close()
	opts := miniagentic.Options{
		Workspace: folder(t, "odd.txt", "caf\xe9 <&> \u2028\n"), Home: t.TempDir(), Host: listener.URL, Sessions: true, Notes: true,
	}
	first := start(t, opts)
	ask(t, first, "read it")
	check(t, first.Close())

	check(t, os.WriteFile(filepath.Join(opts.Workspace, "AGENTS.md"), []byte("new rules"), 0o644))
	second := start(t, opts)
	check(t, second.Resume(""))
	ask(t, second, "go on")

	bodies := server.Bodies()
	before, after := string(bodies[1]), string(bodies[2])
	shared := 0
	for shared < len(before) && before[shared] == after[shared] {
		shared++
	}
	if !strings.HasPrefix(before[shared:], "]") || !strings.HasSuffix(after, before[shared:]) {
		t.Errorf("the requests differ before the end of the messages:\n%s\n%s", before[shared:], after[shared:])
	}
}

func TestAgentsInOneWorkspaceStayApart(t *testing.T) {
	opts := miniagentic.Options{Workspace: folder(t), Home: t.TempDir(), Sessions: true, Notes: true}
	const notesEach = 20
	var agents []*miniagentic.Agent
	var working sync.WaitGroup
	for _, name := range []string{"left", "right"} {
		opts.Client = llmtest.Respond(func(n int, _ llm.Request) llmtest.Step {
			if n == notesEach {
				return done
			}
			return llmtest.Call("note", fmt.Sprintf(`{"content":"%s %d"}`, name, n))
		})
		a := start(t, opts)
		agents = append(agents, a)
		working.Go(func() {
			if _, err := a.Ask(t.Context(), name); err != nil {
				t.Error(err)
			}
		})
	}
	working.Wait()

	if notes, err := agents[0].Notes(); err != nil || len(notes) != 2*notesEach {
		t.Errorf("%d notes, %v", len(notes), err)
	}
	var log strings.Builder
	check(t, agents[0].WriteLog(&log, agents[1].Session()))
	expect(t, log.String(), "right 19", true)
	expect(t, log.String(), `"left 19"`, false)
}
