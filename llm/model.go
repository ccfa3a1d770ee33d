// Package llm holds what every model has in common: messages, requests and
// errors. Its subpackages each speak one wire protocol.
package llm

import (
	"context"
	"encoding/json"
	"time"
)

// Model is a language model.
type Model interface {
	// Chat sends one request, passes fragments to emit as they arrive, and
	// returns the whole reply. It calls emit on the caller's goroutine, does not
	// modify req, and returns ctx's error promptly once ctx ends.
	Chat(ctx context.Context, req Request, emit func(Delta)) (Reply, error)
}

// ModelFunc makes a Model of a function.
type ModelFunc func(ctx context.Context, req Request, emit func(Delta)) (Reply, error)

// Chat calls f.
func (f ModelFunc) Chat(ctx context.Context, req Request, emit func(Delta)) (Reply, error) {
	return f(ctx, req, emit)
}

// Describer is a Model that can say what it is able to do. A model that
// cannot is taken to be local, with tools and a window of unknown size.
type Describer interface {
	Describe(ctx context.Context) (Info, error)
}

// Info is what a model is able to do.
type Info struct {
	Name string
	// Window is the context size in tokens, or 0 if it is unknown.
	Window   int
	Tools    bool
	Vision   bool
	Thinking bool
	// Hosted is true when prompts leave the user's own machines.
	Hosted bool
}

// Request is everything that a model sees.
type Request struct {
	System   string
	Tools    []ToolSpec
	Messages []Message

	// Schema, when set, is a JSON Schema that the reply's text must follow.
	// It is never combined with Tools.
	Schema json.RawMessage
	// AnswerOnly says that calls in the reply will be dropped. Tools are still
	// sent, so that the prompt's prefix stays the same.
	AnswerOnly bool
	// SkipThinking asks a thinking model to reply at once, where it can.
	SkipThinking bool
	// MaxTokens bounds the reply; 0 leaves that to the client.
	MaxTokens int
	// Temperature, if above 0, replaces the usual one. Many hosted models refuse it.
	Temperature float64
}

// ToolSpec describes a tool to a model.
type ToolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

// Reply is a model's finished message.
type Reply struct {
	Message Message
	Usage   Usage
	// Cut is true when a token limit, not the model, ended the reply.
	Cut bool
}

// Usage counts tokens. Input is the whole prompt, cached parts included.
type Usage struct {
	Input      int `json:"input"`
	Output     int `json:"output"`
	CacheRead  int `json:"cache_read,omitempty"`
	CacheWrite int `json:"cache_write,omitempty"`
}

// Add returns the sum of two counts.
func (u Usage) Add(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Output + v.Output, u.CacheRead + v.CacheRead, u.CacheWrite + v.CacheWrite}
}

// Delta is a fragment of a reply, or news about it.
type Delta struct {
	Kind DeltaKind
	Text string
	// Wait is the pause before the next attempt, for DeltaRetry.
	Wait time.Duration
}

// DeltaKind says what a Delta's text is.
type DeltaKind int

// The kinds of Delta.
const (
	DeltaText     DeltaKind = iota // a fragment of the reply's text
	DeltaThinking                  // a fragment of its reasoning
	DeltaCall                      // a fragment of a call being written, good only as a sign of life
	DeltaRetry                     // why the reply starts again; earlier fragments are void
	DeltaNotice                    // something that the user should know
)

// Think is how hard a model should think. The zero value leaves it to the model.
type Think string

// The levels of thinking.
const (
	ThinkOff    Think = "off"
	ThinkOn     Think = "on"
	ThinkLow    Think = "low"
	ThinkMedium Think = "medium"
	ThinkHigh   Think = "high"
)
