package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"miniagentic/llm"
)

// describeTimeout bounds the wait for facts that a request can do without.
const describeTimeout = 2 * time.Second

// Catalog finds out what a server offers, and what it says of one model.
type Catalog struct {
	Server *Server
	// Prefix leads from the base URL to the folder that holds "models".
	Prefix string
	// ByName is true if the protocol describes one model best when asked for it alone.
	ByName bool
	// Model may be empty if the server has only one.
	Model string
	// Window overrides what the server says.
	Window int

	facts atomic.Pointer[Facts]
}

// Facts is what is known of a model. Tools and vision are assumed unless denied.
type Facts struct {
	llm.Info
	// MaxOutput is the longest reply in tokens, or 0 if it is unknown.
	MaxOutput int
	// Claude is nil unless the server lists abilities as Anthropic does.
	Claude *Abilities
	// PaidCache is true if the prompt is cached only on request.
	PaidCache bool
}

// Abilities is Anthropic's account of a model.
type Abilities struct {
	Vision   support `json:"image_input"`
	Effort   support `json:"effort"`
	Thinking struct {
		support
		Types struct {
			Adaptive support `json:"adaptive"`
		} `json:"types"`
	} `json:"thinking"`
}

type support struct {
	Supported bool `json:"supported"`
}

// entry is a model in a list. Each server has its own name for the window.
type entry struct {
	ID    string `json:"id"`
	Owner string `json:"owned_by"`

	MaxInputTokens int `json:"max_input_tokens"`
	ContextLength  int `json:"context_length"`
	ContextWindow  int `json:"context_window"`
	MaxModelLen    int `json:"max_model_len"`
	MaxTokens      int `json:"max_tokens"`

	Capabilities *Abilities `json:"capabilities"`
	// The rest is OpenRouter's.
	Parameters   []string `json:"supported_parameters"`
	Architecture struct {
		Inputs []string `json:"input_modalities"`
	} `json:"architecture"`
	Pricing struct {
		CacheWrite string `json:"input_cache_write"`
	} `json:"pricing"`
}

// Models returns the names of the server's models, sorted.
func (c *Catalog) Models(ctx context.Context) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*describeTimeout)
	defer cancel()
	entries, err := c.list(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = &llm.Error{Kind: llm.Transient, Message: c.Server.Host() + " did not list its models in time", Hint: hintAgain}
	}
	var names []string
	for _, model := range entries {
		names = append(names, model.ID)
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

func (c *Catalog) list(ctx context.Context) ([]entry, error) {
	var entries []entry
	for query, last := "", ""; ; {
		var page struct {
			Data    []entry `json:"data"`
			HasMore bool    `json:"has_more"`
			LastID  string  `json:"last_id"`
		}
		if err := c.Server.get(ctx, c.Prefix+"models"+query, &page); err != nil {
			return nil, err
		}
		entries = append(entries, page.Data...)
		if !page.HasMore || page.LastID == last {
			return entries, nil
		}
		last = page.LastID
		query = "?limit=1000&after_id=" + url.QueryEscape(last)
	}
}

// Facts asks the server until it has answered. It fails only if ctx ends or the model has no name.
func (c *Catalog) Facts(ctx context.Context) (Facts, error) {
	if known := c.facts.Load(); known != nil {
		return *known, nil
	}
	name, err := c.name(ctx)
	if err != nil {
		return Facts{}, err
	}
	brief, cancel := context.WithTimeout(ctx, describeTimeout)
	defer cancel()
	model, err := c.find(brief, name)
	facts := model.facts()
	if model.Owner == "llamacpp" {
		err = c.askLlamaCpp(brief, name, &facts)
	}
	facts.Name, facts.Hosted, facts.Window = name, c.Server.hosted(), cmp.Or(c.Window, facts.Window)
	// A server that is still starting will say more later.
	if ctx.Err() == nil && !llm.IsKind(err, llm.Unreachable) && !llm.IsKind(err, llm.Transient) {
		c.facts.Store(&facts)
	}
	return facts, ctx.Err()
}

func (c *Catalog) name(ctx context.Context) (string, error) {
	if c.Model != "" {
		return c.Model, nil
	}
	names, err := c.Models(ctx)
	switch {
	case len(names) == 1:
		return names[0], nil
	case err != nil && !mentions(err, "answered 404"):
		return "", err
	}
	failure := &llm.Error{Kind: llm.NoModel, Message: "no model is chosen", Hint: "name one with --model"}
	if len(names) > 0 {
		some := c.Server.quote(strings.Join(names[:min(len(names), 5)], ", "))
		failure.Message += fmt.Sprintf(", and %s has %d, such as %s", c.Server.Host(), len(names), some)
	}
	return "", failure
}

func (c *Catalog) find(ctx context.Context, name string) (model entry, err error) {
	if c.ByName && c.Server.get(ctx, c.Prefix+"models/"+url.PathEscape(name), &model) == nil {
		return model, nil
	}
	entries, err := c.list(ctx)
	for _, model := range entries {
		// llama.cpp answers to any name with the one model that it has.
		if model.ID == name || len(entries) == 1 && model.Owner == "llamacpp" {
			return model, nil
		}
	}
	return entry{}, err
}

func (e entry) facts() Facts {
	facts := Facts{MaxOutput: e.MaxTokens, PaidCache: e.Pricing.CacheWrite != "",
		Window:   cmp.Or(e.MaxInputTokens, e.MaxModelLen, e.ContextLength, e.ContextWindow),
		Tools:    len(e.Parameters) == 0 || slices.Contains(e.Parameters, "tools"),
		Vision:   len(e.Architecture.Inputs) == 0 || slices.Contains(e.Architecture.Inputs, "image"),
		Thinking: slices.Contains(e.Parameters, "reasoning")}
	if e.Capabilities != nil && *e.Capabilities != (Abilities{}) {
		facts.Claude, facts.Vision, facts.Thinking = e.Capabilities, e.Capabilities.Vision.Supported, e.Capabilities.Thinking.Supported
	}
	return facts
}

// askLlamaCpp gets the window that the server was started with, and whether the
// template has tools: one without them leaves them out of the prompt unannounced.
func (c *Catalog) askLlamaCpp(ctx context.Context, name string, facts *Facts) error {
	var props struct {
		Settings struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Modalities map[string]bool `json:"modalities"`
		Template   map[string]bool `json:"chat_template_caps"`
	}
	if err := c.Server.get(ctx, c.Prefix+"../props?model="+url.QueryEscape(name), &props); err != nil {
		return err
	}
	facts.Window, facts.Vision = props.Settings.Window, props.Modalities["vision"]
	if tools, said := props.Template["supports_tool_calls"]; said {
		facts.Tools = tools
	}
	return nil
}
