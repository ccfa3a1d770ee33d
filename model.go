package miniagentic

import (
	"context"
	"fmt"
	"slices"

	"miniagentic/internal/crash"
	"miniagentic/internal/provider"
	"miniagentic/llm"
)

// Model reaches the model's server if need be, and describes the model.
func (a *Agent) Model(ctx context.Context) (llm.Info, error) {
	_, info, err := a.connection.open(ctx)
	return info, err
}

// Provider names the provider in use.
func (a *Agent) Provider() string { return a.connection.opts.Name }

// Models lists the models on the provider's server.
func (a *Agent) Models(ctx context.Context) ([]string, error) {
	if a.connection.own {
		return nil, nil
	}
	client, err := provider.Open(a.connection.opts)
	if err != nil {
		return nil, err
	}
	return provider.Models(ctx, client)
}

// SetModel switches to another model of the same provider, and keeps the
// conversation. If the server has no such model, nothing changes.
func (a *Agent) SetModel(ctx context.Context, name string) error {
	return a.SetProvider(ctx, Endpoint{a.opts.Provider, a.opts.Host, name, a.opts.APIKey})
}

// Endpoint is a model and where to find it. Its fields are as in [Options].
type Endpoint struct{ Provider, Host, Model, APIKey string }

// SetProvider is like [Agent.SetModel], for a model anywhere.
func (a *Agent) SetProvider(ctx context.Context, to Endpoint) error {
	opts := a.opts
	opts.Client, opts.Provider, opts.Host, opts.Model, opts.APIKey = nil, to.Provider, to.Host, to.Model, to.APIKey
	next, err := newConnection(opts)
	if err != nil {
		return err
	}
	if _, _, err := next.open(ctx); err != nil {
		return err
	}
	a.stopWarming()
	if err := a.connection.close(); err != nil {
		a.project.Notices.Report(fmt.Errorf("releasing the previous model: %w", err))
	}
	a.opts, a.connection = opts, next
	return nil
}

// Warm has Ollama load the model and read the conversation so far, in the
// background, so that the next request starts sooner. With other providers it
// only opens the connection. A failure is left for that request to report.
func (a *Agent) Warm() {
	a.stopWarming()
	ctx, cancel := context.WithCancel(context.Background())
	a.stopWarming = cancel
	system, tools := a.conversation.loop.System, a.conversation.loop.Tools
	if system == "" {
		system, tools = a.preamble(a.project.Tools) // MCP tools will come after these
	}
	connection, request := a.connection, llm.Request{System: system, Tools: tools.Specs(), Messages: slices.Clone(a.History())}
	crash.Go(func() { connection.warm(ctx, request) })
}
