package miniagentic_test

import (
	"context"
	"encoding/json"
	"fmt"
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
		{read: true},
		{read: true, readAbsent: true, answer: true},
	} {
		wantGrammar(t, model.Requests()[n], replies)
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

func TestInALargeProjectASearchOpensTheWayToWhatItFinds(t *testing.T) {
	files := []string{"z/deep.txt", "needle"}
	for i := range 600 {
		files = append(files, fmt.Sprintf("a/%d.txt", i), "hay")
	}
	model := llmtest.Script(llmtest.Say(`{"name":"grep","arguments":{"pattern":"needle"}}`), llmtest.Say(`{"answer":"done"}`))
	ask(t, start(t, miniagentic.Options{Client: toolless{model}, Workspace: folder(t, files...)}), "go")
	wantGrammar(t, model.Requests()[1], map[string]bool{
		`{"name":"read","arguments":{"path":"z/deep.txt"}}`: true, `{"name":"read","arguments":{"path":"z/made-up.txt"}}`: false,
	})
}
