package agent

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"

	"miniagentic/llm"
	"miniagentic/tool"
)

// Guide steers a model through its requests. The loop consults it at fixed
// points, and holds no opinion of its own on how a task should be done.
type Guide interface {
	// Begin is called once the user's message is in the history. If it returns
	// an answer, the guide has done the work itself and the request ends.
	Begin(ctx context.Context, turn Turn) (answer string, err error)
	// BeforeReply returns the context in which the model's next reply is asked for.
	// If giveUp is true there is no such reply, and AtEnd comes next.
	BeforeReply(ctx context.Context) (_ context.Context, giveUp bool)
	// AfterResult may amend a call's result before it enters the history.
	AfterResult(ctx context.Context, call llm.Call, result *tool.Result)
	// AfterRound reports whether the model is going round in circles, and should be stopped.
	AfterRound() (stuck bool)
	// AtEnd is called when the model has answered or was stopped, and may amend
	// the result. If mayGoOn is true, a reminder sends the model back to work.
	AtEnd(ctx context.Context, result *Result, mayGoOn bool) (reminder string, err error)
	// HistoryChanged is called when compaction has replaced the history.
	HistoryChanged(history []llm.Message)
}

// Turn is the request in progress, as far as a [Guide] may act in it.
type Turn struct{ r *request }

// Prompt returns the user's message.
func (t Turn) Prompt() llm.Message { return t.r.Log.Messages()[t.r.promptAt] }

// History returns the conversation so far, which must not be modified.
func (t Turn) History() []llm.Message { return t.r.Log.Messages() }

// Info describes the model.
func (t Turn) Info() llm.Info { return t.r.Info }

// Emit shows an event to the user.
func (t Turn) Emit(event Event) { t.r.emit(event) }

// Attach adds a reminder to the user's message. It is for [Guide.Begin], when
// no model has read that message yet.
func (t Turn) Attach(reminder string) {
	prompt := t.Prompt()
	prompt.Parts = append(slices.Clone(prompt.Parts), llm.Part{Reminder: reminder})
	t.r.record(llm.Change{Keep: t.r.promptAt, Add: []llm.Message{prompt}})
}

// Call runs a tool on the guide's behalf. The user sees it like a call of the
// model's, but it does not enter the history.
func (t Turn) Call(ctx context.Context, with tool.Tool, args any) (tool.Result, error) {
	encoded, err := json.Marshal(args)
	if err != nil {
		return tool.Result{}, err
	}
	jobs := []job{{call: llm.Call{ID: rand.Text(), Name: with.Name, Args: string(encoded)}, tool: with}}
	t.r.execute(ctx, jobs, tool.DefaultLimit)
	t.r.anyCallRan = t.r.anyCallRan || with.Effect == tool.Writes
	t.r.emit(ToolResult{jobs[0].call.ID, with.Name, jobs[0].outcome()})
	return jobs[0].result, jobs[0].err
}

// Ask sends the model a request that stands apart from the conversation, and
// shows the reply as it comes. Once enough reports true of the text so far,
// the rest is not waited for, and the tokens are estimated.
func (t Turn) Ask(ctx context.Context, req llm.Request, enough func(text string) bool) (string, error) {
	return t.r.askAside(ctx, req, enough)
}

// unguided is the Guide of a loop that was given none.
type unguided struct{}

func (unguided) Begin(context.Context, Turn) (string, error)             { return "", nil }
func (unguided) BeforeReply(ctx context.Context) (context.Context, bool) { return ctx, false }
func (unguided) AfterResult(context.Context, llm.Call, *tool.Result)     {}
func (unguided) AfterRound() bool                                        { return false }
func (unguided) AtEnd(context.Context, *Result, bool) (string, error)    { return "", nil }
func (unguided) HistoryChanged([]llm.Message)                            {}
