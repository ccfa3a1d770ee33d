// Package openai speaks Chat Completions and Responses, to OpenAI and to the
// servers that imitate it: MiniMax, DeepSeek, OpenRouter, llama.cpp, vLLM and others.
package openai

import (
	"context"
	"encoding/base64"
	"time"

	"miniagentic/llm"
	"miniagentic/llm/internal/wire"
)

// Options configure a Client.
type Options struct {
	// BaseURL includes /v1. It defaults to OpenAI's.
	BaseURL string
	// Model may be empty if the server has only one.
	Model  string
	APIKey string
	// Responses chooses that protocol. Without it, Chat Completions is spoken
	// unless the server says that the model needs Responses.
	Responses bool
	// Window is the context size in tokens; 0 leaves it to the server.
	Window int
	Think  llm.Think
	// Stall is how long the server may stay silent. It defaults to 5 minutes,
	// and to 30 on a private network.
	Stall time.Duration
}

// Client is a model behind one of OpenAI's protocols. It is safe for concurrent use.
type Client struct {
	responses  bool
	think      llm.Think
	catalog    wire.Catalog
	negotiator wire.Negotiator
	history    wire.History[encoded]
}

// New returns a client, and contacts nobody.
func New(opts Options) (*Client, error) {
	if opts.BaseURL == "" {
		opts.BaseURL = "https://api.openai.com/v1"
	}
	server, err := wire.New(opts.BaseURL, opts.APIKey, opts.Stall)
	if err != nil {
		return nil, err
	}
	return &Client{
		responses: opts.Responses,
		think:     opts.Think,
		catalog:   wire.Catalog{Server: server, Model: opts.Model, Window: opts.Window},
	}, nil
}

// Chat implements llm.Model.
func (c *Client) Chat(ctx context.Context, req llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	return c.negotiator.Chat(ctx, &c.catalog, req, emit, func(draft *wire.Draft) (wire.Exchange, error) {
		if c.responses || !draft.Try(wire.ChatCompletions) {
			body, err := c.responsesRequest(draft)
			decoder := &responsesDecoder{server: c.catalog.Server, emit: emit, limit: outputLimit(draft)}
			return wire.Exchange{Path: "responses", Body: body, Decoder: decoder}, err
		}
		body, err := c.chatRequest(draft)
		decoder := &chatDecoder{server: c.catalog.Server, emit: emit, open: map[int]*chatCall{}}
		return wire.Exchange{Path: "chat/completions", Body: body, Decoder: decoder}, err
	})
}

// Describe implements llm.Describer. What the server does not say within two
// seconds is assumed: tools, vision and a window of unknown size.
func (c *Client) Describe(ctx context.Context) (llm.Info, error) {
	facts, err := c.catalog.Facts(ctx)
	return facts.Info, err
}

// Models returns the names of the server's models.
func (c *Client) Models(ctx context.Context) ([]string, error) { return c.catalog.Models(ctx) }

var (
	cacheKey    = &wire.Feature{Words: []string{"prompt_cache_key"}}
	toolChoice  = &wire.Feature{Words: []string{"tool_choice"}}
	replySchema = &wire.Feature{Words: []string{"response_format", "schema", "text.format"}}
	noEffort    = &wire.Feature{Words: []string{"effort", "'none'", "think", "reasoning is mandatory"}}
	someEffort  = &wire.Feature{Words: []string{"effort", "think"}, Notice: "This model takes no level of thinking, so that setting is left out."}
	leastEffort = &wire.Feature{Words: someEffort.Words}
)

// commonFields returns the fields that both protocols have.
func commonFields(draft *wire.Draft, tools []wire.Object) wire.Object {
	fields := wire.Object{"model": draft.Name, "stream": true}
	if tools != nil {
		fields["tools"] = tools
	}
	// Local servers need no key to find their cache, and some lose it on "none".
	if draft.Hosted && draft.Try(cacheKey) {
		fields["prompt_cache_key"] = wire.Digest([]byte(draft.System))
	}
	if draft.Hosted && draft.AnswerOnly && tools != nil && draft.Try(toolChoice) {
		fields["tool_choice"] = "none"
	}
	return fields
}

// effort returns the reasoning effort to ask for, or "" to leave it to the model.
func (c *Client) effort(draft *wire.Draft) string {
	switch off := c.think == llm.ThinkOff || draft.SkipThinking; {
	case off && draft.Try(noEffort):
		return "none"
	case off && draft.Try(leastEffort):
		return "low"
	case off || c.think == "" || !draft.Try(someEffort):
		return ""
	case c.think == llm.ThinkOn:
		return "medium"
	}
	return string(c.think)
}

// encoded is a message as items of a request's array.
type encoded struct {
	role  llm.Role
	items []byte
	// images shows a result's images in a user's message, where every server takes them.
	images []byte
}

// join puts images after the last result of their run, which nothing may split.
// If filler is set, it goes wherever the user would otherwise speak twice.
func join(first []byte, history []encoded, filler []byte) [][]byte {
	pieces := make([][]byte, 0, 2*len(history)+2)
	comma := []byte(",")
	last := llm.Assistant
	add := func(role llm.Role, items []byte) {
		if items == nil {
			return
		}
		if role == llm.User && last != llm.Assistant && filler != nil {
			pieces = append(pieces, comma, filler)
		}
		pieces, last = append(pieces, comma, items), role
	}
	add(llm.Assistant, first)
	results := 0
	for i, message := range history {
		add(message.role, message.items)
		if i+1 == len(history) || history[i+1].role != llm.Tool {
			for _, result := range history[results : i+1] {
				add(llm.User, result.images)
			}
			results = i + 1
		}
	}
	return pieces[min(1, len(pieces)):]
}

// callID keeps an id's spelling, which some models' templates depend on.
func callID(id string) string {
	if id == "" || len(id) > 40 {
		return "call_" + wire.Digest([]byte(id))
	}
	return id
}

func imageCaption(result *llm.Result) string {
	return "The result of the call to " + result.Name + " holds these images:"
}

func dataURL(image llm.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// assistantText puts back the tags around thinking that was taken out of the text.
func assistantText(part llm.Part) string {
	if part.Reasoning != nil && part.Reasoning.Format == "think-tags" {
		return "<think>" + part.Reasoning.Text + "</think>"
	}
	return part.Text
}

// tokenDetails breaks down the tokens of a prompt.
type tokenDetails struct {
	Read    int `json:"cached_tokens"`
	Written int `json:"cache_write_tokens"`
}
