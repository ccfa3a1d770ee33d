package steer

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"miniagentic/internal/sandbox"
	"miniagentic/internal/steer/intent"
	"miniagentic/internal/steer/locate"
	"miniagentic/internal/toolbox"
	"miniagentic/llm"
	"miniagentic/tool"
)

// watch is what has been seen of a model at work with its tools.
type watch struct {
	repeats repeats
	// guarded are the tests, as they were, that the request is to get to pass.
	guarded map[string]*locate.File

	// canTakeOver is true if the failure has led to code that attempts could mend.
	canTakeOver     bool
	modelSawFailure bool // it has run the check itself since its last change
	replies, rounds int  // replies counts the malformed ones too
	refusals        int  // changes to files that were refused
	// mayHaveChanged is true if a command ran whose changes nobody recorded.
	mayHaveChanged bool
}

// AfterResult takes note of a call of the model's.
func (g *Guide) AfterResult(ctx context.Context, call llm.Call, result *tool.Result) {
	t := g.task
	called, known := g.project.Tools.Find(call.Name)
	if !known {
		called.Effect = tool.Executes // an MCP server's
	}
	switch called.Effect {
	case tool.Executes:
		t.outdate()
		t.mayHaveChanged = t.mayHaveChanged || g.project.Undo == nil && !result.Failed
	case tool.Writes:
		if result.Failed {
			t.refusals++
		}
	}
	if len(result.Changed) > 0 {
		t.outdate()
		t.modelSawFailure = false
	}
	if result.Exit != nil {
		t.noteCommand(call, *result)
	}
	if called.Effect == tool.Executes || len(result.Changed) > 0 {
		t.restoreTests(ctx, result)
	}
	isWaiting := slices.ContainsFunc(g.project.Shell.Jobs(), func(job sandbox.Job) bool { return job.Running })
	t.repeats.observe(called.Effect, call, result, isWaiting)
}

func (t *task) noteCommand(call llm.Call, result tool.Result) {
	t.commandFailed = t.commandFailed || result.Failed
	var in toolbox.RunArgs
	c := &t.check
	if json.Unmarshal([]byte(call.Args), &in) != nil || c.disabled || !t.request.AsksForChange() && len(t.changedCode()) == 0 {
		return
	}
	switch line := strings.TrimSpace(in.Command); {
	case line == c.command:
		c.note(result)
		t.modelSawFailure = result.Failed
	case intent.IsCheck(line):
		c.modelsOwn = line
	}
}

// AfterRound reports whether the model is going round in circles.
func (g *Guide) AfterRound() (stuck bool) {
	g.task.rounds++
	return g.task.repeats.endRound()
}
