package ollama

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"miniagentic/llm"
)

const (
	defaultWindow = 32768
	leastWindow   = 8192

	// Each request renews sessionExpiry. It is finite so that a killed session frees the memory.
	sessionExpiry = "12h"
	usualExpiry   = "5m"
)

// Load does what the first Chat otherwise would: it loads the model and settles
// its window. From then on, Describe gives the window that requests really have.
func (c *Client) Load(ctx context.Context) error {
	_, err := c.prepare(ctx)
	return err
}

// Warm loads the model and has it evaluate req, so that a later request which
// starts the same way finds its prefix in the cache.
func (c *Client) Warm(ctx context.Context, req llm.Request) error {
	model, err := c.prepare(ctx)
	if err != nil || model.Hosted {
		return err
	}
	// Templates render the system text and the tools only along with a user's message.
	req.Messages = append(slices.Clip(req.Messages), llm.UserText("."))
	req.Schema, req.MaxTokens = nil, 1
	return c.chat(ctx, model, req, func(chunk) error { return nil })
}

// Close hands a model kept by KeepLoaded back to Ollama's usual expiry, and
// closes idle connections.
func (c *Client) Close() error {
	defer c.http.CloseIdleConnections()
	model := c.card.Load()
	if !c.opts.KeepLoaded || model == nil || !model.fitted || model.Hosted {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	// Unless the model is still loaded as we left it, the request would load it anew.
	if loaded, err := c.loaded(ctx, model.Name); err != nil || loaded.Window != model.Window {
		return err
	}
	request := c.settings(*model)
	request.KeepAlive = usualExpiry
	return c.load(ctx, request)
}

// prepare returns the model with the window that the whole session will use:
// any change makes Ollama load the model again and lose its cache.
func (c *Client) prepare(ctx context.Context) (card, error) {
	if model, err := c.describe(ctx); err != nil || model.fitted {
		return model, err
	}
	select {
	case c.loading <- struct{}{}:
		defer func() { <-c.loading }()
	case <-ctx.Done():
		return card{}, ctx.Err()
	}
	model := *c.card.Load()
	if model.fitted {
		return model, nil
	}
	window, loaded := c.fit(ctx, model)
	if err := ctx.Err(); err != nil {
		return card{}, err
	}
	if loaded.spills() {
		c.notice.Store(new(fmt.Sprintf("%d%% of %s does not fit the GPU and runs on the CPU, which is slower; %s.",
			max(1, 100*(loaded.Size-loaded.OnGPU)/loaded.Size), model.Name, hintMemory)))
	} else if window < model.Window {
		c.notice.Store(new(fmt.Sprintf("The context of %s is lowered to %d tokens to fit in memory.", model.Name, window)))
	}
	model.Window, model.fitted = window, true
	c.card.Store(&model)
	return model, nil
}

// fit halves the window until the model fits. It reports no error: the request
// that follows meets any that matters.
func (c *Client) fit(ctx context.Context, model card) (window int, loaded placement) {
	loaded, err := c.loaded(ctx, model.Name)
	if err != nil {
		return model.Window, loaded
	}
	// Keeping what an earlier run settled on saves loading the model twice more.
	if !model.fixedWindow && loaded.OnGPU > 0 && loaded.Window >= leastWindow {
		model.Window = min(model.Window, loaded.Window)
	}
	for {
		tooLarge := false
		if loaded.Window != model.Window {
			tooLarge = isOutOfMemory(c.load(ctx, c.settings(model)))
			loaded, _ = c.loaded(ctx, model.Name)
		}
		if !tooLarge && !loaded.spills() || model.fixedWindow || model.Window <= leastWindow {
			return model.Window, loaded
		}
		model.Window = max(model.Window/2, leastWindow)
	}
}

// load sends a request with no prompt, which only loads the model and sets its expiry.
func (c *Client) load(ctx context.Context, settings request) error {
	_, err := fetch[struct{}](ctx, c, "api/generate", settings)
	return err
}

// placement is how a model lies in memory. It is zero if the model is not loaded.
type placement struct {
	Name   string
	Size   int64
	OnGPU  int64 `json:"size_vram"`
	Window int   `json:"context_length"`
}

// spills is false on a machine with no GPU, where there is nothing to be done.
func (p placement) spills() bool { return 0 < p.OnGPU && p.OnGPU < p.Size }

// IsLoaded reports whether a model is in memory.
func (c *Client) IsLoaded(ctx context.Context, name string) (bool, error) {
	placed, err := c.loaded(ctx, name)
	return placed.Name != "", err
}

func (c *Client) loaded(ctx context.Context, name string) (placement, error) {
	running, err := fetch[struct{ Models []placement }](ctx, c, "api/ps", nil)
	for _, p := range running.Models {
		if strings.EqualFold(p.Name, name) || strings.EqualFold(p.Name, name+":latest") {
			return p, err
		}
	}
	return placement{}, err
}
