package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"miniagentic/llm"
	"miniagentic/llm/internal/wire"
)

var (
	streamUsage   = &wire.Feature{Words: []string{"stream_options", "include_usage"}}
	paidCache     = &wire.Feature{Words: []string{"cache_control"}}
	templateFlags = &wire.Feature{Words: []string{"chat_template_kwargs"}}
	// A limit above the server's own is not needed.
	highLimit = &wire.Feature{Words: []string{"max_tokens is too large", "range of max_tokens"}}
	// The older name goes first: servers that lack the newer one ignore it silently.
	maxTokens = &wire.Feature{Words: []string{"max_completion_tokens"}}
	// DeepSeek wants reasoning even on messages that never had any.
	bareReplies = &wire.Feature{Words: []string{"must be passed back", "reasoning_content is missing"}}
	// Gemma's and Mistral's templates want a reply before each message of the user's.
	anyOrder = &wire.Feature{Words: []string{"must alternate", "after role 'tool'"}}
)

// chatFormat marks a Reasoning whose Opaque is a chatReasoning.
const chatFormat = "openai-chat"

// chatReasoning is how a server sent its reasoning, and so wants it back.
type chatReasoning struct {
	// Field names the field that held the text.
	Field   string        `json:"field,omitempty"`
	Details []wire.Object `json:"details,omitempty"`
	// Extra holds the signatures that Gemini puts on calls, by position.
	Extra map[int]json.RawMessage `json:"extra,omitempty"`
}

func (c *Client) chatRequest(draft *wire.Draft) ([]byte, error) {
	fillReasoning := !draft.Try(bareReplies)
	fields := c.commonFields(draft, func(function wire.Object) wire.Object {
		return wire.Object{"type": "function", "function": function}
	})
	if draft.Try(streamUsage) {
		fields["stream_options"] = wire.Object{"include_usage": true}
	}
	if draft.PaidCache && draft.Try(paidCache) {
		fields["cache_control"] = wire.Object{"type": "ephemeral"}
	}
	switch {
	case draft.MaxTokens == 0 || !draft.Try(highLimit):
	case draft.Try(maxTokens):
		fields["max_tokens"] = draft.MaxTokens
	default:
		fields["max_completion_tokens"] = draft.MaxTokens
	}
	if draft.Schema != nil && draft.Try(replySchema) {
		fields["response_format"] = wire.Object{"type": "json_schema", "json_schema": wire.Object{"name": "reply", "schema": draft.Schema}}
	}
	if effort := c.effort(draft); effort != "" {
		fields["reasoning_effort"] = effort
	}
	if !draft.Hosted && (c.think != "" || draft.SkipThinking) && draft.Try(templateFlags) {
		fields["chat_template_kwargs"] = wire.Object{"enable_thinking": c.think != llm.ThinkOff && !draft.SkipThinking}
	}

	var system, filler []byte
	if draft.System != "" {
		system = wire.Items(wire.Object{"role": "system", "content": draft.System})
	}
	assistant := func(message llm.Message) []byte { return chatAssistant(message, fillReasoning) }
	if !draft.Try(anyOrder) {
		filler = assistant(llm.AssistantText("Noted."))
	}
	history := c.history.Encode(draft.Messages, fmt.Sprint(chatFormat, fillReasoning), encoder{chatUser, assistant, chatResult}.encode)
	return wire.Body(fields, "messages", join(system, history, filler))
}

func chatResult(callID, text string) []byte {
	return wire.Items(wire.Object{"role": "tool", "tool_call_id": callID, "content": text})
}

func chatUser(text string, images []llm.Image) []byte {
	if images == nil {
		return wire.Items(wire.Object{"role": "user", "content": text})
	}
	parts := []wire.Object{{"type": "text", "text": text}}
	for _, image := range images {
		parts = append(parts, wire.Object{"type": "image_url", "image_url": wire.Object{"url": dataURL(image)}})
	}
	return wire.Items(wire.Object{"role": "user", "content": parts})
}

// chatAssistant returns nil for a message with neither text nor calls, which servers refuse.
func chatAssistant(message llm.Message, fillReasoning bool) []byte {
	fields := wire.Object{"role": "assistant", "content": nil}
	var text strings.Builder
	var sent chatReasoning
	for _, part := range message.Parts {
		text.WriteString(assistantText(part))
		if r := part.Reasoning; r != nil && r.Format == chatFormat && json.Unmarshal([]byte(r.Opaque), &sent) == nil && sent.Field != "" {
			fields[sent.Field] = r.Text
		}
	}
	if sent.Details != nil {
		fields["reasoning_details"] = sent.Details
	}
	if fillReasoning {
		fields["reasoning_content"] = cmp.Or(fields["reasoning_content"], any(" "))
	}
	if strings.TrimSpace(text.String()) != "" {
		fields["content"] = text.String()
	}
	var calls []wire.Object
	for i, call := range message.Calls() {
		function := wire.Object{"name": wire.Identifier(call.Name), "arguments": wire.Args(&call)}
		calls = append(calls, wire.Object{"type": "function", "id": callID(call.ID), "function": function})
		if extra := sent.Extra[i]; extra != nil {
			calls[i]["extra_content"] = extra
		}
	}
	if calls != nil {
		fields["tool_calls"] = calls
	} else if strings.TrimSpace(message.Text()) == "" {
		return nil
	}
	return wire.Items(fields)
}
