package openai

import (
	"cmp"
	"encoding/json"
	"strings"

	"miniagentic/llm"
	"miniagentic/llm/internal/wire"
)

// responsesDecoder implements wire.Decoder. Fragments are only shown: the reply
// is made of the finished items.
type responsesDecoder struct {
	server *wire.Server
	emit   func(llm.Delta)
	limit  int

	items    []json.RawMessage
	thinking bool
	reply    llm.Reply
	complete bool
}

func (d *responsesDecoder) Event(data []byte) (last bool, err error) {
	if string(data) == "[DONE]" { // from gateways that also speak Chat Completions
		return true, nil
	}
	var event struct {
		Type     string          `json:"type"`
		Delta    string          `json:"delta"`
		Item     json.RawMessage `json:"item"`
		Response struct {
			Output     []json.RawMessage `json:"output"`
			Incomplete struct {
				Reason string `json:"reason"`
			} `json:"incomplete_details"`
			Usage struct {
				Input   int          `json:"input_tokens"`
				Output  int          `json:"output_tokens"`
				Details tokenDetails `json:"input_tokens_details"`
			} `json:"usage"`
		} `json:"response"`
	}
	if err := d.server.Decode(data, &event); err != nil {
		return false, err
	}
	switch event.Type {
	case "response.output_text.delta", "response.refusal.delta":
		wire.Emit(d.emit, llm.DeltaText, event.Delta)
	case "response.reasoning_summary_part.added":
		if d.thinking {
			wire.Emit(d.emit, llm.DeltaThinking, "\n\n")
		}
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		d.thinking = true
		wire.Emit(d.emit, llm.DeltaThinking, event.Delta)
	case "response.function_call_arguments.delta":
		wire.Emit(d.emit, llm.DeltaCall, event.Delta)
	case "response.output_item.done":
		d.items = append(d.items, event.Item)
	case "response.completed", "response.incomplete":
		u, reason := event.Response.Usage, event.Response.Incomplete.Reason
		d.reply.Usage = llm.Usage{Input: u.Input, Output: u.Output, CacheRead: u.Details.Read, CacheWrite: u.Details.Written}
		if reason == "content_filter" {
			return false, d.server.Declined()
		}
		if len(event.Response.Output) > len(d.items) {
			d.items = event.Response.Output
		}
		// Compatible servers call a reply completed even when the limit ended it.
		d.reply.Cut = event.Type == "response.incomplete" || d.limit > 0 && u.Output >= d.limit
		d.complete = true
		return true, nil
	}
	return false, nil
}

func (d *responsesDecoder) Reply() (reply llm.Reply, complete bool) {
	reply = d.reply
	for _, item := range d.items {
		reply.Message.Parts = append(reply.Message.Parts, itemParts(item)...)
	}
	return reply, d.complete
}

type texts []struct {
	Text    string `json:"text"`
	Refusal string `json:"refusal"`
}

func (t texts) join(separator string) string {
	var all []string
	for _, piece := range t {
		all = append(all, piece.Text+piece.Refusal)
	}
	return strings.Join(all, separator)
}

func itemParts(raw json.RawMessage) []llm.Part {
	var item struct {
		Type    string    `json:"type"`
		CallID  string    `json:"call_id"`
		Name    string    `json:"name"`
		Args    arguments `json:"arguments"`
		Phase   string    `json:"phase"`
		Content texts     `json:"content"`
		Summary texts     `json:"summary"`
	}
	_ = json.Unmarshal(raw, &item) // fields of other types stay empty
	switch text := item.Content.join(""); {
	case item.Type == "function_call":
		return []llm.Part{{Call: &llm.Call{ID: item.CallID, Name: item.Name, Args: string(item.Args)}}}
	case item.Type == "reasoning":
		return []llm.Part{{Reasoning: &llm.Reasoning{Text: cmp.Or(item.Summary.join("\n\n"), text), Format: itemFormat, Opaque: string(raw)}}}
	case item.Type != "message" || text == "":
		return nil
	case item.Phase != "":
		return []llm.Part{{Reasoning: &llm.Reasoning{Format: phaseFormat, Opaque: item.Phase}}, {Text: text}}
	default:
		return []llm.Part{{Text: text}}
	}
}
