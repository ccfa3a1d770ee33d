package repair

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

// tools are declared as "name param param?:type".
var tools = specs(
	"tree path? depth?:integer", "ls path?", "find pattern path?", "grep pattern path? glob?",
	"read path start_line?:integer end_line?:integer", "edit path old? new start_line?:integer end_line?:integer",
	"write path content", "mkdir path", "run command timeout?:number background?:boolean network?:boolean",
	"note content? category?", "skill name",
)

var capable = llm.Info{Name: "m", Tools: true}

func specs(declarations ...string) []llm.ToolSpec {
	var specs []llm.ToolSpec
	for _, declaration := range declarations {
		words := strings.Fields(declaration)
		var properties, required []string
		for _, word := range words[1:] {
			name, kind, _ := strings.Cut(word+":string", ":")
			kind, _, _ = strings.Cut(kind, ":")
			name, optional := strings.CutSuffix(name, "?")
			properties = append(properties, `"`+name+`":{"type":"`+kind+`"}`)
			if !optional {
				required = append(required, `"`+name+`"`)
			}
		}
		schema := `{"type":"object","properties":{` + strings.Join(properties, ",") + `},"required":[` + strings.Join(required, ",") + `]}`
		specs = append(specs, llm.ToolSpec{Name: words[0], Description: "Does " + words[0] + ".", Schema: json.RawMessage(schema)})
	}
	return specs
}

// chunked returns model with its fragments split into pieces of size bytes.
func chunked(model llm.Model, size int) llm.Model {
	return llm.ModelFunc(func(ctx context.Context, req llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
		return model.Chat(ctx, req, func(delta llm.Delta) {
			for text := delta.Text; text != "" && ctx.Err() == nil; text = text[len(delta.Text):] {
				delta.Text = text[:min(size, len(text))]
				emit(delta)
			}
		})
	})
}

// outcome is all that the loop sees of one request.
type outcome struct {
	llm.Reply
	err    error
	deltas []llm.Delta
}

func chat(model llm.Model, req llm.Request) outcome {
	var o outcome
	o.Reply, o.err = model.Chat(context.Background(), req, func(delta llm.Delta) { o.deltas = append(o.deltas, delta) })
	return o
}

func request(history ...llm.Message) llm.Request {
	return llm.Request{System: "Be brief.", Tools: tools, Messages: append([]llm.Message{llm.UserText("go")}, history...)}
}

// play returns the outcome of one reply, streamed in pieces of size bytes.
func play(step llmtest.Step, size int) outcome {
	return chat(Wrap(chunked(llmtest.Script(step), size), capable), request())
}

func (o outcome) streamed(kind llm.DeltaKind) string {
	var text strings.Builder
	for _, delta := range o.deltas {
		if delta.Kind == kind {
			text.WriteString(delta.Text)
		}
	}
	return text.String()
}

type run struct {
	Name string
	Args map[string]any
}

// runs checks the contract of Wrap, and returns the calls that would run.
func (o outcome) runs(t interface{ Fatalf(string, ...any) }) []run {
	if failure, ok := errors.AsType[*llm.Error](o.err); o.err != nil && (!ok || failure.Kind != llm.Malformed || failure.Hint == "") {
		t.Fatalf("unexpected error: %v", o.err)
	}
	runs, ids := []run{}, map[string]bool{}
	for _, call := range o.Message.Calls() {
		var args map[string]any
		if err := json.Unmarshal([]byte(call.Args), &args); args == nil {
			t.Fatalf("arguments %q are no object: %v", call.Args, err)
		}
		if !safe.MatchString(call.ID) || len(call.ID) > 40 || ids[call.ID] || !safe.MatchString(call.Name) {
			t.Fatalf("unusable id or name in %+v", call)
		}
		ids[call.ID] = true
		if call.Invalid == "" {
			runs = append(runs, run{call.Name, args})
		}
	}
	return runs
}

var safe = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// summary is a line for each call, "malformed", or nothing.
func (o outcome) summary(t *testing.T) string {
	t.Helper()
	if o.runs(t); o.err != nil {
		return "malformed"
	}
	var lines []string
	for _, call := range o.Message.Calls() {
		if call.Invalid != "" {
			call.Args = "invalid: " + call.Invalid
		}
		lines = append(lines, call.Name+" "+call.Args)
	}
	return strings.Join(lines, "\n")
}

type recorded struct {
	ID, Content string
	ToolCalls   []struct{ Name, Arguments string } `json:"tool_calls"`
	Expect      struct{ Calls []run }
}

func recordedCases(t testing.TB) []recorded {
	t.Helper()
	data, err := os.ReadFile("../../testdata/cases/toolcalls.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var cases []recorded
	for line := range strings.Lines(string(data)) {
		var c recorded
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

func TestRecordedCases(t *testing.T) {
	for _, c := range recordedCases(t) {
		t.Run(c.ID, func(t *testing.T) {
			step := llmtest.Say(c.Content)
			for _, call := range c.ToolCalls {
				step = step.And(call.Name, call.Arguments)
			}
			for size := 1; size <= len(c.Content)+1; size++ {
				o := play(step, size)
				if got := o.runs(t); !reflect.DeepEqual(got, c.Expect.Calls) {
					t.Fatalf("in pieces of %d: got %v, want %v (%v)", size, got, c.Expect.Calls, o.err)
				}
				shown := o.streamed(llm.DeltaText)
				switch {
				case len(c.Expect.Calls) > 0 || strings.Contains(c.ID, "-cut-"):
					if strings.ContainsAny(shown+o.Message.Text(), "<>{}[]`") {
						t.Fatalf("in pieces of %d: markup in %q or %q", size, shown, o.Message.Text())
					}
					if len(c.Expect.Calls) == 0 && o.summary(t) == "" {
						t.Fatal("no correction for a call that was cut off")
					}
				case len(c.ToolCalls) > 0:
					if !strings.Contains(o.summary(t), "invalid: ") {
						t.Fatal("no correction for an invalid call")
					}
				default:
					want := c.Content
					if _, after, ok := strings.Cut(want, "</think>\n"); ok {
						want = after
					}
					if shown != want || o.Message.Text() != want {
						t.Fatalf("in pieces of %d: shown %q, kept %q (%v)", size, shown, o.Message.Text(), o.err)
					}
				}
			}
		})
	}
}
