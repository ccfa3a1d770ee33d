// Package anthropic speaks the Messages protocol, to Anthropic and to the
// servers that imitate it, such as MiniMax's.
package anthropic

import (
	"cmp"
	"context"
	"strings"

	"miniagentic/llm"
	"miniagentic/llm/internal/wire"
)

// Options configure a Client.
type Options struct {
	// BaseURL does not include /v1. It defaults to Anthropic's.
	BaseURL string
	// Model may be empty if the server has only one.
	Model  string
	APIKey string
	// Bearer sends the key as a bearer token instead of in x-api-key.
	Bearer bool
	// Window is the context size in tokens; 0 leaves it to the server.
	Window int
	Think  llm.Think
}

// Client is a model behind the Messages protocol. It is safe for concurrent use.
type Client struct {
	think      llm.Think
	catalog    wire.Catalog
	negotiator wire.Negotiator
	history    wire.History[encoded]
}

// New returns a client, and contacts nobody.
func New(opts Options) (*Client, error) {
	server, err := wire.New(cmp.Or(opts.BaseURL, "https://api.anthropic.com"), opts.APIKey)
	if err != nil {
		return nil, err
	}
	server.Header.Set("Anthropic-Version", "2023-06-01")
	if isOAuth := strings.HasPrefix(opts.APIKey, "sk-ant-oat"); opts.APIKey != "" && !opts.Bearer && !isOAuth {
		server.Header.Del("Authorization")
		server.Header.Set("X-Api-Key", opts.APIKey)
	}
	return &Client{
		think:   opts.Think,
		catalog: wire.Catalog{Server: server, Prefix: "v1/", ByName: true, Model: opts.Model, Window: opts.Window},
	}, nil
}

// Chat implements llm.Model.
func (c *Client) Chat(ctx context.Context, req llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	return c.negotiator.Chat(ctx, &c.catalog, req, emit, func(draft *wire.Draft) (wire.Exchange, error) {
		body, prefix, err := c.request(draft)
		decoder := &decoder{server: c.catalog.Server, emit: emit, prefix: prefix, open: map[int]*block{}}
		return wire.Exchange{Path: "v1/messages", Body: body, Decoder: decoder}, err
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
