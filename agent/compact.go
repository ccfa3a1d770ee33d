package agent

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"miniagentic/llm"
)

// stubExcerpt is how much of a result its stub keeps, in characters.
const stubExcerpt = 60

// Compact summarises the whole conversation now. Its events are as for Run.
func (l *Loop) Compact(ctx context.Context) iter.Seq2[Event, error] {
	return l.stream(ctx, func(ctx context.Context, r *request) (Result, error) {
		history := r.Log.Messages()
		summarised, err := r.summarised(ctx, history, len(history))
		if err != nil {
			return Result{}, err
		}
		r.replace(summarised, true)
		return Result{Stop: StopAnswer}, nil
	})
}

// lightenIfHeavy compacts a history that is over budget. Each compaction costs
// the server its prompt cache, so it frees at least half of the budget.
func (r *request) lightenIfHeavy(ctx context.Context) {
	history, budget := r.Log.Messages(), r.budget()
	if size(history) <= max(budget, r.tolerated) {
		return
	}
	r.lighten(ctx, recentRounds(history, budget/8), budget/2)
	r.tolerated = size(r.Log.Messages()) + budget/8
}

// makeRoom answers an overflow, and reports whether the history got smaller.
func (r *request) makeRoom(ctx context.Context) bool {
	history := r.Log.Messages()
	target := min(size(history), r.budget()) / 2
	if !r.lighten(ctx, recentRounds(history, target/4), target) && !r.lighten(ctx, len(history), target) {
		return false
	}
	if len(history) > r.promptAt+1 {
		r.gauge.ceiling = max(size(history)*3/4, minBudget)
	}
	return true
}

// lighten shrinks the messages before end: to stubs if that reaches the target
// size, else to a summary.
func (r *request) lighten(ctx context.Context, end, target int) bool {
	history := r.Log.Messages()
	stubbed := withStubs(history, end)
	if size(stubbed) > target {
		summarised, err := r.summarised(ctx, history, end)
		if ctx.Err() != nil {
			return false
		}
		if err != nil {
			r.emit(Notice{err.Error()})
		} else if size(summarised) < size(stubbed) {
			return r.replace(summarised, true)
		}
	}
	return r.replace(stubbed, false)
}

func (r *request) stubOldResults(end int) {
	r.replace(withStubs(r.Log.Messages(), end), false)
}

// replace makes lighter the history, if it is smaller.
func (r *request) replace(lighter []llm.Message, summarised bool) bool {
	history := r.Log.Messages()
	event := Compaction{size(history), size(lighter), summarised}
	if event.After >= event.Before {
		return false
	}
	if r.promptAt >= 0 {
		// Nothing that a person wrote comes after the current request.
		for r.promptAt = len(lighter) - 1; r.promptAt > 0 && !lighter[r.promptAt].IsRequest(); {
			r.promptAt--
		}
	}
	r.record(llm.Change{Add: lighter})
	r.guide.HistoryChanged(lighter)
	r.emit(event)
	return true
}

// lastRound returns where the newest reply or request starts.
func lastRound(history []llm.Message) int {
	i := len(history) - 1
	for i > 0 && history[i].Role != llm.Assistant && !history[i].IsRequest() {
		i--
	}
	return max(i, 0)
}

// recentRounds returns where the newest rounds that fit in room start. The
// last round counts even if it does not fit: the model has yet to see its results.
func recentRounds(history []llm.Message, room int) int {
	start := lastRound(history)
	room -= size(history[start:])
	for i := start - 1; i >= 0; i-- {
		if room -= size(history[i : i+1]); room < 0 {
			break
		}
		if history[i].Role != llm.Tool {
			start = i
		}
	}
	return start
}

// withStubs returns history with the results before end reduced to their first words.
func withStubs(history []llm.Message, end int) []llm.Message {
	history = slices.Clone(history)
	for i, message := range history[:end] {
		if message.Result == nil || message.Result.Pinned || IsStub(message) {
			continue
		}
		firstLine, _, _ := strings.Cut(message.Text(), "\n")
		stub := message
		stub.Parts = []llm.Part{{Text: fmt.Sprintf("%s%.*s ... (call again for the rest)", stubPrefix, stubExcerpt, firstLine)}}
		for _, part := range message.Parts {
			if part.Reminder != "" {
				stub.Parts = append(stub.Parts, part)
			}
		}
		if size([]llm.Message{stub}) < size(history[i:i+1]) {
			history[i] = stub
		}
	}
	return history
}

// IsStub reports whether compaction has reduced a result to its first words.
func IsStub(message llm.Message) bool {
	return len(message.Parts) > 0 && strings.HasPrefix(message.Parts[0].Text, stubPrefix)
}
