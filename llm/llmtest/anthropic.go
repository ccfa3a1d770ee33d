package llmtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"miniagentic/llm"
)

// Anthropic returns a server of the Messages protocol, on which model answers
// for every model. It signs thinking, and binds it to all that came before.
func Anthropic(model *Model, opts HostedOptions) *HostedServer {
	return newHosted(model, opts, func(x *exchange) bool {
		x.named = true
		prefix := "/v1/"
		if x.MiniMax {
			prefix = "/anthropic/v1/"
		}
		path, found := strings.CutPrefix(x.r.URL.Path, prefix)
		switch name := strings.TrimPrefix(path, "models/"); {
		case !found:
			return false
		case x.r.Header.Get("Anthropic-Version") == "":
			x.failAs(errors.New("anthropic-version: header is required"))
		case path == "messages":
			x.messages()
		case path == "models":
			x.anthropicModels()
		case slices.Contains(x.Models, name):
			x.document(http.StatusOK, x.anthropicModel(name))
		default:
			return false
		}
		return true
	})
}

// anthropicModels lists a page of 20.
func (x *exchange) anthropicModels() {
	rest := x.Models[slices.Index(x.Models, x.r.URL.Query().Get("after_id"))+1:]
	page, last := []object{}, ""
	for _, last = range rest[:min(len(rest), 20)] {
		page = append(page, x.anthropicModel(last))
	}
	x.document(http.StatusOK, object{"data": page, "has_more": len(page) < len(rest), "last_id": last})
}

func (x *exchange) anthropicModel(name string) object {
	model := object{"type": "model", "id": name, "max_input_tokens": x.Window}
	if !x.MiniMax {
		types := object{"adaptive": object{"supported": !x.Budget}, "enabled": object{"supported": x.Budget}}
		model["max_tokens"] = anthropicMaxTokens
		model["capabilities"] = object{
			"image_input": object{"supported": true}, "effort": object{"supported": !x.Budget},
			"thinking": object{"supported": true, "types": types},
		}
	}
	return model
}

const anthropicMaxTokens = 32000

type anthropicRequest struct {
	Model     string
	Stream    bool
	MaxTokens int `json:"max_tokens"`
	System    textOr[anthropicBlock]
	Messages  []struct {
		Role    llm.Role
		Content textOr[anthropicBlock]
	}
	Tools []struct {
		Name, Description string
		Schema            json.RawMessage `json:"input_schema"`
	}
	Thinking struct {
		Type, Display string
		Budget        int `json:"budget_tokens"`
	}
	Output struct {
		Effort string
		Format struct {
			Type   string
			Schema json.RawMessage
		}
	} `json:"output_config"`
	CacheControl any `json:"cache_control"`
	ToolChoice   any `json:"tool_choice"`
}

type anthropicBlock struct {
	Type, Text, Thinking, Signature, ID, Name string
	Input                                     json.RawMessage
	CallID                                    string `json:"tool_use_id"`
	Failed                                    bool   `json:"is_error"`
	Content                                   textOr[anthropicBlock]
	Source                                    llm.Image
}

func (x *exchange) messages() {
	var wire anthropicRequest
	readErr := x.read(&wire)
	req, err := x.decodeMessages(wire)

	blocks, open, thinking := 0, "", ""
	event := func(kind, key string, value object) {
		x.send(object{"type": kind, "index": x.index(blocks - 1), key: value})
	}
	// begin closes the open block, and opens the next if there is one.
	begin := func(block object) {
		if !x.started {
			x.send(object{"type": "message_start", "message": object{
				"id": "msg_1", "type": "message", "role": "assistant", "model": wire.Model, "content": []object{},
				"usage": object{"input_tokens": 0, "output_tokens": 0},
			}})
			x.send(object{"type": "ping"})
		}
		if open == "thinking" {
			event("content_block_delta", "delta", object{"type": "signature_delta", "signature": x.signThinking(wire, len(wire.Messages), thinking)})
		}
		if open != "" {
			x.send(object{"type": "content_block_stop", "index": x.index(blocks - 1)})
		}
		if block != nil {
			blocks, open = blocks+1, block["type"].(string)
			event("content_block_start", "content_block", block)
		}
	}
	reply, ok := x.answer(req, cmp.Or(readErr, err), func(kind llm.DeltaKind, fragment string) {
		name := "text"
		if kind == llm.DeltaThinking {
			name, thinking = "thinking", thinking+fragment
		}
		if open != name {
			begin(object{"type": name, name: ""})
		}
		event("content_block_delta", "delta", object{"type": name + "_delta", name: fragment})
	})
	if !ok {
		return
	}
	stop := "end_turn"
	for _, call := range reply.Message.Calls() {
		stop = "tool_use"
		begin(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}})
		for _, fragment := range x.fragments(call.Args) {
			event("content_block_delta", "delta", object{"type": "input_json_delta", "partial_json": fragment})
		}
	}
	if begin(nil); reply.Cut {
		stop = "max_tokens"
	}
	u := reply.Usage
	x.send(object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{
		"input_tokens": u.Input - u.CacheRead - u.CacheWrite, "output_tokens": u.Output,
		"cache_read_input_tokens": u.CacheRead, "cache_creation_input_tokens": u.CacheWrite,
	}})
	x.send(object{"type": "message_stop"})
}

// signThinking signs thinking that belongs in message i.
func (x *exchange) signThinking(wire anthropicRequest, i int, thinking string) string {
	if x.MiniMax || x.Budget {
		return sign(wire.Model, thinking)
	}
	return sign(wire.Model, thinking, wire.System, wire.Tools, wire.Messages[:i])
}

func (x *exchange) decodeMessages(wire anthropicRequest) (llm.Request, error) {
	req := llm.Request{MaxTokens: wire.MaxTokens, Schema: wire.Output.Format.Schema, SkipThinking: wire.Thinking.Type == "disabled"}
	budgeted := wire.Thinking.Type == "enabled"
	switch {
	case wire.MaxTokens < 1 || wire.MaxTokens > anthropicMaxTokens:
		return req, fmt.Errorf("max_tokens: must be from 1 to %d", anthropicMaxTokens)
	case budgeted && !x.Budget, wire.Thinking.Type == "adaptive" && x.Budget:
		return req, fmt.Errorf("%s thinking is not supported on this model", wire.Thinking.Type)
	case budgeted && (wire.Thinking.Budget < 1024 || wire.Thinking.Budget >= wire.MaxTokens):
		return req, errors.New("thinking.budget_tokens: must be at least 1024, and below the reply's limit")
	}
	for _, block := range wire.System {
		req.System += block.Text
	}
	for _, tool := range wire.Tools {
		req.Tools = append(req.Tools, llm.ToolSpec(tool))
	}
	turnThinks, inTurn := true, false
	for i, m := range wire.Messages {
		if m.Role != []llm.Role{llm.User, llm.Assistant}[i%2] || len(m.Content) == 0 || m.Content[len(m.Content)-1].Type == "thinking" {
			return req, fmt.Errorf("messages.%d: must be of the other role than the last, and end in text, a call or a result", i)
		}
		message := llm.Message{Role: m.Role}
		for _, block := range m.Content {
			if block.Type == "thinking" && block.Signature != x.signThinking(wire, i, block.Thinking) {
				return req, fmt.Errorf("messages.%d: Invalid `signature` in `thinking` block. The block is bound to a different conversation", i)
			}
			into, content := &message, []anthropicBlock{block}
			if block.Type == "tool_result" {
				if len(message.Parts) > 0 {
					return req, fmt.Errorf("messages.%d: results must come before any text", i)
				}
				req.Messages = append(req.Messages, resultFor(req.Messages, block.CallID))
				into, content = &req.Messages[len(req.Messages)-1], block.Content
				into.Result.Failed = block.Failed
			}
			for _, block := range content {
				part, err := block.part()
				if err != nil {
					return req, fmt.Errorf("messages.%d: %w", i, err)
				}
				into.Parts = append(into.Parts, part)
			}
		}
		if len(message.Parts) > 0 {
			req.Messages = append(req.Messages, message)
		}
		if m.Role == llm.Assistant {
			turnThinks = inTurn && turnThinks || !inTurn && m.Content[0].Type == "thinking"
			inTurn = len(message.Calls()) > 0
		}
	}
	if budgeted && inTurn && !turnThinks {
		return req, errors.New("a final `assistant` message must start with a thinking block")
	}
	return req, nil
}

func (b anthropicBlock) part() (llm.Part, error) {
	switch {
	case b.Type == "text" && strings.TrimSpace(b.Text) != "":
		return llm.Part{Text: b.Text}, nil
	case b.Type == "image" && b.Source.MediaType != "":
		return llm.Part{Image: &b.Source}, nil
	case b.Type == "thinking":
		return llm.Part{Reasoning: &llm.Reasoning{Text: b.Thinking}}, nil
	case b.Type == "tool_use":
		part, err := callPart(b.ID, b.Name, string(b.Input))
		return part, cmp.Or(err, checkIdentifier(b.ID))
	}
	return llm.Part{}, fmt.Errorf("a %q block is unknown or empty", b.Type)
}
