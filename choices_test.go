package miniagentic_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"miniagentic"
	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

// toolless is a scripted model that gets its tools as text, and a grammar.
type toolless struct{ *llmtest.Model }

func (toolless) Describe(context.Context) (llm.Info, error) { return llm.Info{Name: "tiny"}, nil }

func TestTheGrammarAllowsOnlyCallsThatCanWork(t *testing.T) {
	const (
		read        = `{"name":"read","arguments":{"path":"src/a.txt"}}`
		readIgnored = `{"name":"read","arguments":{"path":"out.log"}}`
		readAbsent  = `{"name":"read","arguments":{"path":"b.txt"}}`
		edit        = `{"name":"edit","arguments":{"path":"src/a.txt","old":"a","new":"b"}}`
		editNowhere = `{"name":"edit","arguments":{"path":"src/a.txt","new":"b"}}`
		editRange   = `{"name":"edit","arguments":{"path":"src/a.txt","start_line":1,"end_line":1,"new":"b"}}`
		overwrite   = `{"name":"write","arguments":{"path":"out.log","content":""}}`
		answer      = `{"answer":"done"}`
		write       = `{"name":"write","arguments":{"path":"b.txt","content":""}}`
		writeAway   = `{"name":"write","arguments":{"path":"/home/user/b.txt","content":""}}`
	)
	model := llmtest.Script(llmtest.Say(read), llmtest.Say(read), llmtest.Say(overwrite), llmtest.Say(write), llmtest.Say(answer))
	dir := folder(t, "src/a.txt", "a", ".gitignore", "*.log", "out.log", "unread")
	ask(t, start(t, miniagentic.Options{Client: toolless{model}, Workspace: dir, Without: []string{"run"}}), "go")

	for n, replies := range []map[string]bool{
		{read: true, readIgnored: true, readAbsent: false, edit: false, write: true, writeAway: false},
		{read: true, edit: true, editRange: true, editNowhere: false},
		{read: false, edit: true, answer: true}, // after a repeat
		{read: true, answer: false},             // after a refused change
		{read: true, readAbsent: true, answer: true},
	} {
		wantGrammar(t, model.Requests()[n], replies)
	}
}

func TestTheGrammarStartsWithTheFileThatIsNamed(t *testing.T) {
	const (
		read   = `{"name":"read","arguments":{"path":"a.txt"}}`
		other  = `{"name":"read","arguments":{"path":"b.txt"}}`
		run    = `{"name":"run","arguments":{"command":"ls"}}`
		write  = `{"name":"write","arguments":{"path":"a.txt","content":""}}`
		answer = `{"answer":"done"}`
	)
	model := llmtest.Script(llmtest.Say(read), llmtest.Say(answer), llmtest.Say(answer), llmtest.Say(answer))
	dir := folder(t, "a.txt", "a", "b.txt", "b", ".env", "KEY=1")
	agent := start(t, miniagentic.Options{Client: toolless{model}, Workspace: dir})
	ask(t, agent, "What is in `a.txt`?")
	ask(t, agent, "Is a.txt like c.txt? Leave .env alone.")
	ask(t, agent, "Run b.txt")

	wantGrammar(t, model.Requests()[0], map[string]bool{read: true, run: false, other: false, write: false, answer: false})
	for _, later := range model.Requests()[1:] {
		wantGrammar(t, later, map[string]bool{other: true, answer: true})
	}
}

func wantGrammar(t *testing.T, req llm.Request, replies map[string]bool) {
	t.Helper()
	var schema jsonschema.Schema
	check(t, json.Unmarshal(req.Schema, &schema))
	grammar, err := schema.Resolve(nil)
	check(t, err)
	for text, allowed := range replies {
		var reply any
		check(t, json.Unmarshal([]byte(text), &reply))
		if (grammar.Validate(reply) == nil) != allowed {
			t.Errorf("after %d messages, the grammar should allow %s: %v", len(req.Messages), text, allowed)
		}
	}
}

func TestALongResultEndsWithTheRequest(t *testing.T) {
	for lines, repeated := range map[int]bool{1: false, 100: true} {
		model := llmtest.Script(llmtest.Say(`{"name":"read","arguments":{"path":"a.txt"}}`), llmtest.Say(`{"answer":"done"}`))
		dir := folder(t, "a.txt", strings.Repeat("a line\n", lines))
		ask(t, start(t, miniagentic.Options{Client: toolless{model}, Workspace: dir}), "Count them")
		sent := model.Requests()[1].Messages
		if result := sent[len(sent)-1].Content(); strings.HasSuffix(result, "Count them") != repeated {
			t.Errorf("%d lines: %s", lines, result)
		}
	}
}
