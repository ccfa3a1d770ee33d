// Package console is what the plain and the rich session share: it routes a
// line, carries out slash commands and sees to a first run. It draws nothing.
package console

import (
	"context"
	"iter"
	"path/filepath"

	"miniagentic"
	"miniagentic/agent"
	"miniagentic/internal/config"
	"miniagentic/internal/home"
	"miniagentic/internal/provider"
	"miniagentic/internal/setup"
	"miniagentic/llm"
)

// Face is how a console reaches its user, outside a request's events.
type Face interface {
	Approve(context.Context, miniagentic.Approval) (miniagentic.Decision, error)
	// Confirm asks a first run's question.
	Confirm(ctx context.Context, question string) bool
	Progress(label string, done, total int64)
	Notify(text string)
}

// Console is an agent with the settings that it was made from.
type Console struct {
	Agent  *miniagentic.Agent
	Config config.Config

	sources config.Sources
	face    Face
	// firstProvider is the one that the flags and variables were meant for.
	firstProvider string
	// keyOwner is the first hosted provider used, which alone gets MINIAGENTIC_API_KEY.
	keyOwner string
	// moved is true once /path has replaced the configured workspace.
	moved bool
}

// Open makes the agent that cfg describes. A live console keeps its model loaded.
// servers are used beside those of mcp.json, unless MCP is turned off.
func Open(cfg config.Config, sources config.Sources, face Face, live bool, servers ...miniagentic.MCPServer) (*Console, error) {
	opts := AgentOptions(cfg)
	opts.Approve, opts.KeepLoaded = face.Approve, live
	if cfg.MCP {
		opts.MCP.Servers = servers
	}
	a, err := miniagentic.New(opts)
	if err != nil {
		return nil, err
	}
	return &Console{Agent: a, Config: cfg, sources: sources, face: face, firstProvider: cfg.Provider}, nil
}

// Ask is the agent's Stream, after setting up Ollama and a model if they turn
// out to be missing. Trying first keeps that check off every other run.
func (c *Console) Ask(ctx context.Context, prompt string, images ...llm.Image) iter.Seq2[agent.Event, error] {
	return func(yield func(agent.Event, error) bool) {
		if err := c.Ready(ctx); err != nil {
			yield(agent.Failed(ctx, err))
			return
		}
		c.Agent.Stream(ctx, prompt, images...)(yield)
	}
}

// Ready makes sure that there is a model to talk to.
func (c *Console) Ready(ctx context.Context) error {
	_, err := c.Agent.Model(ctx)
	if c.Agent.Provider() != provider.Ollama || !llm.IsKind(err, llm.Unreachable) && !llm.IsKind(err, llm.NoModel) {
		return err
	}
	if llm.IsKind(err, llm.NoModel) && c.Config.ModelWasNamed() && c.isOnOffer(ctx, c.Config.Model) {
		return c.goOnline(ctx, c.Config.Model)
	}
	model, err := setup.Ensure(ctx, setup.Options{
		Host:     c.Config.Host,
		Model:    c.Config.Model,
		Dir:      c.OllamaDir(),
		Confirm:  func(question string) bool { return c.face.Confirm(ctx, question) },
		Progress: c.face.Progress,
		Notify:   c.face.Notify,
	})
	if err != nil {
		return err
	}
	return c.Agent.SetModel(ctx, model)
}

// OllamaDir is where a first run installs Ollama and keeps its log.
func (c *Console) OllamaDir() string { return filepath.Join(c.Dirs().State, "ollama") }

// Dirs returns the agent's own folders.
func (c *Console) Dirs() home.Dirs { return c.sources.Dirs }
