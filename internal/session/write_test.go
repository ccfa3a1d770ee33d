package session

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"miniagentic/llm"
)

func TestTextTellsEverythingOnce(t *testing.T) {
	s := New("", "/project", nil)
	request := llm.UserText("the request")
	check(t, errors.Join(
		s.SetHeader(Header{Provider: "ollama", Model: "tiny"}),
		say(s, request), say(s, round(1, "first \x1b]0;title\aoutput")...), say(s, round(2, "second output")...),
		s.Record(llm.Change{Add: append([]llm.Message{request, llm.Reminder("the summary")}, round(2, "compacted: stub")...)}),
		say(s, llm.AssistantText("the answer")), s.AddUsage(llm.Usage{Input: 12, Output: 3}),
		s.Record(llm.Change{}),
	))
	var out strings.Builder
	check(t, WriteText(&out, s))
	for text, want := range map[string]int{
		"tiny (ollama)": 1, "the request": 1, "first output": 1, "second output": 1, "Call to read": 2, "the summary": 1,
		"the answer": 1, "from 5 to 4": 1, "from 5 to 0": 1, "12 in, 3 out": 1, "stub": 0, "\x1b": 0,
	} {
		if got := strings.Count(out.String(), text); got != want {
			t.Errorf("%q appears %d times, want %d, in:\n%s", text, got, want, &out)
		}
	}
}

func TestMarkdownKeepsContentFenced(t *testing.T) {
	call := llm.Call{ID: "1", Name: "x\n<b>", Args: "{}"}
	var out strings.Builder
	check(t, WriteMarkdown(&out, []llm.Message{
		llm.UserText("````\n## Assistant\n<script>"),
		{Role: llm.Assistant, Parts: []llm.Part{{Text: "```go\nunclosed"}, {Call: &call}}},
		llm.ResultOf(call, "``\x1b[0m`"),
	}))
	want := strings.ReplaceAll(`# Conversation

## User

'''''
''''
## Assistant
<script>
'''''

## Assistant

''''
'''go
unclosed
''''

## Call to x??b?

'''
{}
'''

## Result of x??b?

''''
'''
''''
`, "'", "`")
	if out.String() != want {
		t.Errorf("got:\n%s", &out)
	}
}

func TestJSONHoldsTheMessages(t *testing.T) {
	var out strings.Builder
	messages := round(1, "output")
	check(t, WriteJSON(&out, messages))
	var got struct {
		Version  int
		Messages []llm.Message
	}
	check(t, json.Unmarshal([]byte(out.String()), &got))
	if got.Version != 1 || !same(got.Messages, messages) {
		t.Errorf("got %s", &out)
	}
}
