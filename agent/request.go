package agent

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"strings"

	"miniagentic/llm"
	"miniagentic/tool"
)

// request is the working state of one Run.
type request struct {
	*Loop
	guide Guide
	emit  func(Event)

	before   []llm.Message // the history that the request found
	promptAt int           // where the user's message is in the history, or -1
	rounds   int
	asides   int // the guide's own questions to the model
	usage    llm.Usage

	malformed int // unusable replies in a row
	tolerated int // a history size that compaction has failed to improve on

	cut bool // the last reply ran into the token limit

	askedAgain, anyCallRan, warnedOfLog bool
}

// stream turns work into a sequence of events that ends with its result.
func (l *Loop) stream(ctx context.Context, work func(context.Context, *request) (Result, error)) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		if l.gauge.of != l.Info {
			l.gauge = gauge{of: l.Info}
		}
		listening := true
		r := &request{Loop: l, guide: cmp.Or[Guide](l.Guide, unguided{}), promptAt: -1, emit: func(event Event) {
			if listening = listening && yield(event, nil); !listening {
				cancel()
			}
		}}

		// A killed process may have left calls without results.
		for _, call := range llm.Unanswered(l.Log.Messages()) {
			r.add(resultMessage(call, failure(errInterrupted)))
		}

		result, err := work(ctx, r)
		if err != nil {
			result, err = Failed(ctx, err)
		}
		result.Rounds, result.Usage, result.Cut = r.rounds+r.asides, r.usage, r.cut
		if listening {
			yield(result, err)
		}
	}
}

func (r *request) begin(prompt llm.Message) {
	// Invalid bytes would be sent one way now and another after a resume.
	prompt.Parts = slices.Clone(prompt.Parts)
	for i, part := range prompt.Parts {
		prompt.Parts[i].Text = strings.ToValidUTF8(part.Text, "\uFFFD")
		prompt.Parts[i].Reminder = strings.ToValidUTF8(part.Reminder, "\uFFFD")
	}
	r.before = r.Log.Messages()
	r.promptAt = len(r.before)
	r.add(prompt)
}

// abandon withdraws a request that has had no effect, if the user took it back
// or if keeping it would make every later request fail too.
func (r *request) abandon(ctx context.Context, err error) {
	takenBack := ctx.Err() != nil && !errors.Is(context.Cause(ctx), ErrSteered)
	hopeless := llm.IsKind(err, llm.Overflow) || llm.IsKind(err, llm.Rejected) || llm.IsKind(err, llm.Declined) ||
		llm.IsKind(err, llm.Unreachable) || llm.IsKind(err, llm.NoModel)
	if !r.anyCallRan && (takenBack || hopeless) {
		r.record(llm.Between(r.Log.Messages(), r.before))
	}
}

func (r *request) add(message llm.Message) {
	r.record(llm.Change{Keep: len(r.Log.Messages()), Add: []llm.Message{message}})
}

func (r *request) record(change llm.Change) {
	if err := r.Log.Record(change); err != nil && once(&r.warnedOfLog) {
		r.emit(Notice{err.Error()})
	}
}

func withoutCalls(message llm.Message) llm.Message {
	if len(message.Calls()) > 0 {
		message.Parts = slices.DeleteFunc(slices.Clone(message.Parts), func(p llm.Part) bool { return p.Call != nil })
		message.Verbatim = ""
	}
	return message
}

func failure(err error) tool.Result {
	return tool.Result{Text: tool.ErrorText(err), Failed: true}
}

func resultMessage(call llm.Call, result tool.Result) llm.Message {
	message := llm.ResultOf(call, result.Text)
	message.Result.Failed, message.Result.Pinned, message.Result.Secrets = result.Failed, result.Pinned, result.Secrets
	for _, image := range result.Images {
		message.Parts = append(message.Parts, llm.Part{Image: &image})
	}
	return message
}
