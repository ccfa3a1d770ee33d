// Package steer is the one home of all that helps a model finish a request.
//
// Before the model is asked anything, it runs the request's check and finds the
// code in question (evidence.go). A model that has no tools of its own is then
// asked for plain code, which is put in, checked and taken back until the check
// passes (attempts.go). Any other model goes its own way first, watched for
// repeats and for changes to the tests (watch.go). However the work was done,
// the check has the last word (ending.go).
package steer

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"miniagentic/agent"
	"miniagentic/internal/project"
	"miniagentic/internal/record"
	"miniagentic/internal/steer/intent"
	"miniagentic/internal/steer/locate"
	"miniagentic/llm"
)

const (
	// A hosted model's attempts cost money, so it gets none that the user did not ask for.
	localAttempts, hostedAttempts = 10, 1
	// overviewLimit is the size in bytes of the listing that opens a conversation.
	overviewLimit = 1000
)

// Guide steers one conversation. It implements [agent.Guide].
type Guide struct {
	project  *project.Project
	attempts int

	// failing is the check that failed last, in the user's hands or at the end of
	// a request. A "fix that" which follows means this one.
	failing string
	// commandFailed is true once any of the model's commands has failed.
	commandFailed bool
	task          *task // nil before the first request
}

// task is the state of one request.
type task struct {
	*Guide
	turn    agent.Turn
	request intent.Request
	// left are the parts of the request that the harness has not done itself.
	left []intent.Part
	// renamed are the old names of what it has renamed.
	renamed []string
	// done reports on the parts that it has done. sound, unless nil, is the record
	// of changes at that point, with which the check was as it should be.
	done  string
	sound []record.Change
	check checker
	// index is nil until it is needed, and again after each change.
	index *locate.Index
	// mentioned lists the files that the evidence has pointed the model to.
	mentioned []string

	watch
	reminded bool // the model has been told that the check fails
}

// New returns the guide of a new conversation. attempts bounds the tries at a
// check, and 0 leaves that to the kind of model.
func New(p *project.Project, attempts int) *Guide { return &Guide{project: p, attempts: attempts} }

// UserRan tells the guide how a command of the user's own ended.
func (g *Guide) UserRan(line string, status int) {
	if g.failing = ""; status != 0 && intent.IsCheck(line) {
		g.failing = line
	}
}

// Introduce starts a conversation's first message with a listing of the
// workspace, which saves a small model from guessing paths.
func (g *Guide) Introduce(ctx context.Context, prompt llm.Message, history []llm.Message) llm.Message {
	if _, canRead := g.project.Tools.Find("read"); canRead && len(history) == 0 {
		if listing := g.project.Files.Overview(ctx, overviewLimit); listing != "" {
			prompt.Parts = slices.Insert(slices.Clone(prompt.Parts), 0, llm.Part{Reminder: "Files in the workspace:\n" + listing + "\n\nThe request:"})
		}
	}
	return prompt
}

// Begin gathers the evidence, and does what it can of the request without the loop.
func (g *Guide) Begin(ctx context.Context, turn agent.Turn) (answer string, err error) {
	t := &task{Guide: g, turn: turn, request: intent.Read(turn.Prompt().Text())}
	g.task = t
	t.check.task = t
	if _, canRead := g.project.BuiltIn("read"); !canRead {
		return "", nil
	}
	if err := t.clarify(ctx); err != nil {
		return "", err
	}
	t.check.begin(ctx)

	var reports []string
	for t.left = t.request.Parts; len(t.left) > 0; t.left = t.left[1:] {
		report, err := t.doWithoutTools(ctx, t.left[0], !slices.ContainsFunc(t.left[1:], intent.Part.IsChange))
		if err != nil {
			return "", err
		}
		if report == "" {
			break
		}
		reports = append(reports, report)
	}
	switch t.done = strings.Join(reports, "\n"); {
	case len(t.left) == 0 && !t.leavesWorkForTools(ctx):
		return t.done, ctx.Err()
	case t.done != "":
		turn.Attach(doneSoFar(t.done, t.left))
		if t.check.current && t.check.met(t.check.latest) {
			t.sound = g.project.Files.Changed.All()
		}
	}
	if len(t.left) > 0 {
		t.attachEvidence(ctx, t.left[0])
	}
	return "", ctx.Err()
}

// doWithoutTools does a part of the request by a rename or by focused attempts,
// and reports on it. The report is empty if the part is left to the loop.
func (t *task) doWithoutTools(ctx context.Context, part intent.Part, last bool) (report string, err error) {
	switch {
	case !t.canEdit():
		return "", nil
	case part.Kind == intent.Rename:
		return t.rename(ctx, part)
	case t.turn.Info().Tools:
		return "", nil
	}
	report, _, err = t.attempt(ctx, part, t.maxAttempts(), last, "")
	return report, err
}

// canEdit reports whether the harness may change files for the model, and can show it all that the request holds.
func (t *task) canEdit() bool {
	_, offered := t.project.BuiltIn("edit")
	return offered && len(t.turn.Prompt().Images()) == 0
}

func (t *task) maxAttempts() int {
	if t.turn.Info().Hosted {
		return cmp.Or(t.attempts, hostedAttempts)
	}
	return cmp.Or(t.attempts, localAttempts)
}

func (t *task) files() *locate.Index {
	if t.index == nil {
		t.index = locate.NewIndex(t.project.Workspace)
	}
	return t.index
}

// outdate forgets what was learnt from files that may have changed since.
func (t *task) outdate() { t.index, t.check.current = nil, false }

func (t *task) notify(text string) { t.turn.Emit(agent.Notice{Text: text}) }

// HistoryChanged forgets whatever the model knew through results that it can no longer read.
func (g *Guide) HistoryChanged(history []llm.Message) {
	readable := map[string]bool{}
	for _, message := range history {
		if message.Result != nil && !agent.IsStub(message) {
			readable[message.Result.CallID] = true
		}
	}
	isReadable := func(callID string) bool { return readable[callID] }
	g.project.Files.Seen.Retain(isReadable)
	if g.task != nil {
		g.task.repeats.retain(isReadable)
	}
}
