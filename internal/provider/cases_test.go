package provider

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"miniagentic/llm"
	"miniagentic/llm/llmtest"
	"miniagentic/tool"
)

func spec[In any](name string) llm.ToolSpec {
	schema := tool.New(name, "", tool.Reads, func(context.Context, In) (tool.Result, error) { return tool.Result{}, nil }).Schema
	return llm.ToolSpec{Name: name, Description: "The " + name + " tool.", Schema: schema}
}

// coreTools has the names and parameters that the cases are written for.
var coreTools = sync.OnceValue(func() []llm.ToolSpec {
	type (
		path struct {
			Path string `json:"path"`
		}
		folder struct {
			Path string `json:"path,omitempty"`
		}
		lines struct {
			path
			Start int `json:"start_line,omitempty"`
			End   int `json:"end_line,omitempty"`
		}
		search struct {
			folder
			Pattern string `json:"pattern"`
		}
	)
	return []llm.ToolSpec{
		spec[lines]("read"), spec[folder]("ls"), spec[search]("find"), spec[path]("mkdir"),
		spec[struct {
			folder
			Depth int `json:"depth,omitempty"`
		}]("tree"),
		spec[struct {
			search
			Glob string `json:"glob,omitempty"`
		}]("grep"),
		spec[struct {
			lines
			Old string `json:"old,omitempty"`
			New string `json:"new"`
		}]("edit"),
		spec[struct {
			path
			Content string `json:"content"`
		}]("write"),
		spec[struct {
			Command string `json:"command"`
		}]("run"),
	}
})

// Ollama's wire holds arguments as a JSON object, so these cases cannot cross it.
// Its parser fails instead, and the model is asked for the call again.
var notObjects = strings.Fields(`double-encoded raw-newline-and-tab invalid-escape-in-regex stray-closing-bracket
	two-objects-from-index-zero no-cut-mid-string no-cut-command no-cut-after-complete-value`)

// These end inside a call that is written as text, which is asked for again too.
var cutInText = []string{"no-hermes-cut-mid-string", "no-qwen-xml-cut-mid-value"}

func TestToolCallCases(t *testing.T) {
	data, err := os.ReadFile("../../testdata/cases/toolcalls.jsonl")
	if err != nil || len(data) == 0 {
		t.Fatal("no cases: ", err)
	}
	type call struct {
		Name string
		Args map[string]any
	}
	forEach(t, allTargets[:4], func(t *testing.T, to target) {
		for line := range strings.Lines(string(data)) {
			var c struct {
				ID, Content string
				Calls       []struct{ Name, Arguments string } `json:"tool_calls"`
				Expect      struct{ Calls []call }
			}
			if err := json.Unmarshal([]byte(line), &c); err != nil {
				t.Fatal(err)
			}
			t.Run(c.ID, func(t *testing.T) {
				step := llmtest.Say(c.Content)
				for _, written := range c.Calls {
					step = step.And(written.Name, written.Arguments)
				}
				talk := converse(t, to.serve(t, to.server(llmtest.Script(step, llmtest.Say("Done.")))))
				reply, err := talk.try(t.Context(), llm.UserText("Go."))
				if slices.Contains(cutInText, c.ID) || to.provider == Ollama && slices.Contains(notObjects, c.ID) {
					if !llm.IsKind(err, llm.Malformed) {
						t.Fatalf("got %+v, %v; want a malformed call", reply, err)
					}
					return
				}
				if err != nil {
					t.Fatal(err)
				}
				got := []call{}
				for _, made := range reply.Message.Calls() {
					if made.Invalid == "" {
						got = append(got, call{Name: made.Name})
						if err := json.Unmarshal([]byte(made.Args), &got[len(got)-1].Args); err != nil {
							t.Fatal(err)
						}
					}
				}
				if diff := cmp.Diff(c.Expect.Calls, got); diff != "" {
					t.Errorf("calls (-want +got):\n%s", diff)
				}
				if len(reply.Message.Calls()) == 0 && (len(c.Calls) > 0 || talk.shown[llm.DeltaText] == "") {
					t.Error("what did not run was neither corrected nor shown")
				}
				// The server must take the reply back, whatever was in it.
				talk.say(t, append(talk.results(), llm.UserText("Go on."))...)
			})
		}
	})
}

func TestReusedIDs(t *testing.T) {
	forEach(t, allTargets, func(t *testing.T, to target) {
		step := llmtest.Step{Calls: []llm.Call{{ID: "x", Name: "ls", Args: `{"path":"a"}`}, {ID: "x", Name: "ls", Args: `{"path":"b"}`}, {ID: "x", Name: "tree"}}}
		c := converse(t, to.serve(t, to.server(llmtest.Script(step, step, llmtest.Say("Done.")))))
		c.say(t, llm.UserText("List."))
		c.say(t, c.results()...)
		c.say(t, c.results()...)
		if got := transcript(c.Messages); got[1] != `assistant:  ls{"path":"a"} ls{"path":"b"} tree{}` || got[5] != got[1] {
			t.Errorf("history = %q", got)
		}
	})
}
