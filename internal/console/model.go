package console

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"miniagentic"
	"miniagentic/internal/config"
	"miniagentic/internal/provider"
	"miniagentic/llm"
	"miniagentic/llm/ollama"
)

// ModelChoice is a model that /model can switch to.
type ModelChoice struct {
	Provider, Name string
	// Remark marks one that is in use, or that is not what its list suggests.
	Remark string
}

func (c *Console) model(out call) error {
	var err error
	switch args := words(out.arg); {
	case len(args) == 0:
	case len(args) == 1 && args[0] == "list":
		return c.listModels(out)
	case len(args) == 1:
		err = c.chooseModel(out, args[0])
	case len(args) == 2 && slices.Contains(provider.Names, args[0]):
		err = c.switchModel(out, args[0], args[1])
	default:
		return ErrUsage
	}
	if err != nil {
		return err
	}
	info, err := c.Model(out)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, DescribeModel(c.Agent.Provider(), info))
	if out.arg == "" {
		return nil
	}
	c.switched = true
	return config.RememberModel(c.Dirs(), c.Agent.Provider(), c.Config.Model)
}

// isLocalOrOnline is true for the two providers between which a name alone switches.
func (c *Console) isLocalOrOnline() bool {
	return c.Agent.Provider() == provider.Ollama || c.Agent.Provider() == provider.Cloud
}

// chooseModel switches by name. A local model wins over an online one, and a
// local server that is down never sends the conversation online.
func (c *Console) chooseModel(ctx context.Context, name string) error {
	if !c.isLocalOrOnline() {
		return c.switchModel(ctx, c.Agent.Provider(), name)
	}
	wasOnline := c.Agent.Provider() == provider.Cloud
	err := c.switchModel(ctx, provider.Ollama, name)
	absent := llm.IsKind(err, llm.NoModel)
	switch {
	case err != nil && (absent || wasOnline) && c.isOnOffer(ctx, name):
		return c.goOnline(ctx, name)
	case absent:
		return fmt.Errorf("there is no model %q; /model list shows those there are, and `ollama pull %s` may fetch it", name, name)
	}
	return err
}

func (c *Console) goOnline(ctx context.Context, name string) error {
	if err := c.switchModel(ctx, provider.Cloud, name); err != nil {
		return err
	}
	c.face.Notify(fmt.Sprintf("%s is an online model: the conversation goes to %s, and uses credits.", name, c.Config.CloudURL))
	return nil
}

func (c *Console) switchModel(ctx context.Context, providerName, name string) error {
	if c.keyOwner == "" && !c.isLocalOrOnline() {
		c.keyOwner = c.Agent.Provider()
	}
	cfg, err := c.configFor(providerName, name)
	if err != nil {
		return err
	}
	if strings.HasPrefix(providerName, provider.OpenAI) && strings.HasPrefix(c.Agent.Provider(), provider.OpenAI) {
		cfg.Host, cfg.APIKey = c.Config.Host, c.Config.APIKey // two protocols of one server
	}
	if err := c.Agent.SetProvider(ctx, miniagentic.Endpoint{Provider: cfg.Provider, Host: cfg.Host, Model: name, APIKey: cfg.APIKey}); err != nil {
		return err
	}
	c.Config = cfg
	return nil
}

// configFor reads the settings again, because a host and a key belong to one provider.
func (c *Console) configFor(providerName, model string) (config.Config, error) {
	sources := c.sources.With("model", model)
	if providerName != c.firstProvider {
		sources = sources.With("provider", providerName).With("host", "")
		sources.Getenv = func(name string) string {
			if name == "MINIAGENTIC_API_KEY" && c.keyOwner != "" && c.keyOwner != providerName {
				return ""
			}
			return c.sources.Getenv(name)
		}
	}
	return config.Load(sources)
}

// ModelChoices lists a hosted provider's models, or else the local ones and
// then the online catalogue. One list may fail and the other be returned.
func (c *Console) ModelChoices(ctx context.Context) (choices []ModelChoice, err error) {
	if c.isLocalOrOnline() {
		choices, err = c.localChoices(ctx)
		if c.Config.CloudToken != "" {
			catalogue, onlineErr := c.service().Catalogue(ctx)
			for _, listing := range catalogue {
				choices = append(choices, ModelChoice{provider.Cloud, listing.Name, Brief(listing.Description, 60)})
			}
			err = errors.Join(err, onlineErr)
		}
	} else {
		var names []string
		names, err = c.Agent.Models(ctx)
		for _, name := range names {
			choices = append(choices, ModelChoice{Provider: c.Agent.Provider(), Name: name})
		}
	}
	current, _ := c.Agent.Model(ctx) // the list is of most use when there is none
	for i, choice := range choices {
		if choice.Provider == c.Agent.Provider() && (choice.Name == current.Name || choice.Name == current.Name+":latest") {
			choices[i].Remark = "(in use) " + choice.Remark
		}
	}
	return choices, err
}

func (c *Console) localChoices(ctx context.Context) (choices []ModelChoice, err error) {
	cfg, err := c.configFor(provider.Ollama, "")
	if err != nil {
		return nil, err
	}
	client, err := ollama.New(ollama.Options{Host: cfg.Host})
	if err != nil {
		return nil, err
	}
	defer client.Close()
	models, err := client.Models(ctx)
	for _, model := range models {
		remark := fmt.Sprintf("%.1f GB", float64(model.Size)/1e9)
		if model.Remote {
			remark = "remote: prompts go to another server"
		}
		choices = append(choices, ModelChoice{provider.Ollama, model.Name, remark})
	}
	return choices, err
}

func (c *Console) listModels(out call) error {
	choices, err := c.ModelChoices(out)
	headings := map[string]string{provider.Ollama: "Local:", provider.Cloud: "Online:"}
	var rows [][]any
	for _, choice := range choices {
		if heading := headings[choice.Provider]; heading != "" {
			rows = append(rows, []any{heading})
			delete(headings, choice.Provider)
		}
		rows = append(rows, []any{"  " + choice.Name, choice.Remark})
	}
	if len(rows) == 0 && err != nil {
		return err
	}
	return errors.Join(writeList(out, rows, "The server has no models."), err)
}

// IsLoading reports whether the Ollama at host says that a model is not in
// memory yet. Unlike a Console, it may be used during a request.
func IsLoading(ctx context.Context, host, model string) bool {
	client, err := ollama.New(ollama.Options{Host: host})
	if err != nil {
		return false
	}
	defer client.Close()
	loaded, err := client.IsLoaded(ctx, model)
	return err == nil && !loaded
}
