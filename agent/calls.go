package agent

import (
	"cmp"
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

// job is one call on its way to a result.
type job struct {
	call   llm.Call
	tool   tool.Tool
	ran    bool // it was started, and not declined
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
			r.report(ctx, &batch[i], limit)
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
		to := relay{j.call.ID, live, done}
		scope := tool.Scope{CallID: j.call.ID, Limit: limit, Vision: r.Info.Vision, Output: to, Notify: to.notify}
		running.Go(func() {
			j.result, j.err = j.tool.Call(tool.WithScope(ctx, scope), json.RawMessage(j.call.Args))
			if j.ran = !errors.Is(j.err, tool.ErrDeclined); j.ran && j.err != nil && ctx.Err() != nil {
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
	return nil
}

func (j *job) outcome() tool.Result {
	if j.err != nil {
		return failure(j.err)
	}
	return j.result
}

// report adds a job's result to the history.
func (r *request) report(ctx context.Context, j *job, limit int) {
	result := j.outcome()
	// The slack spares a tool that kept to the limit and added a line about it.
	result.Text = cmp.Or(tool.Clip(result.Text, limit+limit/4), "(no output)")
	if j.ran {
		r.anyCallRan = true
	}
	if j.call.Invalid == "" && ctx.Err() == nil {
		r.guide.AfterResult(ctx, j.call, &result)
	}
	r.add(resultMessage(j.call, result))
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
