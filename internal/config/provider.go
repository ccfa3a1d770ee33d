package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"miniagentic/internal/address"
	"miniagentic/internal/home"
)

// What Mini-Agent assumes where its file is silent, and what its example file holds.
const (
	miniMaxHost    = "https://api.minimax.io"
	miniMaxModel   = "MiniMax-M2.5"
	placeholderKey = "YOUR_API_KEY_HERE"
)

// chooseProvider settles the provider, and forgets what the file says about another one.
func (l *loader) chooseProvider() error {
	key, named := l.file.first("api_key"), l.file.first("provider")
	l.config.Secrets = []string{key.text}

	filed := "ollama"
	if named.text != "" {
		var err error
		if filed, err = provider(named.text); err != nil {
			return fmt.Errorf("%s: provider %w", named.source, err)
		}
	} else if key.text != "" {
		filed = "anthropic"
		l.file.values["provider"] = []value{{filed, key.source}}
	}
	if err := l.set(providerSetting(&l.config)); err != nil {
		return err
	}
	if l.config.Provider != filed {
		for _, name := range []string{"api_key", "api_base", "model"} {
			delete(l.file.values, name)
		}
		return nil
	}
	if key.text == "" || l.file.first("api_base").text != "" || filed != "anthropic" && filed != "openai" {
		return nil
	}
	return l.chooseKeysHost(key, named.text != "")
}

// chooseKeysHost handles a key without api_base. To Mini-Agent that means MiniMax,
// and otherwise the provider's vendor. A wrong guess would hand the key to a stranger,
// so only a file given with --config is taken for Mini-Agent's on a key alone.
func (l *loader) chooseKeysHost(key value, providerNamed bool) error {
	model := strings.ToLower(l.file.first("model").text)
	asked := strings.ToLower(l.given(modelSetting(&l.config)).text)
	isVendors := strings.HasPrefix(key.text, "sk-ant-") || strings.HasPrefix(key.text, "sk-proj-")
	switch {
	case !isVendors && (strings.HasPrefix(model, "minimax") || model == "" && !providerNamed && l.File != ""):
		l.file.values["api_base"] = []value{{miniMaxHost, key.source}}
	case l.Flags["host"] != "" || key.text == placeholderKey: // the key will not be used
	case !providerNamed:
		return fmt.Errorf("%s: it is unclear whose api_key this is; add provider (anthropic or openai), and api_base unless the key is that vendor's", key.source)
	case !isVendors && model == "" && (asked == "" || strings.HasPrefix(asked, "minimax")):
		return fmt.Errorf("%s: it is unclear whose api_key this is; add model, or api_base (%s for MiniMax)", key.source, miniMaxHost)
	}
	return nil
}

// finishProvider keeps the file's key from other hosts, and finds a model if none was named.
func (l *loader) finishProvider() error {
	c := &l.config
	key := l.file.first("api_key")
	usualHost := map[string]string{
		"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com", "openai-responses": "https://api.openai.com",
	}[c.Provider]
	if c.sources["api_key"] == key.source && c.Host != "" && origin(c.Host) != origin(cmp.Or(l.file.first("api_base").text, usualHost)) {
		c.APIKey, c.sources["api_key"] = "", key.source+" is for another host; set MINIAGENTIC_API_KEY"
	}
	for _, variable := range []string{"MINIAGENTIC_API_KEY", "MINIAGENTIC_CLOUD_TOKEN", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "MINIMAX_API_KEY"} {
		c.Secrets = append(c.Secrets, strings.TrimSpace(l.Getenv(variable)))
	}
	c.Secrets = slices.DeleteFunc(c.Secrets, func(s string) bool { return s == "" })

	if c.Model != "" {
		return nil
	}
	// A damaged preference must not keep the agent from starting.
	if err := home.Load(modelPath(l.Dirs, c.Provider), &c.Model); err != nil && !errors.Is(err, home.ErrDamaged) {
		return err
	}
	if c.Model != "" {
		c.sources["model"] = "/model"
	} else if host := origin(c.Host); host == miniMaxHost || host == "https://api.minimaxi.com" {
		c.Model = miniMaxModel
	}
	return nil
}

// origin returns the part of an address that says who receives a request.
func origin(host string) string {
	base, err := address.Parse(host)
	if err != nil {
		return host
	}
	return strings.ToLower(base.Scheme + "://" + base.Host)
}

// RememberModel makes model the provider's default, for when no flag, variable or file names one.
func RememberModel(dirs home.Dirs, provider, model string) error {
	path := modelPath(dirs, provider)
	err := home.Load(path, new(string)) // a newer program's file is not ours to replace
	if err == nil || errors.Is(err, home.ErrDamaged) {
		err = home.Save(path, model)
	}
	if err != nil {
		return fmt.Errorf("cannot remember the model: %w", err)
	}
	return nil
}

func modelPath(dirs home.Dirs, provider string) string {
	return filepath.Join(dirs.State, "last-model", provider+".json")
}
