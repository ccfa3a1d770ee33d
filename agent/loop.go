// Package agent is the loop: ask the model, run its calls, go round again.
// It knows no provider, disk, network or terminal.
package agent

import (
	"context"
	"errors"
	"iter"
	"strings"

	"miniagentic/llm"
	"miniagentic/tool"
)

// Loop carries one conversation, one request at a time. System and Tools
// should not change between requests: servers cache the prompt's prefix.
type Loop struct {
	Model  llm.Model
	Info   llm.Info
	System string
	Tools  tool.Set
	Log    Log
	Limits Limits
	// Opening, if set, lists by tool the calls that the next request may start
	// with. Only a model whose replies follow a grammar is held to it.
	Opening map[string]llm.Narrowing

	gauge gauge
}

// Log holds the conversation.
type Log interface {
	Messages() []llm.Message
	// Record applies a change. An error means that the change took effect but
	// could not be stored.
	Record(llm.Change) error
}

// Limits bound a request.
type Limits struct {
	// Rounds is how many replies the model gets before it is asked to sum up.
	Rounds int
	// History is the size in bytes above which the history is lightened.
	// A small window lowers it.
	History int
	// MalformedRetries is how often in a row a call that cannot be parsed is asked for again.
	MalformedRetries int
}

// DefaultLimits suit every model.
var DefaultLimits = Limits{Rounds: 40, History: 120_000, MalformedRetries: 3}

// ErrSteered is the cause to cancel a request with when the user is about
// to add to it: their message stays even if nothing has run.
var ErrSteered = errors.New("the user has more to say")

// Run handles one request. Each change is in the Log before the event that
// reports it. The last event is always a [Result], paired with the error if
// the request failed. Leaving the sequence early cancels the request.
func (l *Loop) Run(ctx context.Context, prompt llm.Message) iter.Seq2[Event, error] {
	return l.stream(ctx, func(ctx context.Context, r *request) (Result, error) {
		if err := r.checkFits(prompt); err != nil {
			return Result{}, err
		}
		r.begin(prompt)
		result, err := r.run(ctx)
		if err != nil {
			r.abandon(ctx, err)
		}
		return result, err
	})
}

func (r *request) run(ctx context.Context) (Result, error) {
	for r.rounds < r.Limits.Rounds {
		reply, err := r.ask(ctx, false)
		if err != nil {
			return Result{}, err
		}
		r.rounds++
		r.mustCall = false

		calls := reply.Calls()
		if len(calls) == 0 {
			if reminder := r.hear(reply); reminder != "" {
				r.add(llm.Reminder(reminder))
				r.emit(Continued{})
				continue
			}
			return r.answered()
		}

		r.answer = "" // whatever it said before, it has since done more
		r.add(reply)
		r.emit(Continued{})
		if err := r.runCalls(ctx, calls); err != nil {
			return Result{}, err
		}
		if r.repeats.exhausted() {
			return r.sumUp(ctx, StopRepeats, repeatsReminder)
		}
	}
	return r.sumUp(ctx, StopRounds, roundsReminder)
}

// hear takes a reply without calls, and returns a reminder if it is not yet the answer.
func (r *request) hear(reply llm.Message) (reminder string) {
	text := strings.TrimSpace(reply.Text())
	if text == "" {
		if once(&r.askedAgain) {
			return emptyReminder
		}
		return ""
	}
	r.answer = text
	r.add(reply)
	if r.state.checkPending && r.canCheck() && r.rounds < r.Limits.Rounds && once(&r.nudged) {
		return checkReminder
	}
	return ""
}

func (r *request) answered() (Result, error) {
	if r.answer == "" {
		return Result{}, errors.New("the model gave an empty reply twice; rephrase the request or try another model")
	}
	if r.refusals > 0 && len(r.state.changed) == 0 { // small models claim the change all the same
		r.emit(Notice{"None of the model's edits went through."})
	}
	return Result{Stop: StopAnswer, Text: r.answer}, nil
}

// sumUp ends a request that a guard has stopped, with the model's own account of it.
func (r *request) sumUp(ctx context.Context, stop Stop, reminder string) (Result, error) {
	r.add(llm.Reminder(reminder))
	reply, err := r.ask(ctx, true)
	if err != nil && !llm.IsKind(err, llm.Malformed) {
		return Result{}, err
	}
	if reply = withoutCalls(reply); strings.TrimSpace(reply.Text()) == "" {
		reply = llm.AssistantText(r.state.account())
		r.emit(Text{reply.Text()})
	}
	r.add(reply)
	return Result{Stop: stop, Text: strings.TrimSpace(reply.Text())}, nil
}

// once reports true the first time that it is given flag.
func once(flag *bool) bool {
	first := !*flag
	*flag = true
	return first
}
