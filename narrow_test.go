package miniagentic_test

import (
	"context"
	"encoding/json"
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
		write       = `{"name":"write","arguments":{"path":"b.txt","content":""}}`
		writeAway   = `{"name":"write","arguments":{"path":"/home/user/b.txt","content":""}}`
	)
	model := llmtest.Script(llmtest.Say(read), llmtest.Say(read), llmtest.Say(write), llmtest.Say(`{"answer":"done"}`))
	dir := folder(t, "src/a.txt", "a", ".gitignore", "*.log", "out.log", "")
	ask(t, start(t, miniagentic.Options{Client: toolless{model}, Workspace: dir, Without: []string{"run"}}), "go")

	for n, replies := range []map[string]bool{
		{read: true, readIgnored: true, readAbsent: false, edit: false, write: true, writeAway: false},
		{read: true, edit: true},
		{read: false, edit: true}, // after a repeat
		{read: true, readAbsent: true},
	} {
		var schema jsonschema.Schema
		check(t, json.Unmarshal(model.Requests()[n].Schema, &schema))
		grammar, err := schema.Resolve(nil)
		check(t, err)
		for text, allowed := range replies {
			var reply any
			check(t, json.Unmarshal([]byte(text), &reply))
			if (grammar.Validate(reply) == nil) != allowed {
				t.Errorf("request %d should allow %s: %v", n, text, allowed)
			}
		}
	}
}
