// Package provider turns a provider's name, a host and the environment into a
// client. It is the one place that decides which key may go to which host.
package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"miniagentic/internal/address"
	"miniagentic/internal/online"
	"miniagentic/llm"
	"miniagentic/llm/anthropic"
	"miniagentic/llm/ollama"
	"miniagentic/llm/openai"
)

// The providers' names.
const (
	Ollama          = "ollama"
	Anthropic       = "anthropic"
	OpenAI          = "openai"
	OpenAIResponses = "openai-responses"
	Cloud           = "cloud"
)

// Names lists the providers, the default one first.
var Names = []string{Ollama, Anthropic, OpenAI, OpenAIResponses, Cloud}

// Options choose a provider and a model. Every field may be left empty.
type Options struct {
	Name string
	// Host is the base URL. It defaults to OLLAMA_HOST, ANTHROPIC_BASE_URL or
	// OPENAI_BASE_URL, whichever is the provider's, and then to its usual one.
	Host  string
	Model string
	// APIKey is a hosted provider's key, and never goes to Ollama. It defaults
	// to the variable of the host's vendor. MINIAGENTIC_API_KEY names no host,
	// so only the caller can tell whether it is meant for this one.
	APIKey string
	// Window is the context size in tokens; 0 leaves it to the server.
	Window int
	Think  llm.Think
	// KeepLoaded keeps Ollama's model in memory between requests.
	KeepLoaded bool
}

func env(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// Client is a model of any provider.
type Client interface {
	llm.Model
	llm.Describer
}

// Open returns a client, and contacts nobody. Without a model's name, a hosted
// provider's client can still list models, and uses the server's only one.
func Open(opts Options) (Client, error) {
	switch name := cmp.Or(strings.ToLower(strings.TrimSpace(opts.Name)), Ollama); name {
	case Ollama:
		return openOllama(opts)
	case Anthropic, OpenAI, OpenAIResponses:
		return openHosted(name, opts)
	case Cloud:
		service := online.Service{URL: cmp.Or(opts.Host, env("MINIAGENTIC_CLOUD_URL")), Token: cmp.Or(opts.APIKey, env(cloudTokenVar))}
		return &online.Model{Service: service, Name: opts.Model, Window: opts.Window, Think: opts.Think}, nil
	}
	return nil, fmt.Errorf("unknown provider %q; choose one of %s", opts.Name, strings.Join(Names, ", "))
}

func openHosted(name string, opts Options) (Client, error) {
	to, err := findRoute(name, opts)
	if err != nil {
		return nil, err
	}
	if name == Anthropic {
		return anthropic.New(anthropic.Options{
			BaseURL: to.base, Model: opts.Model, APIKey: to.key, Bearer: to.miniMax, Window: opts.Window, Think: opts.Think,
		})
	}
	return openai.New(openai.Options{
		BaseURL: to.base, Model: opts.Model, APIKey: to.key, Responses: name == OpenAIResponses, Window: opts.Window, Think: opts.Think,
	})
}

func openOllama(opts Options) (Client, error) {
	host := cmp.Or(opts.Host, env("OLLAMA_HOST"))
	client, err := ollama.New(ollama.Options{
		Host: host, Model: opts.Model, Window: opts.Window, Think: opts.Think, KeepLoaded: opts.KeepLoaded,
	})
	if base, err := ollama.ParseHost(host); err == nil && !address.IsPrivate(base.Hostname()) {
		return publicOllama{client}, nil
	}
	return client, err
}

// publicOllama is an Ollama that is reached over the internet.
type publicOllama struct{ *ollama.Client }

func (o publicOllama) Describe(ctx context.Context) (llm.Info, error) {
	info, err := o.Client.Describe(ctx)
	info.Hosted = true
	return info, err
}

// Models returns the names of the models on the client's server.
func Models(ctx context.Context, client Client) ([]string, error) {
	switch client := client.(type) {
	case interface {
		Models(context.Context) ([]string, error)
	}:
		return client.Models(ctx)
	case interface {
		Models(context.Context) ([]ollama.ModelInfo, error)
	}:
		models, err := client.Models(ctx)
		var names []string
		for _, model := range models {
			names = append(names, model.Name)
		}
		return names, err
	}
	return nil, errors.New("this provider has no list of models")
}
