package llmtest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"miniagentic/llm"
)

// OpenAI returns a server of Chat Completions and Responses, on which model
// answers for every model. Thinking streams as reasoning_content in the first,
// and in the second as an item that must come back unchanged.
func OpenAI(model *Model, opts HostedOptions) *HostedServer {
	return newHosted(model, opts, func(x *exchange) bool {
		switch x.r.Method + " " + x.r.URL.Path {
		case "POST /v1/chat/completions":
			x.chatCompletions()
		case "POST /v1/responses":
			x.named = true
			x.responses()
		case "GET /v1/models":
			models := []object{}
			for _, name := range x.Models {
				models = append(models, object{"object": "model", "id": name, "context_length": x.Window})
			}
			x.document(http.StatusOK, object{"object": "list", "data": models})
		default:
			return false
		}
		return true
	})
}

// openAIRequest holds the fields that both protocols have.
type openAIRequest struct {
	Model      string
	Stream     bool
	CacheKey   string `json:"prompt_cache_key"`
	ToolChoice any    `json:"tool_choice"`
}

type openAIFunction struct {
	Name, Description string
	Schema            json.RawMessage `json:"parameters"`
}

type openAIFormat struct {
	Type, Name string
	Schema     json.RawMessage
	Strict     bool
}

type openAIPart struct {
	Type, Text string
	// Image is a URL in Responses, and an object with one in Chat Completions.
	Image any `json:"image_url"`
}

func openAIParts(content []openAIPart) (parts []llm.Part, err error) {
	for _, part := range content {
		if wrapped, ok := part.Image.(object); ok {
			part.Image = wrapped["url"]
		}
		if url, ok := part.Image.(string); ok {
			mediaType, encoded, _ := strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,")
			data, err := base64.StdEncoding.DecodeString(encoded)
			if err != nil || len(data) == 0 {
				return nil, errors.New("invalid base64 in a data URL")
			}
			parts = append(parts, llm.Part{Image: &llm.Image{MediaType: mediaType, Data: data}})
		} else if part.Text != "" {
			parts = append(parts, llm.Part{Text: part.Text})
		}
	}
	return parts, nil
}

type chatRequest struct {
	openAIRequest
	Messages []struct {
		Role      llm.Role
		Content   textOr[openAIPart]
		Reasoning string `json:"reasoning_content"`
		CallID    string `json:"tool_call_id"`
		Calls     []struct {
			ID, Type string
			Function struct{ Name, Arguments string }
		} `json:"tool_calls"`
	}
	Tools []struct {
		Type     string
		Function openAIFunction
	}
	Format struct {
		Type   string
		Schema openAIFormat `json:"json_schema"`
	} `json:"response_format"`
	Options struct {
		Usage bool `json:"include_usage"`
	} `json:"stream_options"`
	MaxTokens           int    `json:"max_tokens"`
	MaxCompletionTokens int    `json:"max_completion_tokens"`
	Effort              string `json:"reasoning_effort"`
	TemplateFlags       any    `json:"chat_template_kwargs"`
}

func (r chatRequest) decode() (llm.Request, error) {
	req := llm.Request{Schema: r.Format.Schema.Schema, MaxTokens: cmp.Or(r.MaxCompletionTokens, r.MaxTokens), SkipThinking: r.Effort == "none"}
	for _, tool := range r.Tools {
		req.Tools = append(req.Tools, llm.ToolSpec(tool.Function))
	}
	for i, m := range r.Messages {
		message := llm.Message{Role: m.Role}
		if m.Role == llm.Tool {
			message = resultFor(req.Messages, m.CallID)
		}
		if m.Reasoning != "" {
			message.Parts = append(message.Parts, llm.Part{Reasoning: &llm.Reasoning{Text: m.Reasoning}})
		}
		parts, err := openAIParts(m.Content)
		message.Parts = append(message.Parts, parts...)
		for _, call := range m.Calls {
			part, callErr := callPart(call.ID, call.Function.Name, call.Function.Arguments)
			if len(call.ID) > 40 {
				callErr = errors.New("a call's id is longer than 40 characters")
			}
			message.Parts, err = append(message.Parts, part), cmp.Or(err, callErr)
		}
		switch {
		case err != nil:
			return req, fmt.Errorf("messages[%d]: %w", i, err)
		case m.Role == "system" && i == 0:
			req.System = message.Text()
		case m.Role != llm.User && m.Role != llm.Assistant && m.Role != llm.Tool:
			return req, fmt.Errorf("messages[%d]: a late system text, or of no known role", i)
		case len(parts)+len(m.Calls) == 0 || m.Role != llm.User && len(message.Images()) > 0:
			return req, fmt.Errorf("messages[%d]: must have content, and only text unless it is the user's", i)
		default:
			req.Messages = append(req.Messages, message)
		}
	}
	return req, nil
}

func (x *exchange) chatCompletions() {
	var wire chatRequest
	readErr := x.read(&wire)
	req, err := wire.decode()

	chunk := func(usage any, choices ...object) {
		x.send(object{"id": "chatcmpl-1", "object": "chat.completion.chunk", "model": wire.Model, "choices": append([]object{}, choices...), "usage": usage})
	}
	delta := object{"role": "assistant"} // only the first chunk names the role
	say := func(key string, value any) {
		delta[key] = value
		chunk(nil, object{"index": 0, "delta": delta})
		delta = object{}
	}
	inTags := false
	tag := func(thinking bool) {
		if x.MiniMax && thinking != inTags {
			inTags = thinking
			say("content", map[bool]string{true: "<think>", false: "</think>"}[thinking])
		}
	}
	reply, ok := x.answer(req, cmp.Or(readErr, err), func(kind llm.DeltaKind, fragment string) {
		if tag(kind == llm.DeltaThinking); kind == llm.DeltaThinking && !x.MiniMax {
			say("reasoning_content", fragment)
		} else {
			say("content", fragment)
		}
	})
	if !ok {
		return
	}
	tag(false)
	finish := "stop"
	for i, call := range reply.Message.Calls() {
		finish = "tool_calls"
		say("tool_calls", []object{{"index": x.index(i), "id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": ""}}})
		for _, fragment := range x.fragments(call.Args) {
			say("tool_calls", []object{{"index": x.index(i), "function": object{"arguments": fragment}}})
		}
	}
	if reply.Cut {
		finish = "length"
	}
	chunk(nil, object{"index": 0, "delta": delta, "finish_reason": finish})
	if u := reply.Usage; wire.Options.Usage {
		chunk(object{"prompt_tokens": u.Input, "completion_tokens": u.Output, "total_tokens": u.Input + u.Output, "prompt_tokens_details": cacheDetails(u)})
	}
	fmt.Fprint(x.w, "data: [DONE]\n\n")
}

func cacheDetails(u llm.Usage) object {
	return object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite}
}
