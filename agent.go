// Package miniagentic is a coding agent: a model, nine tools caged in a
// workspace, a sandbox for its commands, and a way to undo what they did.
//
// [New] wires one together, [Agent.Ask] gives it a task, and [Agent.Stream]
// shows the work as it happens.
package miniagentic

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math"
	"slices"

	"miniagentic/agent"
	"miniagentic/internal/home"
	"miniagentic/internal/permit"
	"miniagentic/llm"
)

// Version is this release of the library and the program.
const Version = "0.1.0-dev"

// Agent is one conversation in one workspace. It does one thing at a time, so
// do not call its methods concurrently. Separate agents share nothing.
type Agent struct {
	opts Options
	dirs home.Dirs

	link    *link
	project *project
	talk    *conversation

	stopWarming context.CancelFunc
}

// New returns an agent. It reads no configuration file, installs nothing,
// prints nothing, and contacts no server before the first request.
func New(opts Options) (*Agent, error) {
	opts.Yes = opts.Yes || opts.Approve == nil
	if err := permit.Rules(opts.Allow).Check(); err != nil {
		return nil, err
	}
	a := &Agent{opts: opts, dirs: home.In(opts.Home), stopWarming: func() {}}
	var err error
	if opts.Home == "" {
		if a.dirs, err = home.Default(); err != nil {
			return nil, err
		}
	}
	if a.link, err = newLink(opts); err != nil {
		return nil, err
	}
	if a.project, err = openProject(cmp.Or(opts.Workspace, "."), opts, a.dirs, a.hosted); err != nil {
		return nil, err
	}
	a.Reset()
	return a, nil
}

// Close stops the agent's background commands and releases its files.
func (a *Agent) Close() error {
	a.stopWarming()
	return errors.Join(a.talk.log.Close(), a.project.close(), a.link.close())
}

// Ask handles a request and returns the answer. If a guard stops the request
// early, the answer is the model's summary; [Agent.Stream] tells the two apart.
func (a *Agent) Ask(ctx context.Context, prompt string, images ...llm.Image) (answer string, err error) {
	for event, failure := range a.Stream(ctx, prompt, images...) {
		if result, ok := event.(agent.Result); ok {
			answer, err = result.Text, failure
		}
	}
	return answer, err
}

// Stream handles a request and yields its events in order. The last is always
// an [agent.Result], paired with the error if the request failed. Leaving the
// sequence early cancels the request.
func (a *Agent) Stream(ctx context.Context, prompt string, images ...llm.Image) iter.Seq2[agent.Event, error] {
	return a.drive(ctx, prompt, func(loop *agent.Loop) iter.Seq2[agent.Event, error] {
		if _, canRead := loop.Tools.Find("read"); canRead {
			loop.Opening = a.project.files.Opening(prompt)
		}
		return loop.Run(ctx, a.userMessage(ctx, prompt, images))
	})
}

// Compact replaces the conversation with the model's summary of it. Its events
// are as for [Agent.Stream].
func (a *Agent) Compact(ctx context.Context) iter.Seq2[agent.Event, error] {
	return a.drive(ctx, "/compact", func(loop *agent.Loop) iter.Seq2[agent.Event, error] {
		return loop.Compact(ctx)
	})
}

// drive runs the loop as one step that can be undone.
func (a *Agent) drive(ctx context.Context, label string, start func(*agent.Loop) iter.Seq2[agent.Event, error]) iter.Seq2[agent.Event, error] {
	return func(yield func(agent.Event, error) bool) {
		if err := a.prepare(ctx); err != nil {
			yield(agent.Failed(ctx, err))
			return
		}
		finish := a.beginStep(label, true)
		defer finish()

		for event, err := range start(a.talk.loop) {
			if result, ok := event.(agent.Result); ok {
				for _, path := range finish() {
					if !slices.Contains(result.Changed, path) {
						result.Changed = append(result.Changed, path)
					}
				}
				_ = a.talk.log.AddUsage(result.Usage) // the loop has reported a log that cannot be written, and Close will
				event = result
			}
			for _, text := range a.project.notices.take() {
				if !yield(agent.Notice{Text: text}, nil) {
					return
				}
			}
			if !yield(event, err) {
				return
			}
		}
	}
}

// prepare reaches the model and readies the loop for it.
func (a *Agent) prepare(ctx context.Context) error {
	model, info, err := a.link.load(ctx)
	if err != nil {
		return err
	}
	loop := a.talk.loop
	if loop.System == "" {
		tools, err := a.project.toolsFor(ctx, info.Window)
		if err != nil {
			return err
		}
		loop.System, loop.Tools = a.preamble(tools)
	}
	loop.Model, loop.Info, loop.Limits = model, info, limitsFor(a.opts.Limits, info)
	a.talk.log.AddSecrets(a.Secrets()) // another provider or server may have brought its own
	a.recordHeader()
	if info.Hosted {
		return a.reviewSecrets(ctx)
	}
	return nil
}

func limitsFor(given agent.Limits, info llm.Info) agent.Limits {
	history := agent.DefaultLimits.History
	if info.Hosted && info.Window > 0 {
		history = math.MaxInt // the window alone bounds it
	}
	return agent.Limits{
		Rounds:           cmp.Or(given.Rounds, agent.DefaultLimits.Rounds),
		History:          cmp.Or(given.History, history),
		MalformedRetries: cmp.Or(given.MalformedRetries, agent.DefaultLimits.MalformedRetries),
	}
}

// hosted reports whether tool results are on their way off the user's machines.
func (a *Agent) hosted() bool { return a.talk.loop.Info.Hosted }

// Workspace returns the absolute path of the folder that the agent works in.
func (a *Agent) Workspace() string { return a.project.ws.Dir() }

// SetWorkspace moves the agent to another folder, with new tools, a new prompt
// and a new conversation. If that fails, nothing changes.
func (a *Agent) SetWorkspace(dir string) error {
	next, err := openProject(dir, a.opts, a.dirs, a.hosted)
	if err != nil {
		return err
	}
	next.notices.report(a.project.close())
	a.project = next
	a.Reset()
	return nil
}
