package miniagentic

import (
	"cmp"
	"context"
	"io"
	"sync"

	"miniagentic/internal/provider"
	"miniagentic/internal/repair"
	"miniagentic/llm"
)

// connection is the way to one model. It contacts the server at first use.
type connection struct {
	opts  provider.Options
	retry llm.RetryPolicy
	own   bool // the client is the caller's

	// Warming opens the connection from another goroutine. The lock is never held
	// while a server is asked, since waiting for it could not be cancelled.
	mu        sync.Mutex
	preferred string
	client    llm.Model
	model     llm.Model // client, wrapped; nil until the connection is open
	info      llm.Info
}

// localServer is a client whose server loads the model on the user's machine, as Ollama does.
type localServer interface {
	Load(context.Context) error
	Warm(context.Context, llm.Request) error
}

func newConnection(opts Options) (*connection, error) {
	c := &connection{client: opts.Client, own: opts.Client != nil, retry: *cmp.Or(opts.Retry, &llm.DefaultRetry), opts: provider.Options{
		Name: cmp.Or(opts.Provider, provider.Ollama), Host: opts.Host, Model: opts.Model, APIKey: opts.APIKey,
		Window: opts.ContextWindow, Think: opts.Think, KeepLoaded: opts.KeepLoaded,
	}}
	if c.own {
		return c, nil
	}
	var err error
	c.client, err = provider.Open(c.opts)
	return c, err
}

// prefer names the model to use if the connection is not open yet and has no other.
func (c *connection) prefer(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.preferred = name
}

// currentClient returns the client, which until the connection is open follows the preferred model.
func (c *connection) currentClient() (llm.Model, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.model != nil || c.own || c.opts.Model != "" || c.preferred == "" {
		return c.client, nil
	}
	opts := c.opts
	opts.Model = c.preferred
	return provider.Open(opts)
}

func (c *connection) open(ctx context.Context) (llm.Model, llm.Info, error) {
	client, err := c.currentClient()
	if err != nil {
		return nil, llm.Info{}, err
	}
	// Clients remember the answer, but may revise it once the model is loaded.
	info := llm.Info{Name: c.opts.Model, Window: c.opts.Window, Tools: true}
	if describer, ok := client.(llm.Describer); ok {
		if info, err = describer.Describe(ctx); err != nil {
			return nil, llm.Info{}, err
		}
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.model == nil || info != c.info {
		c.client, c.info = client, info
		if _, local := client.(localServer); !local {
			client = llm.WithRetry(client, c.retry)
		}
		c.model = repair.Wrap(client, info)
	}
	return c.model, info, nil
}

// local opens the connection, and returns its client if that is a local server.
func (c *connection) local(ctx context.Context) (localServer, llm.Info, error) {
	_, info, err := c.open(ctx)
	if err != nil {
		return nil, info, err
	}
	client, err := c.currentClient()
	server, _ := client.(localServer)
	return server, info, err
}

// load is open for a request, which needs the window that a local server settles on as it loads the model.
func (c *connection) load(ctx context.Context) (llm.Model, llm.Info, error) {
	server, _, err := c.local(ctx)
	if server != nil {
		err = server.Load(ctx)
	}
	if err != nil {
		return nil, llm.Info{}, err
	}
	return c.open(ctx)
}

// warm has a local server read req. A failure is left for the next request to report.
func (c *connection) warm(ctx context.Context, req llm.Request) {
	server, info, _ := c.local(ctx)
	if server == nil || info.Hosted {
		return
	}
	// The wrappers may rewrite the prompt, and it is their version that must be cached.
	warmer := llm.ModelFunc(func(ctx context.Context, req llm.Request, _ func(llm.Delta)) (llm.Reply, error) {
		return llm.Reply{}, cmp.Or(server.Warm(ctx, req), context.Canceled)
	})
	_, _ = repair.Wrap(warmer, info).Chat(ctx, req, func(llm.Delta) {})
}

func (c *connection) close() error {
	c.mu.Lock()
	client := c.client
	c.mu.Unlock()
	if closer, ok := client.(io.Closer); ok && !c.own {
		return closer.Close()
	}
	return nil
}
