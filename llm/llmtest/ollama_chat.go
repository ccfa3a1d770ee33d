package llmtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"miniagentic/llm"
)

func (s *OllamaServer) chat(out *ollamaStream, r *http.Request, wire ollamaRequest, model OllamaModel) {
	req, err := wire.decode(model)
	if err != nil {
		out.fail(http.StatusBadRequest, err.Error())
		return
	}
	say := func(key string, value any) {
		out.send(object{"message": object{"role": "assistant", key: value}, "done": false})
	}
	// A request for one token only warms the cache, and takes no step of the script.
	reply := llm.Reply{Cut: true}
	if req.MaxTokens != 1 {
		reply, err = s.model.Chat(r.Context(), req, func(delta llm.Delta) {
			if delta.Kind == llm.DeltaThinking {
				say("thinking", delta.Text)
			} else {
				say("content", delta.Text)
			}
		})
	}
	if err != nil {
		out.failAs(err)
		return
	}
	for i, call := range reply.Message.Calls() {
		args := json.RawMessage(cmp.Or(call.Args, "{}"))
		if json.Unmarshal(args, new(object)) != nil {
			out.failAs(&llm.Error{Kind: llm.Malformed, Message: call.Args})
			return
		}
		say("tool_calls", []object{{"id": call.ID, "function": object{"index": i, "name": call.Name, "arguments": args}}})
	}
	reason := "stop"
	if reply.Cut {
		reason = "length"
	}
	out.send(object{
		"message": object{"role": "assistant", "content": ""}, "done": true, "done_reason": reason,
		"prompt_eval_count": reply.Usage.Input, "prompt_eval_cached_count": reply.Usage.CacheRead, "eval_count": reply.Usage.Output,
	})
}

type ollamaRequest struct {
	Model    string
	Messages []struct {
		Role              llm.Role
		Content, Thinking string
		Images            [][]byte
		ToolName          string `json:"tool_name"`
		CallID            string `json:"tool_call_id"`
		Calls             []struct {
			ID       string
			Function struct {
				Index     int
				Name      string
				Arguments json.RawMessage
			}
		} `json:"tool_calls"`
	}
	Tools []struct {
		Type     string
		Function struct {
			Name, Description string
			Parameters        json.RawMessage
		}
	}
	Format                  json.RawMessage
	Think                   any
	KeepAlive               any `json:"keep_alive"`
	Stream, Truncate, Shift *bool
	Options                 struct {
		Window      int `json:"num_ctx"`
		MaxTokens   int `json:"num_predict"`
		Temperature float64
		Penalty     float64 `json:"repeat_penalty"`
	}
}

// ollamaSchema decodes only if Ollama can decode the schema.
type ollamaSchema struct {
	Properties map[string]ollamaSchema
	AnyOf      []ollamaSchema
	Required   []string
}

func (r ollamaRequest) decode(model OllamaModel) (llm.Request, error) {
	req := llm.Request{Schema: r.Format, MaxTokens: r.Options.MaxTokens, SkipThinking: r.Think == false}
	switch {
	case !model.can("completion"):
		return req, fmt.Errorf("%q does not support chat", r.Model)
	case len(r.Tools) > 0 && !model.can("tools"):
		return req, fmt.Errorf("%s does not support tools", r.Model)
	case r.Think != nil && r.Think != false && !model.can("thinking"):
		return req, fmt.Errorf("%q does not support thinking", r.Model)
	case r.Truncate == nil || *r.Truncate || r.Shift == nil || *r.Shift || r.Options.Window == 0 && !model.Remote:
		return req, errors.New("llmtest: set num_ctx, and turn truncate and shift off")
	case len(r.Tools) > 0 && r.Format != nil:
		return req, errors.New("llmtest: a format blocks tool calls")
	}
	for _, tool := range r.Tools {
		f := tool.Function
		if err := json.Unmarshal(f.Parameters, new(ollamaSchema)); err != nil {
			return req, err
		}
		req.Tools = append(req.Tools, llm.ToolSpec{Name: f.Name, Description: f.Description, Schema: f.Parameters})
	}
	for i, m := range r.Messages {
		message := llm.Message{Role: m.Role}
		switch {
		case m.Role == "system" && i == 0:
			req.System = m.Content
			continue
		case m.Role == llm.Tool && m.ToolName != "":
			message.Result = &llm.Result{CallID: m.CallID, Name: m.ToolName}
		case m.Role != llm.User && m.Role != llm.Assistant:
			return req, fmt.Errorf("llmtest: message %d is a late system text, a result with no tool_name, or of no known role", i)
		}
		if m.Thinking != "" {
			message.Parts = append(message.Parts, llm.Part{Reasoning: &llm.Reasoning{Text: m.Thinking}})
		}
		if m.Content != "" {
			message.Parts = append(message.Parts, llm.Part{Text: m.Content})
		}
		for _, data := range m.Images {
			if !model.can("vision") {
				return req, errors.New("this model is missing data required for image input")
			}
			message.Parts = append(message.Parts, llm.Part{Image: &llm.Image{MediaType: http.DetectContentType(data), Data: data}})
		}
		for _, call := range m.Calls {
			args := string(call.Function.Arguments)
			if !strings.HasPrefix(args, "{") {
				return req, fmt.Errorf("message %d has arguments that are not an object", i)
			}
			message.Parts = append(message.Parts, llm.Part{Call: &llm.Call{ID: call.ID, Name: call.Function.Name, Args: args}})
		}
		req.Messages = append(req.Messages, message)
	}
	return req, nil
}
