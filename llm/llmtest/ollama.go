package llmtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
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
	chatLog
	model *Model

	mu     sync.Mutex
	opts   OllamaOptions
	loaded map[string]int // each loaded model's context size
}

// Ollama returns a server on which model answers for every installed model.
func Ollama(model *Model, opts OllamaOptions) *OllamaServer {
	if opts.Models == nil {
		opts.Models = []OllamaModel{{Name: "ministral-3:3b"}}
	}
	return &OllamaServer{model: model, opts: opts, loaded: map[string]int{}}
}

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
		out.send(object{"version": "0.24.0"})
	case "GET /api/tags":
		models := []object{}
		for _, m := range s.opts.Models {
			models = append(models, object{"name": m.Name, "model": m.Name, "size": ollamaModelSize, "remote_host": m.remoteHost()})
		}
		out.send(object{"models": models})
	case "GET /api/ps":
		models := []object{}
		for name, window := range s.loaded {
			onGPU := ollamaModelSize * int64(min(s.opts.GPUWindow, window)) / int64(window)
			models = append(models, object{"name": name, "size": ollamaModelSize, "size_vram": onGPU, "context_length": window})
		}
		out.send(object{"models": models})
	case "POST /api/pull":
		s.pull(out, req.Model)
	case "POST /api/show", "POST /api/generate", "POST /api/chat":
		if route == "POST /api/chat" {
			s.record(body)
		}
		model, found := findOllamaModel(s.opts.Models, req.Model)
		trained := cmp.Or(model.Window, 32768)
		switch {
		case !found:
			out.fail(http.StatusNotFound, fmt.Sprintf("model '%s' not found", req.Model))
		case route == "POST /api/show":
			out.send(object{
				"capabilities": model.capabilities(), "parameters": model.Parameters, "remote_host": model.remoteHost(),
				"model_info": object{"general.architecture": "llama", "llama.context_length": trained},
			})
		default:
			s.loaded[model.Name] = min(cmp.Or(req.Options.Window, 4096), trained)
			if len(req.Messages) > 0 {
				return model, true
			}
			out.send(object{"done": true, "done_reason": "load"})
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
	out.send(object{"status": "pulling manifest"})
	switch model, found := findOllamaModel(s.opts.Registry, name); {
	case s.opts.Registry == nil:
		out.fail(http.StatusInternalServerError, "pull model manifest: dial tcp: no such host")
	case !found:
		out.fail(http.StatusInternalServerError, "pull model manifest: file does not exist")
	default:
		out.send(object{"status": "pulling", "digest": "sha256:1", "total": ollamaModelSize})
		out.send(object{"status": "pulling", "digest": "sha256:1", "total": ollamaModelSize, "completed": ollamaModelSize})
		s.opts.Models = append([]OllamaModel{model}, s.opts.Models...)
		out.send(object{"status": "success"})
	}
}

// ollamaStream writes a response, one JSON value a line.
type ollamaStream struct {
	w       http.ResponseWriter
	started bool
}

func (s *ollamaStream) send(value object) {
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
	s.send(object{"error": message})
}

// failAs fails the way that Ollama does for err's kind. A handler cannot refuse
// a connection, so Unreachable drops it, which a client takes for Transient.
func (s *ollamaStream) failAs(err error) {
	failure := failureOf(err)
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
