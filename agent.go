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

	"miniagentic/agent"
	"miniagentic/internal/home"
	"miniagentic/internal/permit"
	"miniagentic/internal/project"
	"miniagentic/internal/provider"
	"miniagentic/llm"
)

// Version is this release of the library and the program.
const Version = "0.1.0-dev"

// Agent is one conversation in one workspace. It does one thing at a time, so
// do not call its methods concurrently. Separate agents share nothing.
type Agent struct {
	opts Options
	dirs home.Dirs

	connection   *connection
	project      *project.Project
	conversation *conversation

	stopWarming context.CancelFunc
}

// New returns an agent. It reads no configuration file, installs nothing,
// prints nothing, and contacts no server before the first request.
func New(opts Options) (*Agent, error) {
	opts.Yes = opts.Yes || opts.Approve == nil
	if err := permit.Rules(opts.Allow).Check(); err != nil {
		return nil, err
	}
	if opts.Attempts < 0 {
		return nil, errors.New("the number of attempts cannot be negative")
	}
	a := &Agent{opts: opts, dirs: home.In(opts.Home), stopWarming: func() {}}
	var err error
	if opts.Home == "" {
		if a.dirs, err = home.Default(); err != nil {
			return nil, err
		}
	}
	if a.connection, err = newConnection(opts); err != nil {
		return nil, err
	}
	if a.project, err = a.openProject(cmp.Or(opts.Workspace, ".")); err != nil {
		return nil, err
	}
	a.Reset()
	return a, nil
}

// Close stops the agent's background commands and releases its files.
func (a *Agent) Close() error {
	a.stopWarming()
	return errors.Join(a.conversation.log.Close(), a.project.Close(), a.connection.close())
}

// Ask handles a request and returns the answer. If a guard stops the request
// early, the answer is the model's summary. If the request should have left its
// check passing and did not, a last line says so. [Agent.Stream] tells these apart.
func (a *Agent) Ask(ctx context.Context, prompt string, images ...llm.Image) (answer string, err error) {
	for event, failure := range a.Stream(ctx, prompt, images...) {
		if result, ok := event.(agent.Result); ok {
			if answer, err = result.Text, failure; result.Unmet {
				answer += "\n\nThe check fails."
			}
		}
	}
	return answer, err
}

// Stream handles a request and yields its events in order. The last is always
// an [agent.Result], paired with the error if the request failed. Leaving the
// sequence early cancels the request.
func (a *Agent) Stream(ctx context.Context, prompt string, images ...llm.Image) iter.Seq2[agent.Event, error] {
	return a.drive(ctx, prompt, func(loop *agent.Loop) iter.Seq2[agent.Event, error] {
		message := llm.UserText(prompt)
		for _, image := range images {
			message.Parts = append(message.Parts, llm.Part{Image: &image})
		}
		return loop.Run(ctx, a.conversation.guide.Introduce(ctx, message, a.History()))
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

		for event, err := range start(a.conversation.loop) {
			if result, ok := event.(agent.Result); ok {
				outcome := finish()
				result.Changed, result.Lasting = outcome.Changed, outcome.Lasting
				_ = a.conversation.log.AddUsage(result.Usage) // the loop has reported a log that cannot be written, and Close will
				event = result
			}
			for _, text := range a.project.Notices.Take() {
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
	model, info, err := a.connection.load(ctx)
	if err != nil {
		return err
	}
	loop := a.conversation.loop
	if loop.System == "" {
		tools, err := a.project.ToolsFor(ctx, info.Window)
		if err != nil {
			return err
		}
		loop.System, loop.Tools = a.preamble(tools)
	}
	loop.Model, loop.Info, loop.Limits = model, info, limitsFor(a.opts.Limits, info)
	a.conversation.log.AddSecrets(a.Secrets()) // another provider or server may have brought its own
	a.recordHeader()
	if info.Hosted {
		return a.project.ReviewSecrets(ctx, a.conversation.log)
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

// Secrets lists the keys of the providers and MCP servers in use. They are kept out
// of what the agent stores, but not out of its events.
func (a *Agent) Secrets() []string { return append(a.providerKeys(), a.project.ServerSecrets()...) }

func (a *Agent) providerKeys() []string {
	return append(provider.Keys(provider.Options{Host: a.opts.Host, APIKey: a.opts.APIKey}), a.opts.Redact...)
}

// Workspace returns the absolute path of the folder that the agent works in.
func (a *Agent) Workspace() string { return a.project.Workspace.Dir() }

// SetWorkspace moves the agent to another folder, with new tools, a new prompt
// and a new conversation. If that fails, nothing changes.
func (a *Agent) SetWorkspace(dir string) error {
	next, err := a.openProject(dir)
	if err != nil {
		return err
	}
	next.Notices.Report(a.project.Close())
	a.project = next
	a.Reset()
	return nil
}
