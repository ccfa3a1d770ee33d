package openai

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	"miniagentic/llm"
	"miniagentic/llm/internal/wire"
)

type chatDelta struct {
	Content          string         `json:"content"`
	Refusal          string         `json:"refusal"`
	ReasoningContent string         `json:"reasoning_content"`
	Reasoning        string         `json:"reasoning"`
	Details          []wire.Object  `json:"reasoning_details"`
	Calls            []callFragment `json:"tool_calls"`
}

type callFragment struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name string    `json:"name"`
		Args arguments `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content"`
}

// arguments is text that some servers send as an object instead of a string.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if data[0] != '"' && data[0] != 'n' {
		*a = arguments(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(a))
}

type chatCall struct {
	id, name string
	args     strings.Builder
	extra    json.RawMessage
}

// chatDecoder implements wire.Decoder.
type chatDecoder struct {
	server *wire.Server
	emit   func(llm.Delta)

	text, thinking strings.Builder
	reasoning      chatReasoning
	calls          []*chatCall
	// open holds the newest call at each index, which some servers reuse.
	open   map[int]*chatCall
	usage  llm.Usage
	finish string
}

func (d *chatDecoder) Event(data []byte) (last bool, err error) {
	if string(data) == "[DONE]" {
		d.finish = cmp.Or(d.finish, "stop")
		return true, nil
	}
	var chunk struct {
		Choices []struct {
			Delta  chatDelta `json:"delta"`
			Finish string    `json:"finish_reason"`
		} `json:"choices"`
		Usage struct {
			Input   int          `json:"prompt_tokens"`
			Output  int          `json:"completion_tokens"`
			Details tokenDetails `json:"prompt_tokens_details"`
		} `json:"usage"`
	}
	if err := d.server.Decode(data, &chunk); err != nil {
		return false, err
	}
	if u := chunk.Usage; u.Input+u.Output > 0 {
		d.usage = llm.Usage{Input: u.Input, Output: u.Output, CacheRead: u.Details.Read, CacheWrite: u.Details.Written}
	}
	for _, choice := range chunk.Choices {
		d.add(choice.Delta)
		d.finish = cmp.Or(choice.Finish, d.finish)
	}
	switch d.finish {
	case "content_filter":
		return false, d.server.Declined()
	case "error", "abort", "insufficient_system_resource":
		return false, &llm.Error{Kind: llm.Transient, Message: d.server.Host() + " broke off the reply: " + d.finish, Hint: "try again"}
	}
	return false, nil
}

func (d *chatDecoder) add(delta chatDelta) {
	text := delta.Content + delta.Refusal
	d.text.WriteString(text)
	// MiniMax may send its thinking both in tags and in a field.
	if !strings.HasPrefix(d.text.String(), "<think>") {
		d.addReasoning(delta)
	}
	wire.Emit(d.emit, llm.DeltaText, text)
	for _, fragment := range delta.Calls {
		d.addCall(fragment)
	}
}

// addReasoning takes the text from one field, since servers repeat it in several.
func (d *chatDecoder) addReasoning(delta chatDelta) {
	var detailed strings.Builder
	for _, fragment := range delta.Details {
		detailed.WriteString(d.addDetail(fragment))
	}
	if delta.ReasoningContent != "" {
		d.reasoning.Field = "reasoning_content"
	} else if delta.Reasoning != "" && d.reasoning.Details == nil {
		d.reasoning.Field = "reasoning"
	}
	text := cmp.Or(delta.ReasoningContent, delta.Reasoning, detailed.String())
	d.thinking.WriteString(text)
	wire.Emit(d.emit, llm.DeltaThinking, text)
}

// addDetail joins the fragments of a block, as its signature covers the whole,
// and returns the new text.
func (d *chatDecoder) addDetail(fragment wire.Object) string {
	key := "text"
	kind, _ := fragment["type"].(string)
	if kind == "reasoning.summary" {
		key = "summary"
	}
	text, _ := fragment[key].(string)
	index, _ := fragment["index"].(float64)
	if n := len(d.reasoning.Details); n > 0 && kind != "reasoning.encrypted" {
		last := d.reasoning.Details[n-1]
		if lastIndex, _ := last["index"].(float64); last["type"] == kind && lastIndex == index {
			before, _ := last[key].(string)
			maps.DeleteFunc(fragment, func(_ string, value any) bool { return value == nil || value == "" })
			maps.Copy(last, fragment)
			last[key] = before + text
			return text
		}
	}
	d.reasoning.Details = append(d.reasoning.Details, fragment)
	return text
}

// addCall starts a new call wherever a name comes with another id, or differs.
// Calls that even this cannot tell apart arrive as one, with several objects.
func (d *chatDecoder) addCall(fragment callFragment) {
	call, name := d.open[fragment.Index], fragment.Function.Name
	if call == nil || name != "" && call.name != "" && (name != call.name || fragment.ID != "" && fragment.ID != call.id) {
		call = &chatCall{}
		d.open[fragment.Index], d.calls = call, append(d.calls, call)
	}
	call.id, call.name = cmp.Or(call.id, fragment.ID), cmp.Or(call.name, name)
	call.args.WriteString(string(fragment.Function.Args))
	if len(fragment.Extra) > len("null") {
		call.extra = fragment.Extra
	}
	wire.Emit(d.emit, llm.DeltaCall, name+string(fragment.Function.Args))
}

func (d *chatDecoder) Reply() (reply llm.Reply, complete bool) {
	sent := d.reasoning
	sent.Extra = map[int]json.RawMessage{}
	var parts []llm.Part
	if d.text.Len() > 0 {
		parts = append(parts, llm.Part{Text: d.text.String()})
	}
	for i, call := range d.calls {
		parts = append(parts, llm.Part{Call: &llm.Call{ID: call.id, Name: call.name, Args: call.args.String()}})
		if call.extra != nil {
			sent.Extra[i] = call.extra
		}
	}
	if sent.Field != "" || sent.Details != nil || len(sent.Extra) > 0 {
		opaque, _ := json.Marshal(sent) // it was decoded from JSON
		parts = append([]llm.Part{{Reasoning: &llm.Reasoning{Text: d.thinking.String(), Format: chatFormat, Opaque: string(opaque)}}}, parts...)
	}
	return llm.Reply{Message: llm.Message{Parts: parts}, Usage: d.usage, Cut: d.finish == "length"}, d.finish != ""
}
