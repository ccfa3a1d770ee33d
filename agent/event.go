package agent

import (
	"context"
	"encoding/json"
	"time"

	"miniagentic/llm"
	"miniagentic/tool"
)

// Event is something that happened during a request: one of the types below.
type Event interface{ event() }

// Text is a fragment of a reply.
type Text struct{ Text string }

// Thinking is a fragment of the model's reasoning.
type Thinking struct{ Text string }

// Drafting says that the model is writing a call, of which Text is a fragment.
type Drafting struct{ Text string }

// Continued says that the text so far was not the answer: calls or a reminder follow.
type Continued struct{}

// ToolCall is a valid call, about to run.
type ToolCall struct {
	ID, Name string
	Args     json.RawMessage
}

// ToolOutput is a fragment of what a running call prints.
type ToolOutput struct{ ID, Text string }

// ToolResult is the outcome of a call, valid or not.
type ToolResult struct {
	ID, Name string
	tool.Result
}

// Retry says that the reply starts again: its fragments so far are void.
type Retry struct {
	Reason string
	Wait   time.Duration
}

// Compaction says that the history was lightened. Sizes are in bytes.
type Compaction struct {
	Before, After int
	Summarised    bool
}

// Notice is something that the user should know.
type Notice struct{ Text string }

// Result is the last event of every request.
type Result struct {
	// Text is the answer, or the summary if a guard stopped the request.
	Text   string
	Stop   Stop
	Rounds int
	Usage  llm.Usage
	// Changed lists the files that the request changed.
	Changed []string
	// Lasting lists those of them that undo would not take back.
	Lasting []string
	// Cut is true when the token limit cut Text short.
	Cut bool
	// Check is how the request's check ended on the files as they are now,
	// whatever Text claims. It is empty if there was none.
	Check Check
	// Unmet is true when the request should have left its check passing, and did
	// not. It is false for a check that already failed for other reasons.
	Unmet bool
}

// Check is the outcome of the command that tests a request's work.
type Check string

// The outcomes of a check.
const (
	CheckPassed Check = "passed"
	CheckFailed Check = "failed"
)

// Failed returns the result and the error of a request that err has ended.
func Failed(ctx context.Context, err error) (Result, error) {
	if ctx.Err() != nil {
		return Result{Stop: StopCancelled}, ctx.Err()
	}
	return Result{Stop: StopError}, err
}

// Stop is why a request ended.
type Stop string

// The ways for a request to end.
const (
	StopAnswer    Stop = "answer"
	StopRounds    Stop = "rounds"
	StopRepeats   Stop = "repeats"
	StopCancelled Stop = "cancelled"
	StopError     Stop = "error"
)

func (Text) event()       {}
func (Thinking) event()   {}
func (Drafting) event()   {}
func (Continued) event()  {}
func (ToolCall) event()   {}
func (ToolOutput) event() {}
func (ToolResult) event() {}
func (Retry) event()      {}
func (Compaction) event() {}
func (Notice) event()     {}
func (Result) event()     {}
