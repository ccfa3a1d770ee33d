package agent

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"miniagentic/llm"
	"miniagentic/tool"
)

// maxSideBySide bounds the memory that one reply's reads can take.
const maxSideBySide = 8

// maxSecondTries is how often a request holds a model to another call after a
// refused change. Pressed harder, small ones change something at random.
const maxSecondTries = 2

// job is one call on its way to a result.
type job struct {
	call   llm.Call
	tool   tool.Tool
	ran    bool
	result tool.Result
	err    error
}

// runCalls gives every call exactly one result, in call order, whatever happens.
func (r *request) runCalls(ctx context.Context, calls []llm.Call) error {
	jobs := make([]job, len(calls))
	for i, call := range calls {
		jobs[i].call = call
		jobs[i].tool, _ = r.Tools.Find(call.Name)
	}
	limit := r.resultLimit(len(calls))
	for rest := jobs; len(rest) > 0; {
		batch := rest[:batchSize(rest)]
		rest = rest[len(batch):]
		r.execute(ctx, batch, limit)
		for i := range batch {
			r.report(&batch[i], limit, len(rest) == 0 && i == len(batch)-1)
		}
	}

	if err := ctx.Err(); err != nil {
		return err
	}
	if slices.ContainsFunc(calls, func(call llm.Call) bool { return call.Invalid == "" }) {
		r.malformed = 0
		return nil
	}
	return r.countMalformed(errors.New(calls[0].Invalid))
}

// batchSize is how many of the first jobs may run side by side.
func batchSize(jobs []job) int {
	n := 0
	for n < min(len(jobs), maxSideBySide) && jobs[n].tool.Effect == tool.Reads {
		n++
	}
	return max(n, 1)
}

// execute runs a batch, and relays its live output from this goroutine.
func (r *request) execute(ctx context.Context, batch []job, limit int) {
	live, done := make(chan Event), make(chan struct{})
	var running sync.WaitGroup
	for i := range batch {
		j := &batch[i]
		if j.err = r.admit(ctx, j); j.err != nil {
			continue
		}
		j.ran = true
		to := relay{j.call.ID, live, done}
		scope := tool.Scope{CallID: j.call.ID, Limit: limit, Vision: r.Info.Vision, Output: to, Notify: to.notify}
		running.Go(func() {
			j.result, j.err = j.tool.Call(tool.WithScope(ctx, scope), json.RawMessage(j.call.Args))
			if j.err != nil && ctx.Err() != nil && !errors.Is(j.err, tool.ErrDeclined) {
				j.err = errCancelled
			}
		})
	}
	go func() {
		running.Wait()
		close(done)
	}()
	for {
		select {
		case event := <-live:
			r.emit(event)
		case <-done:
			return
		}
	}
}

// admit announces a valid call, and returns the reason if it must not run.
func (r *request) admit(ctx context.Context, j *job) error {
	switch {
	case j.call.Invalid != "":
		return errors.New(j.call.Invalid)
	case j.tool.Run == nil:
		return r.Tools.Missing(j.call.Name)
	}
	r.emit(ToolCall{j.call.ID, j.call.Name, json.RawMessage(j.call.Args)})
	if ctx.Err() != nil {
		return errCancelled
	}
	if !r.repeats.admit(j.tool, j.call, r.rounds) {
		return errRepeated
	}
	return nil
}

// report adds a job's result to the history. The round's last one carries the state.
func (r *request) report(j *job, limit int, last bool) {
	result := j.result
	if j.err != nil {
		result = failure(j.err)
	}
	// The slack spares a tool that kept to the limit and added a line about it.
	result.Text = tool.Clip(result.Text, limit+limit/4)
	if result.Text == "" {
		result.Text = "(no output)"
	}

	switch {
	case errors.Is(j.err, tool.ErrDeclined):
		r.declined = r.declined || j.call.Name == checkTool
	case j.ran:
		r.anyCallRan = true
		r.state.observe(result)
		r.repeats.observe(j.tool, j.call, result)
		if j.tool.Effect == tool.Writes && result.Failed {
			r.refusals++
			r.mustCall = r.refusals <= maxSecondTries
		}
	}

	message := resultMessage(j.call, result)
	if last {
		if block := r.state.news(r.canCheck()); block != "" {
			message.Parts = append(message.Parts, llm.Part{Reminder: block})
		}
	}
	r.add(message)
	r.emit(ToolResult{j.call.ID, j.call.Name, result})
}

// relay carries a running call's events. Whatever is sent after the call is dropped.
type relay struct {
	id   string
	live chan<- Event
	done <-chan struct{}
}

func (to relay) Write(p []byte) (int, error) {
	to.send(ToolOutput{to.id, string(p)})
	return len(p), nil
}

func (to relay) notify(text string) { to.send(Notice{text}) }

func (to relay) send(event Event) {
	select {
	case to.live <- event:
	case <-to.done:
	}
}
