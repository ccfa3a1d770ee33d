package agent

import (
	"context"
	"errors"
	"fmt"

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
		reply, err := r.chat(ctx, llm.Request{Messages: history, AnswerOnly: answerOnly, Unfinished: r.mustCall}, r.forward)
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

// chat sends messages after the conversation's preamble, and counts the cost.
func (r *request) chat(ctx context.Context, req llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	if err := ctx.Err(); err != nil {
		return llm.Reply{}, err
	}
	req.System, req.Tools, req.Narrow = r.System, r.Tools.Specs(), r.narrow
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

// narrow also withholds, for one reply, a tool whose call the model has just repeated.
func (r *request) narrow(name string) llm.Narrowing {
	if r.rounds == 0 && r.Opening != nil {
		if forms, allowed := r.Opening[name]; allowed {
			return forms
		}
		return llm.Narrowing{}
	}
	if name == r.repeats.stuckOn && r.repeats.lastCaught == r.rounds {
		return llm.Narrowing{}
	}
	if t, _ := r.Tools.Find(name); t.Narrow != nil {
		return t.Narrow()
	}
	return nil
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
	return fmt.Errorf("the model gave no usable reply in %d tries (%w); rephrase the request or try a larger model", r.malformed, cause)
}

func hintFor(failure *llm.Error) string {
	if failure.Hint != "" {
		return failure.Hint
	}
	return "Your tool call could not be parsed (" + failure.Message + "). Send it again, with valid JSON arguments."
}
