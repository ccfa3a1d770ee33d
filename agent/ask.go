package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"miniagentic/llm"
)

const (
	crashRetries    = 2
	overflowRetries = 4
)

// ask gets the model's next reply, getting past the failures that a hint or a
// lighter history can mend.
func (r *request) ask(ctx context.Context, answerOnly bool) (llm.Message, error) {
	for crashes, overflows := 0, 0; ; {
		r.lightenIfHeavy(ctx)
		history := r.Log.Messages()
		guided, giveUp := r.guide.BeforeReply(ctx)
		if giveUp {
			return llm.Message{}, fmt.Errorf("%w; rephrase the request or try a larger model", ErrUnusable)
		}
		reply, err := r.chat(guided, r.withPreamble(llm.Request{Messages: history, AnswerOnly: answerOnly}), r.forward)
		if err == nil {
			r.gauge.observe(r.preambleSize()+size(history), reply.Usage.Input)
			if r.cut = reply.Cut; !reply.Cut {
				return reply.Message, nil
			}
			if overflows++; overflows > overflowRetries || !r.crowdedOut(reply) || !r.makeRoom(ctx) {
				r.emit(Notice{"The reply was cut off by the token limit."})
				return reply.Message, nil
			}
			r.emit(Retry{Reason: "the reply did not fit the context window"})
			continue
		}

		failure, ok := errors.AsType[*llm.Error](err)
		switch {
		case !ok || ctx.Err() != nil:
			return llm.Message{}, err
		case failure.Kind == llm.Malformed && !answerOnly:
			if err := r.countMalformed(err); err != nil {
				return llm.Message{}, err
			}
			r.add(llm.Reminder(hintFor(failure)))
		case failure.Kind == llm.Crashed && crashes < crashRetries:
			crashes++
			r.stubOldResults(lastRound(history))
		case failure.Kind == llm.Overflow && overflows < overflowRetries && r.makeRoom(ctx):
			overflows++
		default:
			return llm.Message{}, err
		}
		r.emit(Retry{Reason: failure.Message})
	}
}

// askAside is [Turn.Ask].
func (r *request) askAside(ctx context.Context, req llm.Request, enough func(text string) bool) (string, error) {
	replying, stop := context.WithCancel(ctx)
	defer stop()
	var text strings.Builder
	reply, err := r.chat(replying, req, func(delta llm.Delta) {
		if replying.Err() != nil {
			return
		}
		r.forward(delta)
		switch delta.Kind {
		case llm.DeltaRetry:
			text.Reset()
		case llm.DeltaText:
			if text.WriteString(delta.Text); enough(text.String()) {
				stop()
			}
		}
	})
	r.asides++
	r.emit(Continued{})
	if ctx.Err() != nil || replying.Err() == nil {
		return reply.Message.Text(), cmp.Or(ctx.Err(), err)
	}
	if reply.Usage == (llm.Usage{}) { // servers report the tokens only at a reply's end
		r.usage = r.usage.Add(llm.Usage{Input: r.gauge.tokens(len(req.System) + size(req.Messages)), Output: r.gauge.tokens(text.Len())})
	}
	return text.String(), nil
}

func (r *request) withPreamble(req llm.Request) llm.Request {
	req.System, req.Tools = r.System, r.Tools.Specs()
	return req
}

// chat sends a request, and counts the cost.
func (r *request) chat(ctx context.Context, req llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	if err := ctx.Err(); err != nil {
		return llm.Reply{}, err
	}
	reply, err := r.Model.Chat(ctx, req, emit)
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		reply.Usage = failure.Usage
	}
	r.usage = r.usage.Add(reply.Usage)
	reply.Message.Role = llm.Assistant
	if err == nil {
		err = ctx.Err()
	}
	return reply, err
}

func (r *request) forward(delta llm.Delta) {
	switch delta.Kind {
	case llm.DeltaText:
		r.emit(Text{delta.Text})
	case llm.DeltaThinking:
		r.emit(Thinking{delta.Text})
	case llm.DeltaCall:
		r.emit(Drafting{delta.Text})
	case llm.DeltaRetry:
		r.emit(Retry{delta.Text, delta.Wait})
	case llm.DeltaNotice:
		r.emit(Notice{delta.Text})
	}
}

// crowdedOut reports whether a cut reply ran into the end of a window that the
// history, rather than the reply itself, had filled.
func (r *request) crowdedOut(reply llm.Reply) bool {
	window := r.Info.Window
	return window > 0 && reply.Usage.Input > window/2 && reply.Usage.Input+reply.Usage.Output >= window*19/20
}

// countMalformed notes an unusable reply, and fails once the retries are spent.
func (r *request) countMalformed(cause error) error {
	if r.malformed++; r.malformed <= r.Limits.MalformedRetries {
		return nil
	}
	return fmt.Errorf("%w in %d tries (%w); rephrase the request or try a larger model", ErrUnusable, r.malformed, cause)
}

func hintFor(failure *llm.Error) string {
	if failure.Hint != "" {
		return failure.Hint
	}
	return "Your tool call could not be parsed (" + failure.Message + "). Send it again, with valid JSON arguments."
}
