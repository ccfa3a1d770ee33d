package openai

import (
	"encoding/json"
	"strings"

	"miniagentic/llm"
	"miniagentic/llm/internal/wire"
)

var (
	sealedReasoning = &wire.Feature{Words: []string{"encrypted", "include"}}
	summaries       = &wire.Feature{Words: []string{"summar", "'reasoning'"}}
)

const (
	// itemFormat marks a Reasoning whose Opaque is a reasoning item as it was received.
	itemFormat = "openai-responses"
	// phaseFormat marks a Reasoning whose Opaque says whether the text after it
	// is commentary or the answer. Models that do not get it back stop early.
	phaseFormat = "openai-phase"
)

func (c *Client) responsesRequest(draft *wire.Draft) ([]byte, error) {
	fields := c.commonFields(draft, func(function wire.Object) wire.Object {
		// Strict is the default here, and makes every parameter required.
		function["type"], function["strict"] = "function", false
		return function
	})
	fields["store"] = false
	if draft.System != "" {
		fields["instructions"] = draft.System
	}
	if limit := outputLimit(draft); limit > 0 {
		fields["max_output_tokens"] = limit
	}
	if draft.Schema != nil && draft.Try(replySchema) {
		fields["text"] = wire.Object{"format": wire.Object{"type": "json_schema", "name": "reply", "schema": draft.Schema, "strict": false}}
	}
	if draft.Try(sealedReasoning) {
		fields["include"] = []string{"reasoning.encrypted_content"}
	}
	reasoning := wire.Object{}
	if effort := c.effort(draft); effort != "" {
		reasoning["effort"] = effort
	}
	if draft.Try(summaries) {
		reasoning["summary"] = "auto"
	}
	if len(reasoning) > 0 {
		fields["reasoning"] = reasoning
	}
	history := c.history.Encode(draft.Messages, itemFormat, encoder{responsesUser, responsesAssistant, responsesResult}.encode)
	return wire.Body(fields, "input", join(nil, history, nil))
}

// outputLimit is the request's limit, raised to the least that the protocol takes.
func outputLimit(draft *wire.Draft) int {
	if draft.MaxTokens == 0 {
		return 0
	}
	return max(draft.MaxTokens, 16)
}

func responsesResult(callID, text string) []byte {
	return wire.Items(wire.Object{"type": "function_call_output", "call_id": callID, "output": text})
}

func responsesUser(text string, images []llm.Image) []byte {
	parts := []wire.Object{{"type": "input_text", "text": text}}
	for _, image := range images {
		parts = append(parts, wire.Object{"type": "input_image", "image_url": dataURL(image), "detail": "auto"})
	}
	return wire.Items(wire.Object{"type": "message", "role": "user", "content": parts})
}

func responsesAssistant(message llm.Message) []byte {
	var items []wire.Object
	var phase string
	var text strings.Builder
	flush := func() {
		if strings.TrimSpace(text.String()) != "" {
			items = append(items, wire.Object{"type": "message", "role": "assistant", "content": text.String()})
			if phase != "" {
				items[len(items)-1]["phase"] = phase
			}
		}
		text.Reset()
	}
	for _, part := range message.Parts {
		if piece := assistantText(part); piece != "" {
			text.WriteString(piece)
			continue
		}
		flush()
		var item wire.Object
		switch r := part.Reasoning; {
		case part.Call != nil:
			items = append(items, wire.Object{
				"type": "function_call", "call_id": callID(part.Call.ID), "name": wire.Identifier(part.Call.Name), "arguments": wire.Args(part.Call),
			})
		case r != nil && r.Format == phaseFormat:
			phase = r.Opaque
		case r != nil && r.Format == itemFormat && json.Unmarshal([]byte(r.Opaque), &item) == nil:
			items = append(items, item)
		}
	}
	flush()
	// Reasoning must lead to something, which it does not in a reply that was cut short.
	for len(items) > 0 && items[len(items)-1]["type"] == "reasoning" {
		items = items[:len(items)-1]
	}
	return wire.Items(items...)
}
