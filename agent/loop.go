// Package agent is the loop: ask the model, run its calls, go round again.
// It knows no provider, disk, network or terminal.
package agent

import (
	"context"
	"errors"
	"fmt"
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
	// Guide may be nil.
	Guide Guide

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

// ErrUnusable is wrapped by the error of a request whose model kept giving empty or malformed replies.
var ErrUnusable = errors.New("the model gave no usable reply")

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
	answer, err := r.guide.Begin(ctx, Turn{r})
	if err != nil {
		return Result{}, err
	}
	if answer != "" {
		result := Result{Stop: StopAnswer, Text: answer}
		r.say(answer)
		_, err = r.guide.AtEnd(ctx, &result, false)
		return result, err
	}
	for {
		result, err := r.converse(ctx)
		if err != nil && !errors.Is(err, ErrUnusable) {
			return Result{}, err
		}
		said := result.Text
		reminder, guideErr := r.guide.AtEnd(ctx, &result, result.Stop == StopAnswer && r.rounds < r.Limits.Rounds)
		switch {
		case guideErr != nil:
			return Result{}, guideErr
		case result.Text != said:
			r.say(result.Text)
			return result, nil
		case reminder == "":
			return result, err
		}
		r.add(llm.Reminder(reminder))
		r.emit(Continued{})
	}
}

// converse goes round until the model answers or a guard stops it.
func (r *request) converse(ctx context.Context) (Result, error) {
	for r.rounds < r.Limits.Rounds {
		reply, err := r.ask(ctx, false)
		if err != nil {
			return Result{}, err
		}
		r.rounds++

		calls, text := reply.Calls(), strings.TrimSpace(reply.Text())
		switch {
		case len(calls) > 0:
			r.add(reply)
			r.emit(Continued{})
			if err := r.runCalls(ctx, calls); err != nil {
				return Result{}, err
			}
			if r.guide.AfterRound() {
				return r.sumUp(ctx, StopRepeats, repeatsReminder)
			}
		case text != "":
			r.add(reply)
			return Result{Stop: StopAnswer, Text: text}, nil
		case once(&r.askedAgain):
			r.add(llm.Reminder(emptyReminder))
			r.emit(Continued{})
		default:
			return Result{}, fmt.Errorf("%w, only an empty reply twice; rephrase the request or try another model", ErrUnusable)
		}
	}
	return r.sumUp(ctx, StopRounds, roundsReminder)
}

// say gives an answer that the guide has written.
func (r *request) say(answer string) {
	history := r.Log.Messages()
	keep := len(history)
	if history[keep-1].Role == llm.Assistant { // the model's own answer, which no longer holds
		keep--
	}
	r.record(llm.Change{Keep: keep, Add: []llm.Message{llm.AssistantText(answer)}})
	r.emit(Continued{})
	r.emit(Text{answer})
	r.cut = false
}

// sumUp ends a request that a guard has stopped, with the model's own account of it.
func (r *request) sumUp(ctx context.Context, stop Stop, reminder string) (Result, error) {
	r.add(llm.Reminder(reminder))
	reply, err := r.ask(ctx, true)
	if err != nil && !llm.IsKind(err, llm.Malformed) {
		return Result{}, err
	}
	if reply = withoutCalls(reply); strings.TrimSpace(reply.Text()) == "" {
		reply = llm.AssistantText(silentSummary)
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
