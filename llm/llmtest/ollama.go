package llmtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"miniagentic/llm"
)

// OllamaOptions says what a scripted Ollama has.
type OllamaOptions struct {
	// Models are the installed models. Nil means ministral-3:3b with tools; an empty list, none.
	Models []OllamaModel
	// Registry holds the models that can be pulled. Nil means that it cannot be reached.
	Registry []OllamaModel
	// GPUWindow is the largest context at which a model fits the GPU; 0 means no GPU.
	GPUWindow int
}

// OllamaModel is a model of a scripted Ollama.
type OllamaModel struct {
	Name string
	// Capabilities are among "completion", "tools", "thinking", "vision" and
	// "embedding". Nil means the first two.
	Capabilities []string
	// Window is the trained length; 0 means 32768.
	Window int
	// Parameters are the Modelfile's, a "name value" on each line.
	Parameters string
	Remote     bool
}

func (m OllamaModel) capabilities() []string {
	if m.Capabilities == nil {
		return []string{"completion", "tools"}
	}
	return m.Capabilities
}

func (m OllamaModel) can(capability string) bool {
	return slices.Contains(m.capabilities(), capability)
}

func (m OllamaModel) remoteHost() string {
	if m.Remote {
		return "https://ollama.com:443"
	}
	return ""
}

// OllamaServer is a scripted Ollama. It refuses what the real one refuses, and
// also what that would accept at a loss, such as a request that allows truncation.
type OllamaServer struct {
	model *Model

	mu     sync.Mutex
	opts   OllamaOptions
	loaded map[string]int // each loaded model's context size
	bodies [][]byte
}

// Ollama returns a server on which model answers for every installed model.
func Ollama(model *Model, opts OllamaOptions) *OllamaServer {
	if opts.Models == nil {
		opts.Models = []OllamaModel{{Name: "ministral-3:3b"}}
	}
	return &OllamaServer{model: model, opts: opts, loaded: map[string]int{}}
}

// Bodies returns the bodies of the chat requests received so far.
func (s *OllamaServer) Bodies() [][]byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.bodies)
}

type ollamaObject = map[string]any

func (s *OllamaServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	out := &ollamaStream{w: w}
	body, _ := io.ReadAll(r.Body)
	var req ollamaRequest
	if r.Method == http.MethodPost {
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&req); err != nil {
			out.fail(http.StatusBadRequest, err.Error())
			return
		}
	}
	if installed, chat := s.manage(out, r, req, body); chat {
		s.chat(out, r, req, installed)
	}
}

// manage does all that touches the server's state, and reports whether a chat is to follow.
func (s *OllamaServer) manage(out *ollamaStream, r *http.Request, req ollamaRequest, body []byte) (model OllamaModel, chat bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch route := r.Method + " " + r.URL.Path; route {
	case "GET /api/version":
		out.send(ollamaObject{"version": "0.24.0"})
	case "GET /api/tags":
		models := []ollamaObject{}
		for _, m := range s.opts.Models {
			models = append(models, ollamaObject{"name": m.Name, "model": m.Name, "size": ollamaModelSize, "remote_host": m.remoteHost()})
		}
		out.send(ollamaObject{"models": models})
	case "GET /api/ps":
		models := []ollamaObject{}
		for name, window := range s.loaded {
			onGPU := ollamaModelSize * int64(min(s.opts.GPUWindow, window)) / int64(window)
			models = append(models, ollamaObject{"name": name, "size": ollamaModelSize, "size_vram": onGPU, "context_length": window})
		}
		out.send(ollamaObject{"models": models})
	case "POST /api/pull":
		s.pull(out, req.Model)
	case "POST /api/show", "POST /api/generate", "POST /api/chat":
		if route == "POST /api/chat" {
			s.bodies = append(s.bodies, body)
		}
		model, found := findOllamaModel(s.opts.Models, req.Model)
		trained := cmp.Or(model.Window, 32768)
		switch {
		case !found:
			out.fail(http.StatusNotFound, fmt.Sprintf("model '%s' not found", req.Model))
		case route == "POST /api/show":
			out.send(ollamaObject{
				"capabilities": model.capabilities(), "parameters": model.Parameters, "remote_host": model.remoteHost(),
				"model_info": ollamaObject{"general.architecture": "llama", "llama.context_length": trained},
			})
		default:
			s.loaded[model.Name] = min(cmp.Or(req.Options.Window, 4096), trained)
			if len(req.Messages) > 0 {
				return model, true
			}
			out.send(ollamaObject{"done": true, "done_reason": "load"})
		}
	default:
		http.NotFound(out.w, r)
	}
	return model, false
}

const ollamaModelSize int64 = 3e9

func findOllamaModel(models []OllamaModel, name string) (OllamaModel, bool) {
	for _, m := range models {
		if m.Name == name || m.Name == name+":latest" {
			return m, true
		}
	}
	return OllamaModel{}, false
}

func (s *OllamaServer) pull(out *ollamaStream, name string) {
	out.send(ollamaObject{"status": "pulling manifest"})
	switch model, found := findOllamaModel(s.opts.Registry, name); {
	case s.opts.Registry == nil:
		out.fail(http.StatusInternalServerError, "pull model manifest: dial tcp: no such host")
	case !found:
		out.fail(http.StatusInternalServerError, "pull model manifest: file does not exist")
	default:
		out.send(ollamaObject{"status": "pulling", "digest": "sha256:1", "total": ollamaModelSize})
		out.send(ollamaObject{"status": "pulling", "digest": "sha256:1", "total": ollamaModelSize, "completed": ollamaModelSize})
		s.opts.Models = append([]OllamaModel{model}, s.opts.Models...)
		out.send(ollamaObject{"status": "success"})
	}
}

func (s *OllamaServer) chat(out *ollamaStream, r *http.Request, wire ollamaRequest, model OllamaModel) {
	req, err := wire.decode(model)
	if err != nil {
		out.fail(http.StatusBadRequest, err.Error())
		return
	}
	say := func(key string, value any) {
		out.send(ollamaObject{"message": ollamaObject{"role": "assistant", key: value}, "done": false})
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
		if json.Unmarshal(args, new(ollamaObject)) != nil {
			out.failAs(&llm.Error{Kind: llm.Malformed, Message: call.Args})
			return
		}
		say("tool_calls", []ollamaObject{{"id": call.ID, "function": ollamaObject{"index": i, "name": call.Name, "arguments": args}}})
	}
	reason := "stop"
	if reply.Cut {
		reason = "length"
	}
	out.send(ollamaObject{
		"message": ollamaObject{"role": "assistant", "content": ""}, "done": true, "done_reason": reason,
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

// ollamaStream writes a response, one JSON value a line.
type ollamaStream struct {
	w       http.ResponseWriter
	started bool
}

func (s *ollamaStream) send(value ollamaObject) {
	s.started = true
	encoder := json.NewEncoder(s.w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // the client may have hung up
	if value["done"] == false {
		_ = http.NewResponseController(s.w).Flush()
	}
}

func (s *ollamaStream) fail(status int, message string) {
	if !s.started {
		s.w.WriteHeader(status)
	}
	s.send(ollamaObject{"error": message})
}

// failAs fails the way that Ollama does for err's kind. A handler cannot refuse
// a connection, so Unreachable drops it, which a client takes for Transient.
func (s *ollamaStream) failAs(err error) {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok {
		failure = &llm.Error{Message: err.Error()}
	}
	switch message := failure.Message; {
	case failure.Kind == llm.Unreachable, failure.Kind == llm.Transient && s.started:
		panic(http.ErrAbortHandler)
	case failure.Kind == llm.Transient:
		s.fail(http.StatusServiceUnavailable, message)
	case failure.Kind == llm.Crashed:
		s.fail(http.StatusInternalServerError, "model runner has unexpectedly stopped: "+message)
	case failure.Kind == llm.Malformed:
		s.fail(http.StatusInternalServerError, "error parsing tool call: "+message)
	case failure.Kind == llm.Overflow:
		s.fail(http.StatusBadRequest, "the input length exceeds the context length: "+message)
	case failure.Kind == llm.NoTools:
		s.fail(http.StatusBadRequest, "the model does not support tools: "+message)
	case failure.Kind == llm.NoModel:
		s.fail(http.StatusNotFound, message)
	default:
		s.fail(http.StatusBadRequest, message)
	}
}
