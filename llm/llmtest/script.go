// Package llmtest provides scripted models and model servers for tests.
package llmtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"miniagentic/llm"
)

// Step is a scripted model's response to one request.
type Step struct {
	Thinking string
	Text     string
	// Calls without an id are given one.
	Calls []llm.Call
	Usage llm.Usage
	Cut   bool
	// Err fails the request, after any Thinking and Text have streamed.
	Err error
	// Hang keeps the request open, after any Thinking and Text, until it is cancelled.
	Hang bool
}

// Say returns a step that answers with text.
func Say(text string) Step { return Step{Text: text} }

// Call returns a step that calls one tool.
func Call(name, args string) Step { return Step{}.And(name, args) }

// Fail returns a step that fails with an error of the given kind.
func Fail(kind llm.ErrorKind, message string) Step {
	return Step{Err: &llm.Error{Kind: kind, Message: message}}
}

// And returns the step with one more call.
func (s Step) And(name, args string) Step {
	s.Calls = append(slices.Clip(s.Calls), llm.Call{Name: name, Args: args})
	return s
}

// Model is a scripted llm.Model. Like a real provider, it rejects a history
// whose calls and results do not pair up.
type Model struct {
	respond func(n int, req llm.Request) Step

	mu       sync.Mutex
	requests []llm.Request
}

// Script returns a model that takes the steps in order, and fails after the last.
func Script(steps ...Step) *Model {
	return Respond(func(n int, _ llm.Request) Step {
		if n >= len(steps) {
			return Step{Err: errors.New("llmtest: the script has ended")}
		}
		return steps[n]
	})
}

// Respond returns a model that asks respond what to do with request n, counted from 0.
func Respond(respond func(n int, req llm.Request) Step) *Model {
	return &Model{respond: respond}
}

// Requests returns the requests received so far.
func (m *Model) Requests() []llm.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Chat implements llm.Model.
func (m *Model) Chat(ctx context.Context, req llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	if err := llm.CheckPairing(req.Messages); err != nil {
		return llm.Reply{}, &llm.Error{Kind: llm.Rejected, Message: "llmtest: " + err.Error()}
	}
	req.Messages = slices.Clone(req.Messages)
	m.mu.Lock()
	n := len(m.requests)
	m.requests = append(m.requests, req)
	m.mu.Unlock()

	step := m.respond(n, req)
	message := llm.Message{Role: llm.Assistant}
	if step.Thinking != "" {
		emit(llm.Delta{Kind: llm.DeltaThinking, Text: step.Thinking})
		message.Parts = append(message.Parts, llm.Part{Reasoning: &llm.Reasoning{Text: step.Thinking}})
	}
	if step.Text != "" {
		emit(llm.Delta{Kind: llm.DeltaText, Text: step.Text})
		message.Parts = append(message.Parts, llm.Part{Text: step.Text})
	}
	if step.Hang {
		<-ctx.Done()
	}
	if err := ctx.Err(); err != nil {
		return llm.Reply{}, err
	}
	if step.Err != nil {
		return llm.Reply{}, step.Err
	}
	for i, call := range step.Calls {
		if call.ID == "" {
			call.ID = fmt.Sprintf("call_%d_%d", n, i)
		}
		message.Parts = append(message.Parts, llm.Part{Call: &call})
	}
	return llm.Reply{Message: message, Usage: step.Usage, Cut: step.Cut}, nil
}
