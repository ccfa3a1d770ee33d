package miniagentic

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"miniagentic/internal/provider"
	"miniagentic/internal/repair"
	"miniagentic/llm"
	"miniagentic/llm/ollama"
)

// link is the way to one model. It contacts the server at first use.
type link struct {
	opts  provider.Options
	retry llm.RetryPolicy
	own   bool // the client is the caller's

	mu        sync.Mutex // warming opens the link from another goroutine
	preferred string
	client    llm.Model
	model     llm.Model // client, wrapped; nil until the link is open
	info      llm.Info
}

func newLink(opts Options) (*link, error) {
	l := &link{client: opts.Client, own: opts.Client != nil, retry: *cmp.Or(opts.Retry, &llm.DefaultRetry), opts: provider.Options{
		Name: cmp.Or(opts.Provider, provider.Ollama), Host: opts.Host, Model: opts.Model, APIKey: opts.APIKey,
		Window: opts.ContextWindow, Think: opts.Think, KeepLoaded: opts.KeepLoaded,
	}}
	if l.own {
		return l, nil
	}
	var err error
	l.client, err = provider.Open(l.opts)
	return l, err
}

// prefer names the model to use if the link is not open yet and has no other.
func (l *link) prefer(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.preferred = name
}

func (l *link) open(ctx context.Context) (llm.Model, llm.Info, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	client := l.client
	var err error
	if l.model == nil && !l.own && l.opts.Model == "" && l.preferred != "" {
		opts := l.opts
		opts.Model = l.preferred
		if client, err = provider.Open(opts); err != nil {
			return nil, llm.Info{}, err
		}
	}
	// Clients remember the answer, but may revise it once the model is loaded.
	info := llm.Info{Name: l.opts.Model, Window: l.opts.Window, Tools: true}
	if describer, ok := client.(llm.Describer); ok {
		if info, err = describer.Describe(ctx); err != nil {
			return nil, llm.Info{}, err
		}
	}
	if l.model != nil && info == l.info {
		return l.model, info, nil
	}
	l.client, l.info = client, info
	if _, local := client.(*ollama.Client); !local {
		client = llm.WithRetry(client, l.retry)
	}
	l.model = repair.Wrap(client, info)
	return l.model, info, nil
}

// load is open for a request, which needs the window that Ollama settles on as it loads the model.
func (l *link) load(ctx context.Context) (llm.Model, llm.Info, error) {
	if _, _, err := l.open(ctx); err != nil {
		return nil, llm.Info{}, err
	}
	l.mu.Lock()
	client := l.client
	l.mu.Unlock()
	if server, ok := client.(interface{ Load(context.Context) error }); ok {
		if err := server.Load(ctx); err != nil {
			return nil, llm.Info{}, err
		}
	}
	return l.open(ctx)
}

func (l *link) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if closer, ok := l.client.(io.Closer); ok && !l.own {
		return closer.Close()
	}
	return nil
}

// Model reaches the model's server if need be, and describes the model.
func (a *Agent) Model(ctx context.Context) (llm.Info, error) {
	_, info, err := a.link.open(ctx)
	return info, err
}

// Provider names the provider in use.
func (a *Agent) Provider() string { return a.link.opts.Name }

// Models lists the models on the provider's server.
func (a *Agent) Models(ctx context.Context) ([]string, error) {
	if a.link.own {
		return nil, nil
	}
	client, err := provider.Open(a.link.opts)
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
	next, err := newLink(opts)
	if err != nil {
		return err
	}
	if _, _, err := next.open(ctx); err != nil {
		return err
	}
	a.stopWarming()
	if err := a.link.close(); err != nil {
		a.project.notices.report(fmt.Errorf("releasing the previous model: %w", err))
	}
	a.opts, a.link = opts, next
	return nil
}

// Warm has Ollama load the model and read the conversation so far, in the
// background, so that the next request starts sooner. With other providers it
// only opens the connection. A failure is left for that request to report.
func (a *Agent) Warm() {
	a.stopWarming()
	ctx, cancel := context.WithCancel(context.Background())
	a.stopWarming = cancel
	link, system, tools := a.link, a.talk.loop.System, a.talk.loop.Tools
	if system == "" {
		system, tools = a.preamble(a.project.tools) // MCP tools will come after these
	}
	req := llm.Request{System: system, Tools: tools.Specs(), Messages: slices.Clone(a.History())}
	go func() {
		_, info, err := link.open(ctx)
		if err != nil || info.Hosted {
			return
		}
		link.mu.Lock()
		server, ok := link.client.(*ollama.Client)
		link.mu.Unlock()
		if !ok {
			return
		}
		// The wrappers may rewrite the prompt, and it is their version that must be cached.
		warmer := llm.ModelFunc(func(ctx context.Context, req llm.Request, _ func(llm.Delta)) (llm.Reply, error) {
			return llm.Reply{}, cmp.Or(server.Warm(ctx, req), context.Canceled)
		})
		_, _ = repair.Wrap(warmer, info).Chat(ctx, req, func(llm.Delta) {})
	}()
}
