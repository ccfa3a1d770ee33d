package repair

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"miniagentic/internal/repair/loose"
	"miniagentic/internal/testenv"
	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

// dialects write one edit, given its new text as a JSON string, its new text
// raw, and a line number. The optional parameter comes last, where a cut can lose it.
var dialects = []string{
	`{"path":"a","new":%[1]s,"end_line":%[3]d}`, // the arguments of a structured call
	`{"name":"edit","arguments":{"path":"a","new":%[1]s,"end_line":%[3]d}}`,
	"Now.\n```json\n" + `{"name":"edit","parameters":{"path":"a","new":%[1]s,"end_line":%[3]d}}` + "\n```",
	`<tool_call>{"name":"edit","arguments":{"path":"a","new":%[1]s,"end_line":%[3]d}}</tool_call>`,
	`<function=edit>{"path":"a","new":%[1]s,"end_line":%[3]d}</function>`,
	`[TOOL_CALLS]edit[ARGS]{"path":"a","new":%[1]s,"end_line":%[3]d}`,
	"<｜tool▁call▁begin｜>function<｜tool▁sep｜>edit\n```json\n" + `{"path":"a","new":%[1]s,"end_line":%[3]d}` + "\n```<｜tool▁call▁end｜>",
	`[edit(path='a', new=%[1]s, end_line=%[3]d)]`,
	`<|tool_call>call:edit{path:<|"|>a<|"|>,new:<|"|>%[2]s<|"|>,end_line:%[3]d}<tool_call|>`,
	"<function=edit>\n<parameter=path>\na\n</parameter>\n<parameter=new>\n%[2]s\n</parameter>\n<parameter=end_line>\n%[3]d\n</parameter>\n</function>",
	`<invoke name="edit"><parameter name="path">a</parameter><parameter name="new">%[2]s</parameter><parameter name="end_line">%[3]d</parameter></invoke>`,
	`<tool_call>edit<arg_key>path</arg_key><arg_value>a</arg_value><arg_key>new</arg_key><arg_value>%[2]s</arg_value>` +
		`<arg_key>end_line</arg_key><arg_value>%[3]d</arg_value></tool_call>`,
}

func TestNoPrefixRunsDifferently(t *testing.T) {
	pieces := []string{
		"x", "1", " ", "\n", `"`, "'", `\`, "}", "}}", "]", ")", ",", "é", "😀", "```", "\n```\n", "<think>", "\n</think>\n",
		"</tool_call>", "</function>", "</invoke>", "\n" + lsTagged + "\n", "<function=ls>{}</function>",
	}
	testenv.Property(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6).Draw(t, "text"), "")
		line, size := rapid.IntRange(1, 9999).Draw(t, "line"), rapid.IntRange(1, 40).Draw(t, "size")
		cut := rapid.Bool().Draw(t, "cut")
		want := []run{{"edit", map[string]any{"path": "a", "new": text, "end_line": float64(line)}}}
		for i, dialect := range dialects {
			whole := fmt.Sprintf(dialect, loose.Quote(text), text, line)
			for end := range len(whole) + 1 {
				step := llmtest.Say(whole[:end])
				if i == 0 {
					step = llmtest.Call("edit", whole[:end])
				}
				step.Cut = cut && end < len(whole)
				if got := play(step, size).runs(t); (len(got) > 0 || end == len(whole)) && !reflect.DeepEqual(got, want) {
					t.Fatalf("%q ran as %v", whole[:end], got)
				}
			}
		}
	})
}

func FuzzText(f *testing.F) {
	for _, c := range recordedCases(f) {
		f.Add(c.Content, uint8(1), true)
	}
	f.Add(`{"answer": "a\n\ud83d\ude00"}`, uint8(0), false)
	f.Add("</think>\n0", uint8(1), true)
	f.Fuzz(func(t *testing.T, text string, size uint8, hasTools bool) {
		if len(text) >= proseRun {
			t.Skip("where a runaway is stopped depends on the pieces")
		}
		read := func(size int) outcome {
			return chat(Wrap(chunked(llmtest.Script(llmtest.Say(text)), size), llm.Info{Tools: hasTools}), request())
		}
		whole, split := read(len(text)), read(int(size)+1)
		if whole.summary(t) != split.summary(t) || whole.Message.Text() != split.Message.Text() ||
			whole.streamed(llm.DeltaText) != split.streamed(llm.DeltaText) || whole.Message.Thinking() != split.Message.Thinking() {
			t.Fatalf("whole: %+v\nsplit: %+v", whole, split)
		}
	})
}

func FuzzCall(f *testing.F) {
	for _, c := range recordedCases(f) {
		for _, call := range c.ToolCalls {
			f.Add(call.Name, call.Arguments, `{"properties":{"path":{"type":"array","items":{"type":"integer"}}},"required":["path"]}`)
		}
	}
	f.Fuzz(func(t *testing.T, name, args, schema string) {
		req := request()
		req.Tools = append([]llm.ToolSpec{{Name: "search", Schema: []byte(schema)}}, tools...)
		o := chat(Wrap(llmtest.Script(llmtest.Call(name, args).And("search", args)), llm.Info{}), req)
		o.runs(t)
		for _, call := range o.Message.Calls() {
			if again := check(call, req.Tools, false); call.Invalid == "" && again[0].Invalid != "" {
				t.Fatalf("the repaired call %+v is refused: %s", call, again[0].Invalid)
			}
		}
	})
}
