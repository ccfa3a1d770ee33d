package registry

import (
	"bytes"
	"cmp"
	_ "embed" // for the default and the example
	"errors"
	"fmt"
	"io"
	"math"
	"net/url"
	"os"
	"slices"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/currency"
)

const (
	version    = 1
	maxCredits = 1_000_000_000_000
)

//go:embed default.yaml
var builtIn []byte

// Example is a registry of hosted models and paid plans, for an operator to start from.
//
//go:embed example.yaml
var Example []byte

// Load reads a registry file. With no path it gives the built-in one, which meters the local Ollama.
func Load(path string) (*Registry, error) {
	if path == "" {
		return Parse(builtIn)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the registry: %w", err)
	}
	r, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

// Parse checks a registry, and fills in its defaults.
func Parse(data []byte) (*Registry, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		return nil, err
	}
	misread := checkNumbers(&document)

	var r Registry
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	err := decoder.Decode(&r)
	switch {
	case r.Version > version:
		return nil, fmt.Errorf("the registry has version %d, and this program reads version %d: upgrade it", r.Version, version)
	case err != nil && !errors.Is(err, io.EOF):
		return nil, errors.Join(misread, err)
	case r.Version != version:
		return nil, fmt.Errorf("the registry must start with \"version: %d\"; `mini-agentic-cloud registry example` prints one", version)
	}
	var rest any
	if err := decoder.Decode(&rest); rest != nil || err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.New("the registry must be one YAML document: remove the --- that divides it")
	}
	r.Currency = cmp.Or(r.Currency, "USD")
	err = errors.Join(
		misread,
		checkEach("upstream", r.Upstreams, (*Upstream).check),
		checkEach("model", r.Models, r.checkModel),
		checkEach("plan", r.Plans, (*Plan).check),
	)
	if _, unknown := currency.ParseISO(r.Currency); unknown != nil {
		err = errors.Join(err, fmt.Errorf("currency is %q, but must be an ISO 4217 code such as USD", r.Currency))
	}
	if _, ok := r.Plan(r.DefaultPlan); !ok {
		err = errors.Join(err, fmt.Errorf("default_plan is %q, but must name one of the plans", r.DefaultPlan))
	}
	if err != nil {
		return nil, err
	}
	return &r, nil
}

// checkNumbers refuses those that would be misread: a fraction, 0300 as octal, and 0 as a wish for the default.
func checkNumbers(node *yaml.Node) (err error) {
	if node.Tag == "!!float" || node.Tag == "!!int" && len(node.Value) > 1 && node.Value[0] == '0' {
		return fmt.Errorf("line %d: %s must be a whole number with no leading zero, or in quotes if it is text", node.Line, node.Value)
	}
	for i, child := range node.Content {
		var key string
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			key = node.Content[i-1].Value
		}
		if child.Value == "0" && slices.Contains([]string{"cache_read", "cache_write", "concurrency"}, key) {
			err = errors.Join(err, fmt.Errorf("line %d: %s must be 1 or more, or left out for its default", child.Line, key))
		} else if key != "temperature" {
			err = errors.Join(err, checkNumbers(child))
		}
	}
	return err
}

func checkEach[T named](kind string, list []T, check func(*T) error) (all error) {
	for i := range list {
		name, err := list[i].name(), check(&list[i])
		if _, twice := find(list[:i], name); twice || name == "" {
			err = errors.New("it needs a name of its own")
		}
		if err != nil {
			all = errors.Join(all, fmt.Errorf("%s %q: %w", kind, name, err))
		}
	}
	return all
}

func (u *Upstream) check() error {
	address, err := url.Parse(u.URL)
	if err != nil || address.Host == "" || address.User != nil || address.Scheme != "http" && address.Scheme != "https" {
		return errors.New("url must look like https://api.example.com/v1, with any key in the variable that key_env names")
	}
	if address.Hostname() == "api.openai.com" {
		u.LimitField = cmp.Or(u.LimitField, "max_completion_tokens")
	}
	u.LimitField = cmp.Or(u.LimitField, "max_tokens")
	switch unknown := func(p Protocol) bool { return p != OpenAI && p != Responses && p != Anthropic }; {
	case len(u.Protocols) == 0 || slices.ContainsFunc(u.Protocols, unknown):
		return fmt.Errorf("protocols must list some of %s, %s and %s", OpenAI, Responses, Anthropic)
	case u.LimitField != "max_tokens" && u.LimitField != "max_completion_tokens":
		return errors.New("limit_field must be max_tokens or max_completion_tokens")
	}
	return nil
}

func (r *Registry) checkModel(m *Model) error {
	p := &m.Prices
	m.Title = cmp.Or(m.Title, m.Name)
	p.CacheRead, p.CacheWrite = cmp.Or(p.CacheRead, p.Input), cmp.Or(p.CacheWrite, p.Input)
	switch _, known := r.Upstream(m.Upstream); {
	case !known:
		return fmt.Errorf("upstream is %q, but must name one of the upstreams", m.Upstream)
	case !within(1, maxPrice, p.Input, p.CacheRead, p.CacheWrite, p.Output):
		return fmt.Errorf("prices need an input and an output, each from 1 to %d credits for a million tokens", maxPrice)
	case !within(1, maxTokens, m.Window, m.MaxOutput) || !within(0, million, m.ImageTokens):
		return errors.New("window and max_output must be given, and like image_tokens be a number of tokens")
	case m.Temperature != nil && (*m.Temperature < 0 || *m.Temperature > 2 || math.IsNaN(*m.Temperature)):
		return errors.New("temperature must be from 0 to 2")
	}
	return nil
}

func (p *Plan) check() error {
	p.Title, p.Concurrency = cmp.Or(p.Title, p.Name), cmp.Or(p.Concurrency, 16)
	if !within(0, maxCredits, p.Price, p.Credits, int64(p.Concurrency)) {
		return fmt.Errorf("price, credits and concurrency must be from 0 to %d", int64(maxCredits))
	}
	return nil
}

func within(low, high int64, values ...int64) bool {
	return slices.Min(values) >= low && slices.Max(values) <= high
}
