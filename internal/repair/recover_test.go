package repair

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

const (
	lsJSON   = `{"name": "ls", "arguments": {"path": "a"}}`
	lsTagged = "<tool_call>\n" + lsJSON + "\n</tool_call>"
	lsRun    = `ls {"path":"a"}`
)

func TestTextCalls(t *testing.T) {
	const same = "(unchanged)"
	for _, c := range []struct{ why, reply, calls, text string }{
		{"after a sentence", "Looking. " + lsTagged, lsRun, "Looking. "},
		{"after a diagnosis", "It looks like a bug, so:\n" + lsTagged, lsRun, "It looks like a bug, so:\n"},
		{"after an intention", "Let me see the content of a:\n" + lsTagged, lsRun, "Let me see the content of a:\n"},
		{"after a file's name", "Next is example.go:\n" + lsTagged, lsRun, "Next is example.go:\n"},
		{"after a code block", "```go\nx\n```\n" + lsTagged, lsRun, "```go\nx\n```\n"},
		{"prose between calls", lsTagged + "\nAnd:\n" + lsTagged, lsRun + "\n" + lsRun, "\nAnd:\n"},
		{"no closing tag", "<tool_call>" + lsJSON, lsRun, ""},
		{"flat arguments", `<tool_call>{"name":"ls","path":"a"}</tool_call>`, lsRun, ""},
		{"the wire's own form", `{"tool_calls":[{"id":"1","type":"function","function":{"name":"ls","arguments":"{\"path\":\"a\"}"}}]}`, lsRun, ""},
		{"DeepSeek 3.1", `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>ls<｜tool▁sep｜>{"path":"a"}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`, lsRun, ""},
		{"Mistral with an id", `Ok[TOOL_CALLS]ls[CALL_ID]abc123XYZ[ARGS]{"path":"a"}`, lsRun, "Ok"},
		{"Gemma printing", "```tool_code\nprint(default_api.ls(path='a'))\n```", lsRun, ""},
		{"GLM on lines", "<tool_call>ls\n<arg_key>path</arg_key>\n<arg_value>a</arg_value>\n</tool_call>", lsRun, ""},
		{"Python alone", `write(path=r'\n', content="""\x41"b"\n""")`, `write {"path":"\\n","content":"A\"b\"\n"}`, ""},
		{"tags in a value", "<function=note><parameter=content><parameter=a>b</parameter></function></parameter></function>",
			`note {"content":"<parameter=a>b</parameter></function>"}`, ""},
		{"thinking tags in a value", "<function=note><parameter=content>\n<think>a</think>\n</parameter></function>", `note {"content":"<think>a</think>"}`, ""},
		{"an unknown tool in tags", `<tool_call>{"name":"greet","arguments":{}}</tool_call>`, "greet invalid: " + unknownTool("greet", tools), ""},

		{"prose after a call", lsTagged + "\nThat lists it.", "malformed", ""},
		{"prose on a call's line", lsTagged + " Done.", "malformed", ""},
		{"prose after opening JSON", lsJSON + "\nThat lists it.", "malformed", ""},
		{"a call passed over", "First:\n" + lsJSON + "\nThen:\n" + lsJSON, "malformed", ""},
		{"broken JSON", "Here.\n" + `{"name":"write","arguments":{"path":"a","content":"say "hi""}}`, "malformed", ""},
		{"nonsense in tags", "<tool_call>\nlist the folder\n</tool_call>", "malformed", ""},
		{"a second call cut off", lsTagged + "\n<tool_call>\n{", "malformed", ""},
		{"an unclosed parameter", "<function=write><parameter=path>a<parameter=content>b</parameter></function>", "malformed", ""},
		{"declined", "I will not run the following:\n" + lsTagged, "malformed", ""},
		{"presented", "Here is the content of a.txt:\n```json\n" + lsJSON + "\n```", "malformed", ""},
		{"under a heading", "### Example\n```json\n" + lsJSON + "\n```", "malformed", ""},
		{"a second example", "For example:\n" + lsTagged + "\nor\n" + lsTagged, "malformed", ""},
		{"offered", "Shall I run this?\n" + lsTagged, "malformed", ""},
		{"a line as read shows it", "3|" + lsTagged, "malformed", ""},
		{"quoted in a list", "- > " + lsTagged, "malformed", ""},
		{"in open thinking", "[THINK]Maybe\n" + lsTagged, "malformed", ""},

		{"fenced in a list", "1. ```\n   " + lsTagged, "", same},
		{"an example that ends the reply", "For example, send:\n```json\n" + lsJSON + "\n```", "", same},
		{"a file's content", "The file contains:\n" + lsTagged, "", same},
		{"in a sentence", "Send " + lsTagged + " to list it.", "", same},
		{"in quotes", `It says "<function=ls>{}</function>`, "", same},
		{"indented code", "So:\n\n    <tool_call>" + lsJSON + "</tool_call>", "", same},
		{"in a longer fence", "````\n```\n" + lsTagged + "\n````", "", same},
		{"a mention", "The <tool_call> tag opens a call (see [the docs](x))", "", same},
		{"an outline", "Calls go:\n" + `{"name":"ls","arguments":{...}}` + "\nand so on.", "", same},
		{"a definition", `{"name":"ls","description":"a","parameters":{}}`, "", same},
		{"a function's name", "read() returns bytes.\n[]\n[x] done", "", same},
		{"a thinking tag in prose", "Use <think> and </think> tags.", "", same},
	} {
		if c.text == same {
			c.text = c.reply
		}
		for size := 1; size <= len(c.reply); size++ {
			o := play(llmtest.Say(c.reply), size)
			if got := o.summary(t); got != c.calls || o.Message.Text() != c.text || o.err == nil && o.streamed(llm.DeltaText) != c.text {
				t.Errorf("%s, in pieces of %d: got %q with text %q, streamed as %q", c.why, size, got, o.Message.Text(), o.streamed(llm.DeltaText))
				break
			}
		}
	}
}

func TestThinkTags(t *testing.T) {
	for _, c := range []struct{ reply, thinking, text, calls string }{
		{"<think>a < b</think>\n\nYes.", "a < b", "Yes.", ""},
		{"<think>Maybe\n" + lsTagged, "Maybe\n" + lsTagged, "", ""},
		{"Maybe\n<function=run>{}</function>\nNo.\n</think>\n" + lsTagged, "Maybe\n<function=run>{}</function>\nNo.\n", "", lsRun},
	} {
		for size := 1; size <= len(c.reply); size++ {
			o := play(llmtest.Say(c.reply), size)
			if o.summary(t) != c.calls || o.Message.Text() != c.text || *o.Message.Parts[0].Reasoning != (llm.Reasoning{Text: c.thinking, Format: "think-tags"}) {
				t.Fatalf("%q in pieces of %d: got %+v", c.reply, size, o)
			}
			if strings.HasPrefix(c.reply, "<think>") && (o.streamed(llm.DeltaThinking) != c.thinking || o.streamed(llm.DeltaText) != c.text) {
				t.Fatalf("%q in pieces of %d: streamed %v", c.reply, size, o.deltas)
			}
		}
	}
}

func TestLostCalls(t *testing.T) {
	for _, c := range []struct {
		why  string
		step llmtest.Step
		lost bool
	}{
		{"swallowed", llmtest.Step{Usage: llm.Usage{Output: 30}}, true},
		{"an end token", llmtest.Step{Usage: llm.Usage{Output: 1}}, false},
		{"thinking", llmtest.Step{Thinking: "hm", Usage: llm.Usage{Output: 30}}, false},
		{"cut after a call", llmtest.Step{Text: lsTagged, Cut: true, Usage: llm.Usage{Output: 30}}, true},
		{"cut in a marker", llmtest.Step{Text: "So <tool_ca", Cut: true}, true},
		{"cut in prose", llmtest.Step{Text: "So far", Cut: true}, false},
	} {
		failure, lost := errors.AsType[*llm.Error](play(c.step, 3).err)
		if lost != c.lost || lost && (failure.Kind != llm.Malformed || failure.Usage != c.step.Usage) {
			t.Errorf("%s: got %+v", c.why, failure)
		}
	}
}

func TestAnswerOnly(t *testing.T) {
	req := request()
	req.AnswerOnly = true
	for _, step := range []llmtest.Step{llmtest.Say("Done.\n" + lsTagged), llmtest.Say("Done.\n<tool_call>{"), llmtest.Say("Done.\n").And("ls", "{}")} {
		o := chat(Wrap(chunked(llmtest.Script(step), 2), capable), req)
		if o.summary(t) != "" || o.Message.Text() != "Done.\n" || o.streamed(llm.DeltaText) != "Done.\n" {
			t.Errorf("%q: got %+v", step.Text, o)
		}
	}
}

func TestStreaming(t *testing.T) {
	// Each fragment is passed on, as the given kind, before the next arrives.
	fragments := []llm.Delta{
		{Text: "Hello"}, {Text: " a < b"}, {Text: " [link](x) "}, {Text: "<div>\n"}, {Text: "```go\nif x {"}, {Text: "\n```\n"},
		{Text: "```json\n{\"name\": \"pkg\""}, {Text: "}\n```\n"}, {Text: `{"port":`}, {Text: "1}\n"},
		{Kind: llm.DeltaCall, Text: "<tool_call>{"}, {Kind: llm.DeltaCall, Text: `"name":"ls"}`},
	}
	var seen []llm.Delta
	model := llm.ModelFunc(func(_ context.Context, _ llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
		emit(llm.Delta{Text: "<tool_call>"})
		emit(llm.Delta{Kind: llm.DeltaRetry})
		text := ""
		for _, fragment := range fragments {
			seen, text = nil, text+fragment.Text
			emit(llm.Delta{Text: fragment.Text})
			if got := (outcome{deltas: seen}).streamed(fragment.Kind); got != fragment.Text {
				t.Errorf("%q came as %v", fragment.Text, seen)
			}
		}
		return llm.Reply{Message: llm.AssistantText(text)}, nil
	})
	reply, err := Wrap(model, capable).Chat(t.Context(), request(), func(delta llm.Delta) { seen = append(seen, delta) })
	if got := (outcome{Reply: reply, err: err}).summary(t); got != "ls {}" {
		t.Errorf("got %q", got)
	}
}

func TestModelThatDoesNotStream(t *testing.T) {
	model := llm.ModelFunc(func(context.Context, llm.Request, func(llm.Delta)) (llm.Reply, error) {
		return llm.Reply{Message: llm.AssistantText(lsTagged)}, nil
	})
	if got := chat(Wrap(model, capable), request()).summary(t); got != lsRun {
		t.Errorf("got %q", got)
	}
}

// numbered returns about size bytes of a format, filled with 0, 1, 2 and so on.
func numbered(format string, size int) string {
	var text strings.Builder
	for i := 0; text.Len() < size; i++ {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func BenchmarkStream(b *testing.B) {
	for _, size := range []int{1 << 18, 1 << 20} {
		for _, c := range [][2]string{
			{"prose", numbered("Line %d has `code`, a [link](x) and a < b.\n", size)},
			{"data", numbered("{\"id\": %d, \"name\": \"a\"}\n", size)},
			{"call", `<tool_call>{"name":"write","arguments":{"path":"a","content":"` + numbered(`line %d\n`, size) + `"}}</tool_call>`},
			{"answer", `{"answer": "` + numbered(`line %d\n`, size) + `"}`},
		} {
			b.Run(fmt.Sprintf("%s/%dKB", c[0], size>>10), func(b *testing.B) {
				b.SetBytes(int64(len(c[1])))
				for b.Loop() {
					model := Wrap(chunked(llmtest.Script(llmtest.Say(c[1])), 4), llm.Info{Tools: c[0] != "answer"})
					if _, err := model.Chat(b.Context(), request(), func(llm.Delta) {}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
