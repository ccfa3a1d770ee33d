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
	// Approve asks about an approval, which the question words.
	Approve(context.Context, miniagentic.Approval, Question) (miniagentic.Decision, error)
	// Confirm asks a first run's question.
	Confirm(ctx context.Context, question string) bool
	// Progress reports a first run's download.
	Progress(label string, percent, megabytes int)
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
	// moved and switched are true once /path and /model have replaced what was configured.
	moved, switched bool
}

// Open makes the agent that cfg describes. A live console keeps its model loaded.
// servers are used beside those of mcp.json, unless MCP is turned off.
func Open(cfg config.Config, sources config.Sources, face Face, live bool, servers ...miniagentic.MCPServer) (*Console, error) {
	c := &Console{Config: cfg, sources: sources, face: face, firstProvider: cfg.Provider}
	opts := agentOptions(cfg)
	opts.KeepLoaded = live
	opts.Approve = func(ctx context.Context, approval miniagentic.Approval) (miniagentic.Decision, error) {
		return face.Approve(ctx, approval, c.question(approval))
	}
	if cfg.MCP {
		opts.MCP.Servers = servers
	}
	var err error
	if c.Agent, err = miniagentic.New(opts); err != nil {
		return nil, err
	}
	return c, nil
}

// Ask is the agent's Stream, once the model is Ready and with keys masked.
func (c *Console) Ask(ctx context.Context, prompt string, images ...llm.Image) iter.Seq2[agent.Event, error] {
	return func(yield func(agent.Event, error) bool) {
		if _, err := c.Ready(ctx); err != nil {
			yield(agent.Failed(ctx, err))
			return
		}
		masked(c.Agent.Stream(ctx, prompt, images...), c.keys)(yield)
	}
}

// Ready is like Model, but sets up Ollama and a model if they turn out to be
// missing. Trying first keeps that check off every other run.
func (c *Console) Ready(ctx context.Context) (llm.Info, error) {
	info, err := c.Model(ctx)
	if c.Agent.Provider() != provider.Ollama || !llm.IsKind(err, llm.Unreachable) && !llm.IsKind(err, llm.NoModel) {
		return info, err
	}
	if err := c.setUp(ctx); err != nil {
		return llm.Info{}, err
	}
	return c.Agent.Model(ctx)
}

// Model describes the model, after going online for one that the user named and that only the catalogue has.
func (c *Console) Model(ctx context.Context) (llm.Info, error) {
	info, err := c.Agent.Model(ctx)
	absent := c.Agent.Provider() == provider.Ollama && llm.IsKind(err, llm.NoModel)
	if !absent || !c.Config.ModelWasNamed() || !c.isOnOffer(ctx, c.Config.Model) {
		return info, err
	}
	if err := c.goOnline(ctx, c.Config.Model); err != nil {
		return llm.Info{}, err
	}
	return c.Agent.Model(ctx)
}

func (c *Console) setUp(ctx context.Context) error {
	model, err := setup.Ensure(ctx, setup.Options{
		Host:   c.Config.Host,
		Model:  c.Config.Model,
		Dir:    c.OllamaDir(),
		Notify: c.face.Notify,
		Confirm: func(question string) bool {
			if c.Config.Setup {
				c.face.Notify(question + " Yes (--setup).")
			}
			return c.Config.Setup || c.face.Confirm(ctx, question)
		},
		Progress: func(label string, done, total int64) {
			if total > 0 {
				c.face.Progress(label, int(max(0, min(done, total))*100/total), int(total/1e6))
			}
		},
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
