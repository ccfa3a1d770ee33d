package llmtest

import (
	"errors"
	"slices"
	"sync"

	"miniagentic/llm"
)

type object = map[string]any

// chatLog keeps what a server was sent.
type chatLog struct {
	mu     sync.Mutex
	bodies [][]byte
}

func (l *chatLog) record(body []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.bodies = append(l.bodies, body)
}

// Bodies returns the bodies of the chat requests received so far.
func (l *chatLog) Bodies() [][]byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.bodies)
}

// failureOf takes an error of no kind for a rejection.
func failureOf(err error) *llm.Error {
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return failure
	}
	return &llm.Error{Message: err.Error()}
}
