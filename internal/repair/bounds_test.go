package repair

import (
	"context"
	"errors"
	"strings"
	"testing"

	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

func TestThinkingBudget(t *testing.T) {
	thoughts, answer := numbered("Option %d. ", 20_000), llmtest.Say("Yes.")
	for _, c := range []struct {
		why           string
		window, tries int
		first, second llmtest.Step
		text          string
	}{
		{"within a large window", 65536, 1, llmtest.Step{Thinking: thoughts, Text: "Yes."}, answer, "Yes."},
		{"past a small one", 8192, 2, llmtest.Step{Thinking: thoughts, Hang: true}, answer, "Yes."},
		{"in tags", 8192, 2, llmtest.Step{Text: "<think>" + thoughts, Hang: true}, answer, "Yes."},
		{"cut by the limit", 8192, 2, llmtest.Step{Thinking: "Hm", Cut: true}, answer, "Yes."},
		{"unable to stop", 8192, 2, llmtest.Step{Thinking: thoughts, Hang: true}, llmtest.Step{Thinking: thoughts, Hang: true}, ""},
	} {
		script := llmtest.Script(c.first, c.second)
		o := chat(Wrap(chunked(script, 7), llm.Info{Tools: true, Window: c.window}), request())
		requests, retried := script.Requests(), c.tries == 2
		if len(requests) != c.tries || requests[c.tries-1].SkipThinking != retried || (o.streamed(llm.DeltaRetry) != "") != retried ||
			o.Message.Text() != c.text || (o.summary(t) == "malformed") != (c.text == "") {
			t.Errorf("%s: %d requests gave %q, %v", c.why, len(requests), o.Message.Text(), o.err)
		}
	}
}

func TestRunawayRepetition(t *testing.T) {
	const write = `<tool_call>{"name":"write","arguments":{"path":"a","content":"`
	sentences := strings.Repeat("Let me check the file again. ", 2000)
	for _, c := range []struct {
		why    string
		step   llmtest.Step
		within int
	}{
		{"text", llmtest.Step{Text: sentences}, 3000},
		{"thinking", llmtest.Step{Thinking: sentences}, 3000},
		{"Chinese", llmtest.Step{Text: strings.Repeat("让我再检查一下这个文件。", 2000)}, 3000},
		{"a list", llmtest.Step{Text: strings.Repeat("cat, echo, ", 2000)}, 3000},
		{"white space", llmtest.Step{Text: strings.Repeat(" \n", 9000)}, 3000},
		{"paragraphs", llmtest.Step{Text: strings.Repeat(numbered("Now I take step %d of the plan. ", 1500), 50)}, 9000},
		{"a call", llmtest.Step{Text: write + sentences}, 9000},
		{"data in a call", llmtest.Step{Text: write + strings.Repeat("0,", 50_000)}, 18_000},
	} {
		o := play(c.step, 5)
		seen := len(o.streamed(llm.DeltaText) + o.streamed(llm.DeltaThinking) + o.streamed(llm.DeltaCall))
		if o.summary(t) != "malformed" || o.err.Error() != errRepeating.Error() || seen > c.within {
			t.Errorf("%s: %v after %d bytes", c.why, o.err, seen)
		}
	}
	for _, text := range []string{
		numbered("| row %d | yes | yes | no |\n", 100_000),
		strings.Repeat("| none | none |\n", 300),
		numbered("func Test%d(t *testing.T) {\n"+strings.Repeat("\tcheck(t)\n", 30)+"}\n", 100_000),
		write + strings.Repeat(`0,0,0,0,0,0,0,0\n`, 500) + `"}}`,
	} {
		if o := play(llmtest.Say(text), 5); o.err != nil {
			t.Errorf("%.40q: %v", text, o.err)
		}
	}
	if o := play(llmtest.Say(write+sentences+`"}}`), 1<<20); o.err != nil {
		t.Errorf("a call that has ended: %v", o.err)
	}
}

func TestCancelIsNoRunaway(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	model := Wrap(llmtest.Script(llmtest.Step{Thinking: numbered("%d ", 50_000), Hang: true}), capable)
	if _, err := model.Chat(ctx, request(), func(llm.Delta) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestReplyLimit(t *testing.T) {
	for _, c := range []struct {
		info                llm.Info
		prompt, given, want int
	}{
		{llm.Info{Window: 32768}, 100, 0, 16384},
		{llm.Info{Window: 32768}, 100, 50, 50},
		{llm.Info{Window: 32768}, 80_000, 0, 0},
		{llm.Info{Window: 32768, Hosted: true}, 100, 0, 0},
		{llm.Info{}, 100, 0, 0},
	} {
		script, req := llmtest.Script(llmtest.Say("a")), request(llm.UserText(strings.Repeat("x", c.prompt)))
		req.MaxTokens = c.given
		if chat(Wrap(script, c.info), req); script.Requests()[0].MaxTokens != c.want {
			t.Errorf("%+v: got %d", c, script.Requests()[0].MaxTokens)
		}
	}
}
