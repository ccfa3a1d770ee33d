package llmtest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"miniagentic/llm"
)

type responsesRequest struct {
	openAIRequest
	Instructions string
	Store        *bool
	Include      []string
	MaxTokens    int `json:"max_output_tokens"`
	Reasoning    struct{ Effort, Summary string }
	Text         struct{ Format openAIFormat }
	Tools        []struct {
		openAIFunction
		Type   string
		Strict *bool
	}
	Input textOr[responsesItem]
}

type responsesItem struct {
	Type, Text, Name, Arguments string
	Role                        llm.Role
	CallID                      string `json:"call_id"`
	Sealed                      string `json:"encrypted_content"`
	Content, Output, Summary    textOr[openAIPart]
}

func (r responsesRequest) decode() (llm.Request, error) {
	req := llm.Request{System: r.Instructions, Schema: r.Text.Format.Schema, MaxTokens: r.MaxTokens, SkipThinking: r.Reasoning.Effort == "none"}
	if r.MaxTokens != 0 && r.MaxTokens < 16 {
		return req, errors.New("max_output_tokens: expected a value of 16 or more")
	}
	for _, tool := range r.Tools {
		if tool.Strict == nil {
			return req, errors.New("llmtest: a tool that does not set strict has every parameter required")
		}
		req.Tools = append(req.Tools, llm.ToolSpec(tool.openAIFunction))
	}
	for i, item := range r.Input {
		message := llm.Message{Role: cmp.Or(item.Role, llm.Assistant)}
		parts, err := openAIParts(slices.Concat(item.Content, item.Output, item.Summary))
		switch item.Type {
		case "text": // the whole input was a string
			message.Role, parts = llm.User, []llm.Part{{Text: item.Text}}
		case "function_call":
			var call llm.Part
			call, err = callPart(item.CallID, item.Name, item.Arguments)
			parts = []llm.Part{call}
		case "function_call_output":
			message = resultFor(req.Messages, item.CallID)
		case "reasoning":
			thinking := llm.Message{Parts: parts}.Text()
			parts = []llm.Part{{Reasoning: &llm.Reasoning{Text: thinking}}}
			if item.Sealed != sign(r.Model, thinking) {
				err = errors.New("the encrypted content could not be verified")
			} else if i+1 == len(r.Input) || r.Input[i+1].Role == llm.User {
				err = errors.New("an item of type 'reasoning' was provided without its required following item")
			}
		default:
			if len(parts) == 0 || item.Role != llm.User && item.Role != llm.Assistant {
				err = errors.New("a message must have content, and be the user's or the assistant's")
			}
		}
		if len(item.CallID) > 64 {
			err = errors.New("call_id is longer than 64 characters")
		}
		if err != nil {
			return req, fmt.Errorf("input[%d]: %w", i, err)
		}
		if last := len(req.Messages) - 1; last < 0 || message.Role != llm.Assistant || req.Messages[last].Role != llm.Assistant {
			req.Messages = append(req.Messages, message)
		}
		last := &req.Messages[len(req.Messages)-1]
		last.Parts = append(last.Parts, parts...)
	}
	return req, nil
}

func (x *exchange) responses() {
	var wire responsesRequest
	readErr := x.read(&wire)
	req, err := wire.decode()

	response := object{"id": "resp_1", "object": "response", "model": wire.Model, "status": "in_progress", "error": nil, "output": []object{}}
	output := []object{}
	var open object
	var text string
	event := func(kind, key string, value any) {
		x.send(object{"type": "response." + kind, "output_index": x.index(len(output)), "item_id": open["id"], key: value})
	}
	// begin finishes the open item, and opens the next if there is one.
	begin := func(item object) {
		if !x.started {
			x.send(object{"type": "response.created", "response": response})
		}
		switch open["type"] {
		case "reasoning":
			open["summary"] = []object{{"type": "summary_text", "text": text}}
			if slices.Contains(wire.Include, "reasoning.encrypted_content") {
				open["encrypted_content"] = sign(wire.Model, text)
			}
		case "message":
			open["content"] = []object{{"type": "output_text", "text": text, "annotations": []object{}}}
		case "function_call":
			open["arguments"] = text
		}
		if open != nil {
			event("output_item.done", "item", open)
			output = append(output, open)
		}
		if open, text = item, ""; item != nil {
			item["id"] = fmt.Sprintf("item_%d_%d", len(wire.Input), len(output))
			event("output_item.added", "item", item)
		}
	}
	write := func(kind, fragment string) {
		text += fragment
		event(kind+".delta", "delta", fragment)
	}
	reply, ok := x.answer(req, cmp.Or(readErr, err), func(kind llm.DeltaKind, fragment string) {
		item, name := object{"type": "message", "role": "assistant", "content": []object{}}, "output_text"
		if kind == llm.DeltaThinking {
			item, name = object{"type": "reasoning", "summary": []object{}}, "reasoning_summary_text"
		}
		if open["type"] != item["type"] {
			begin(item)
		}
		write(name, fragment)
	})
	if !ok {
		return
	}
	for _, call := range reply.Message.Calls() {
		begin(object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": ""})
		for _, fragment := range x.fragments(call.Args) {
			write("function_call_arguments", fragment)
		}
	}
	begin(nil)
	status, u := "completed", reply.Usage
	if reply.Cut {
		status, response["incomplete_details"] = "incomplete", object{"reason": "max_output_tokens"}
	}
	response["status"], response["output"] = status, output
	response["usage"] = object{"input_tokens": u.Input, "output_tokens": u.Output, "total_tokens": u.Input + u.Output, "input_tokens_details": cacheDetails(u)}
	x.send(object{"type": "response." + status, "response": response})
}
