// Package openai speaks Chat Completions and Responses, to OpenAI and to the
// servers that imitate it: MiniMax, DeepSeek, OpenRouter, llama.cpp, vLLM and others.
package openai

import (
	"cmp"
	"context"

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
	// Temperature, if nil, is left to the server.
	Temperature *float64
}

// Client is a model behind one of OpenAI's protocols. It is safe for concurrent use.
type Client struct {
	responses   bool
	think       llm.Think
	temperature *float64
	catalog     wire.Catalog
	negotiator  wire.Negotiator
	history     wire.History[encoded]
}

// New returns a client, and contacts nobody.
func New(opts Options) (*Client, error) {
	server, err := wire.New(cmp.Or(opts.BaseURL, "https://api.openai.com/v1"), opts.APIKey)
	if err != nil {
		return nil, err
	}
	return &Client{
		responses:   opts.Responses,
		think:       opts.Think,
		temperature: opts.Temperature,
		catalog:     wire.Catalog{Server: server, Model: opts.Model, Window: opts.Window},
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

// commonFields returns the fields that both protocols have. Each has its own way to wrap a function as a tool.
func (c *Client) commonFields(draft *wire.Draft, asTool func(function wire.Object) wire.Object) wire.Object {
	fields := wire.Object{"model": draft.Name, "stream": true}
	if draft.Temperature > 0 {
		fields["temperature"] = draft.Temperature
	} else if c.temperature != nil {
		fields["temperature"] = *c.temperature
	}
	var tools []wire.Object
	for _, tool := range draft.Tools {
		tools = append(tools, asTool(wire.Object{"name": tool.Name, "description": tool.Description, "parameters": wire.Schema(tool)}))
	}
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

// tokenDetails breaks down the tokens of a prompt.
type tokenDetails struct {
	Read    int `json:"cached_tokens"`
	Written int `json:"cache_write_tokens"`
}
