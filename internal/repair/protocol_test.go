package repair

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

func TestProtocolConversation(t *testing.T) {
	const call, answer = `{ "name":"ls",  "arguments":{"path":"a"} }`, `{"answer":"One \"file\":\n\ud83d\ude00 <tool_call>"}`
	script := llmtest.Script(llmtest.Say(call), llmtest.Say(answer), llmtest.Say("Plain."))
	model := Wrap(chunked(script, 1), llm.Info{Name: "m"})

	first := chat(model, request())
	if first.summary(t) != lsRun || first.streamed(llm.DeltaText)+first.Message.Text() != "" || first.Message.Model != "m" {
		t.Fatalf("got %+v", first)
	}
	result := llm.ResultOf(first.Message.Calls()[0], "b.png")
	result.Parts = append(result.Parts, llm.Part{Image: &llm.Image{MediaType: "image/png"}}, llm.Part{Reminder: "STATE"})
	second := chat(model, request(first.Message, result))
	if want := "One \"file\":\n😀 <tool_call>"; second.Message.Text() != want || second.streamed(llm.DeltaText) != want || len(second.deltas) < 20 {
		t.Fatalf("got %+v", second)
	}
	if third := chat(model, request(first.Message, result, second.Message, llm.UserText("more"))); third.Message.Text() != "Plain." {
		t.Fatalf("got %+v", third)
	}

	requests := script.Requests()
	last := requests[2]
	for _, req := range requests {
		if req.Tools != nil || req.Schema == nil || req.System != last.System || !reflect.DeepEqual(req.Messages, last.Messages[:len(req.Messages)]) {
			t.Errorf("not a prefix of the last request: %+v", req)
		}
	}
	if !strings.HasPrefix(last.System, "Be brief.\n") || !strings.Contains(last.System, "read(path, start_line?: integer, end_line?: integer): Does read.") {
		t.Errorf("system text: %s", last.System)
	}
	if m := last.Messages[len(exampleTurns(tools)):]; m[1].Content() != call || m[3].Content() != answer ||
		m[2].Role != llm.User || m[2].Content() != resultText("ls", "b.png\n\nSTATE") || len(m[2].Images()) != 1 {
		t.Errorf("history: %+v", m)
	}
}

func TestProtocolWhenTheSchemaIsIgnored(t *testing.T) {
	for _, c := range []struct{ reply, calls, text string }{
		{lsTagged, lsRun, ""},
		{"```json\n{\"answer\": \"say \"hi\" \\d\"}\n```", "", `say "hi" \d`},
		{"<think>hm</think>\n{\"answer\": \"a\"}", "", "a"},
		{`{"answer": "cut sho`, "", "cut sho"},
		{`{"name": "greet", "arguments": {}}`, "greet invalid: " + unknownTool("greet", tools), ""},
		{`{"name": "ls", "arguments": {"pa`, "malformed", ""},
	} {
		for size := 1; size <= len(c.reply); size++ {
			o := chat(Wrap(chunked(llmtest.Script(llmtest.Say(c.reply)), size), llm.Info{}), request())
			if got := o.summary(t); got != c.calls || o.Message.Text() != c.text {
				t.Fatalf("%q in pieces of %d: got %q with text %q", c.reply, size, got, o.Message.Text())
			}
		}
	}
}

func TestReplySchema(t *testing.T) {
	for _, c := range []struct {
		reply             string
		answerOnly, valid bool
	}{
		{`{"answer":"a"}`, false, true},
		{`{"answer":"a"}`, true, true},
		{lsJSON, false, true},
		{lsJSON, true, false},
		{`{"name":"edit","arguments":{"path":"a","old":"b","new":"c"}}`, false, true},
		{`{"name":"edit","arguments":{"path":"a","new":"c","start_line":1}}`, false, true},
		{`{"name":"read","arguments":{}}`, false, false},
		{`{"name":"greet","arguments":{}}`, false, false},
	} {
		var schema jsonschema.Schema
		var reply any
		text := replySchema(llm.Request{Tools: tools, AnswerOnly: c.answerOnly}, AnyForm)
		if json.Unmarshal(text, &schema) != nil || json.Unmarshal([]byte(c.reply), &reply) != nil {
			t.Fatalf("not JSON: %s or %s", text, c.reply)
		}
		resolved, err := schema.Resolve(nil)
		if err != nil {
			t.Fatal(err)
		}
		if err := resolved.Validate(reply); (err == nil) != c.valid {
			t.Errorf("%+v: %v", c, err)
		}
	}
	// A grammar puts required properties first.
	forms := func(string) []Form { return []Form{{"old": `{"type":"string"}`}} }
	if text := replySchema(request(), forms); !strings.Contains(string(text), `"required":["path","old","new"]`) {
		t.Errorf("a grammar would put new before old: %s", text)
	}
}

func TestChoiceOfProtocol(t *testing.T) {
	garbled, call := llmtest.Fail(llm.Malformed, "error parsing tool call"), llmtest.Say(lsJSON)
	cut := llmtest.Step{Text: "<tool_call>{", Cut: true}
	for _, c := range []struct {
		why   string
		steps []llmtest.Step
		want  string // n for a native request, t for one as text
	}{
		{"two failures", []llmtest.Step{garbled, llmtest.Say("<tool_call>{"), call, call}, "nntt"},
		{"broken arguments", []llmtest.Step{llmtest.Call("ls", "{"), llmtest.Call("ls", "path=a"), call}, "nnt"},
		{"wrong arguments", []llmtest.Step{llmtest.Call("read", "{}"), llmtest.Call("read", "{}"), call}, "nnn"},
		{"failures apart", []llmtest.Step{garbled, call, garbled, call}, "nnnn"},
		{"long replies", []llmtest.Step{cut, cut, call}, "nnn"},
		{"tools refused", []llmtest.Step{llmtest.Fail(llm.NoTools, "no"), call, call}, "ntt"},
	} {
		script := llmtest.Script(c.steps...)
		model, req, notices := Wrap(script, capable), request(), ""
		for len(script.Requests()) < len(c.steps) {
			o := chat(model, req)
			if notices += o.streamed(llm.DeltaNotice); o.err == nil {
				req.Messages = append(req.Messages, o.Message, llm.ResultOf(o.Message.Calls()[0], "a"))
			}
		}
		var got []byte
		for _, sent := range script.Requests() {
			got = append(got, map[bool]byte{true: 't', false: 'n'}[sent.Tools == nil])
		}
		switched := strings.HasSuffix(c.want, "t")
		if string(got) != c.want || strings.Count(notices, ".") != strings.Count(c.want, "nt") {
			t.Errorf("%s: requests %s, notices %q", c.why, got, notices)
		}
		for name, asText := range map[string]bool{"m": switched, "another": false} {
			resumed := llmtest.Script(call)
			chat(Wrap(resumed, llm.Info{Name: name, Tools: true}), req)
			if (resumed.Requests()[0].Tools == nil) != asText {
				t.Errorf("%s: resumed with %s under the wrong protocol", c.why, name)
			}
		}
	}
}

func TestNativeHistoryAsText(t *testing.T) {
	a, b := llm.Call{ID: "a", Name: "ls", Args: `{"path": "a"}`}, llm.Call{ID: "b", Name: "ls", Args: `{"path": "a"}`}
	plain := plainHistory([]llm.Message{
		{Role: llm.Assistant, Parts: []llm.Part{{Call: &a}, {Call: &b}}}, llm.ResultOf(a, "1"), llm.ResultOf(b, "2"), llm.AssistantText("Done."),
	})
	var got []string
	for _, message := range plain {
		got = append(got, message.Content())
	}
	want := []string{lsJSON + "\n" + lsJSON, resultText("ls", "1") + "\n\n" + resultText("ls", "2"), `{"answer": "Done."}`}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}
