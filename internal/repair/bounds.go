package repair

import (
	"context"
	"errors"
	"strings"

	"miniagentic/llm"
)

const (
	bytesPerToken = 4
	// The windows assumed when a model does not state its own.
	localWindow  = 32_768
	hostedWindow = 131_072
)

var (
	errOverthinking = errors.New("the model thought for too long")
	errRepeating    = errors.New("the model kept repeating itself")
)

// bounded returns model with replies stopped that would not end by themselves.
func bounded(model llm.Model, info llm.Info) llm.Model {
	budget := thinkingBudget(info)
	return llm.ModelFunc(func(ctx context.Context, req llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
		if req.MaxTokens == 0 {
			req.MaxTokens = replyLimit(req, info)
		}
		reply, err := watch(ctx, model, req, budget, emit)
		if errors.Is(err, errOverthinking) && !req.SkipThinking {
			emit(llm.Delta{Kind: llm.DeltaRetry, Text: err.Error()})
			spent := reply.Usage
			req.SkipThinking = true
			reply, err = watch(ctx, model, req, budget, emit)
			reply.Usage = reply.Usage.Add(spent)
		}
		switch {
		case errors.Is(err, errOverthinking):
			return llm.Reply{}, malformed(err.Error(), "You thought for too long. Take the next small step now.", reply.Usage)
		case errors.Is(err, errRepeating):
			return llm.Reply{}, malformed(err.Error(), "Your reply kept repeating itself and was dropped. "+
				"Reply briefly, saying each thing once. Make repetitive data with a command.", reply.Usage)
		}
		return reply, err
	})
}

// thinkingBudget returns a quarter of the window, in bytes.
func thinkingBudget(info llm.Info) int {
	window := info.Window
	switch {
	case window > 0:
	case info.Hosted:
		window = hostedWindow
	default:
		window = localWindow
	}
	return window / 4 * bytesPerToken
}

// replyLimit bounds a local reply at half the window, since a server may hold
// back a call that never ends. After a long prompt the window is the bound, and
// some servers refuse a limit that would pass it.
func replyLimit(req llm.Request, info llm.Info) int {
	if info.Hosted {
		return 0
	}
	size := len(req.System)
	for _, tool := range req.Tools {
		size += len(tool.Description) + len(tool.Schema)
	}
	for _, message := range req.Messages {
		for _, part := range message.Parts {
			size += len(part.Text) + len(part.Reminder)
			switch {
			case part.Call != nil:
				size += len(part.Call.Args)
			case part.Reasoning != nil:
				size += len(part.Reasoning.Text)
			case part.Image != nil:
				return 0
			}
		}
	}
	if size/(bytesPerToken/2) > info.Window/2 { // dense text takes twice the tokens
		return 0
	}
	return info.Window / 2
}

// watch sends req, and cancels it with errOverthinking or errRepeating.
func watch(parent context.Context, model llm.Model, req llm.Request, budget int, emit func(llm.Delta)) (llm.Reply, error) {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	var (
		stopped error
		thought int
		streams [llm.DeltaCall + 1]repetition
	)
	reply, err := model.Chat(ctx, req, func(delta llm.Delta) {
		if stopped != nil {
			return
		}
		emit(delta)
		switch delta.Kind {
		case llm.DeltaRetry:
			thought = 0
			clear(streams[:])
		case llm.DeltaThinking:
			thought += len(delta.Text)
			fallthrough
		case llm.DeltaText, llm.DeltaCall:
			if streams[delta.Kind].add(delta) {
				stopped = errRepeating
			}
		}
		if thought > budget {
			stopped = errOverthinking
		}
		if stopped != nil {
			cancel()
		}
	})
	switch {
	case stopped != nil && parent.Err() == nil:
		return llm.Reply{Usage: reply.Usage}, stopped
	case stopped != nil:
		return llm.Reply{}, parent.Err()
	case err == nil && reply.Cut && thought > 0 && strings.TrimSpace(reply.Message.Text()) == "" && len(reply.Message.Calls()) == 0:
		return llm.Reply{Usage: reply.Usage}, errOverthinking
	}
	return reply, err
}
