package repair

import (
	"context"
	"errors"
	"slices"
	"sync"

	"miniagentic/llm"
)

// maxFailures is how many unreadable native calls in a row lead to the text protocol.
const maxFailures = 2

// chooser sends each request by native calls or by the text protocol. That a
// conversation has switched is read from its history, so it outlasts a resume.
type chooser struct {
	native, text llm.Model
	info         llm.Info

	mu       sync.Mutex
	refused  bool // the server takes no tools
	failures int
	failedAt int // the history's length then; a shorter one is another conversation
}

func (c *chooser) Chat(ctx context.Context, req llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	c.mu.Lock()
	if len(req.Messages) < c.failedAt {
		c.failures = 0
	}
	refused, failing := c.refused, c.failures >= maxFailures
	c.mu.Unlock()

	switch {
	case len(req.Tools) == 0 && len(req.Messages) == 1: // a plain question needs no protocol
		return c.native.Chat(ctx, req, emit)
	case !c.info.Tools || refused || slices.ContainsFunc(req.Messages, c.wroteAsText):
	case failing:
		emit(llm.Delta{Kind: llm.DeltaNotice, Text: "The model's tool calls keep failing, so it now gets its tools as text."})
	default:
		reply, err := c.native.Chat(ctx, req, emit)
		c.record(req, reply, err)
		if !llm.IsKind(err, llm.NoTools) {
			return reply, err
		}
		emit(llm.Delta{Kind: llm.DeltaNotice, Text: "The model takes no tools, so it gets them as text."})
	}
	reply, err := c.text.Chat(ctx, req, emit)
	if !llm.IsKind(err, llm.Malformed) {
		c.mu.Lock()
		c.failures = 0
		c.mu.Unlock()
	}
	return reply, err
}

func (c *chooser) wroteAsText(message llm.Message) bool {
	return message.Verbatim != "" && message.Model == c.info.Name
}

// record notes how a native request ended.
func (c *chooser) record(req llm.Request, reply llm.Reply, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case llm.IsKind(err, llm.NoTools):
		c.refused = true
	case unreadable(reply, err):
		c.failures++
		c.failedAt = len(req.Messages)
	case err == nil:
		c.failures = 0
	}
}

// unreadable reports whether a call failed in a way that a grammar prevents.
// Running out of tokens is not such a way.
func unreadable(reply llm.Reply, err error) bool {
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return failure.Kind == llm.Malformed && failure.Message != cutMessage
	}
	return !reply.Cut && slices.ContainsFunc(reply.Message.Calls(), func(call llm.Call) bool {
		_, readable := argumentObjects(call.Args)
		return !readable
	})
}
