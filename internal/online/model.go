package online

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"

	"miniagentic/llm"
	"miniagentic/llm/anthropic"
	"miniagentic/llm/openai"
)

// Model is a model of the catalogue, which says what protocol it speaks.
type Model struct {
	Service Service
	// Name may be empty for the catalogue's first model.
	Name string
	// Window may lower the model's own.
	Window int
	Think  llm.Think

	// No lock is held while the service is asked, since waiting for it could not be cancelled.
	connected atomic.Pointer[connected]
}

type connected struct {
	client llm.Model
	info   llm.Info
}

// Describe implements llm.Describer.
func (m *Model) Describe(ctx context.Context) (llm.Info, error) {
	if c := m.connected.Load(); c != nil {
		return c.info, nil
	}
	catalogue, err := m.Service.Catalogue(ctx)
	if err != nil {
		return llm.Info{}, err
	}
	i := slices.IndexFunc(catalogue, func(listing Listing) bool { return m.Name == "" || listing.Is(m.Name) })
	if i < 0 {
		return llm.Info{}, &llm.Error{Kind: llm.NoModel, Message: fmt.Sprintf("the online catalogue has no model %q", m.Name), Hint: "/model list shows those it has"}
	}
	listing := catalogue[i]
	window := min(cmp.Or(m.Window, listing.Window), listing.Window)
	client, err := m.connect(listing, window)
	if err != nil {
		return llm.Info{}, err
	}
	info := llm.Info{Name: listing.Name, Window: window, Tools: listing.Tools, Vision: listing.Vision, Thinking: listing.Thinking, Hosted: true}
	m.connected.CompareAndSwap(nil, &connected{client, info})
	return info, nil
}

// Is reports whether name means this model. As on Ollama, ":latest" may be left out.
func (l Listing) Is(name string) bool { return l.Name == name || l.Name == name+":latest" }

func (m *Model) connect(listing Listing, window int) (llm.Model, error) {
	base, err := m.Service.base()
	if err != nil {
		return nil, err
	}
	if listing.Protocol == "anthropic" {
		return anthropic.New(anthropic.Options{BaseURL: base, Model: listing.Name, APIKey: m.Service.Token, Window: window, Think: m.Think})
	}
	return openai.New(openai.Options{
		BaseURL: base + "/v1", Model: listing.Name, APIKey: m.Service.Token, Window: window, Think: m.Think,
		Responses: listing.Protocol == "openai-responses", Temperature: listing.Temperature,
	})
}

// Chat implements llm.Model.
func (m *Model) Chat(ctx context.Context, req llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	if _, err := m.Describe(ctx); err != nil {
		return llm.Reply{}, err
	}
	reply, err := m.connected.Load().client.Chat(ctx, req, emit)
	if failure, ok := errors.AsType[*llm.Error](err); ok && failure.Status == http.StatusPaymentRequired {
		failure.Hint = "local models still work: see /model list" // the service has said how to get credits
	}
	return reply, err
}

// Models returns the catalogue's names.
func (m *Model) Models(ctx context.Context) ([]string, error) {
	catalogue, err := m.Service.Catalogue(ctx)
	var names []string
	for _, listing := range catalogue {
		names = append(names, listing.Name)
	}
	return names, err
}
