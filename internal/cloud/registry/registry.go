// Package registry reads the one file that says which models are on offer,
// where they run, what they cost, and which plans pay for them.
package registry

import "slices"

// Registry is a checked registry file. Nothing changes it once it is in use.
type Registry struct {
	Version int `yaml:"version"`
	// Example is true if the prices are only examples, which the pages then say.
	Example bool `yaml:"example"`
	// Currency is the ISO 4217 code of the plans' prices.
	Currency string `yaml:"currency"`
	// DefaultPlan is the plan of a new account, and of one whose plan has ended.
	DefaultPlan string     `yaml:"default_plan"`
	Upstreams   []Upstream `yaml:"upstreams"`
	Models      []Model    `yaml:"models"`
	Plans       []Plan     `yaml:"plans"`
}

// Protocol is a chat protocol, named as the terminal's providers are.
type Protocol string

// The protocols that are metered.
const (
	OpenAI    Protocol = "openai"
	Responses Protocol = "openai-responses"
	Anthropic Protocol = "anthropic"
)

// Upstream is a server that runs models.
type Upstream struct {
	Name string `yaml:"name"`
	// URL includes /v1, whatever the protocol.
	URL string `yaml:"url"`
	// Protocols are those that it speaks. The terminal uses the first.
	Protocols []Protocol `yaml:"protocols"`
	// KeyEnv names the variable that holds its key, if it needs one.
	KeyEnv string `yaml:"key_env"`
	// LimitField is the field of Chat Completions by which it limits a reply.
	// Many servers ignore the other one.
	LimitField string `yaml:"limit_field"`
}

// Model is an entry of the catalogue.
type Model struct {
	// Name is the upstream's own name for it.
	Name        string `yaml:"name"`
	Title       string `yaml:"title"`
	Description string `yaml:"description"`
	Upstream    string `yaml:"upstream"`
	// Intents say what it is good for.
	Intents []string `yaml:"intents"`
	Prices  Prices   `yaml:"prices"`
	// Window and MaxOutput are the sizes in tokens of its context and its longest reply.
	Window    int64 `yaml:"window"`
	MaxOutput int64 `yaml:"max_output"`
	Tools     bool  `yaml:"tools"`
	Thinking  bool  `yaml:"thinking"`
	// ImageTokens is the most that one image counts for, or 0 if it takes none.
	ImageTokens int64 `yaml:"image_tokens"`
	// Temperature is the one that the catalogue advises, if any.
	Temperature *float64 `yaml:"temperature"`
}

// Vision reports whether the model takes images.
func (m Model) Vision() bool { return m.ImageTokens > 0 }

// Plan is what an account gets each month.
type Plan struct {
	Name        string `yaml:"name"`
	Title       string `yaml:"title"`
	Description string `yaml:"description"`
	// Price is for a month, in the currency's smallest unit.
	Price   int64 `yaml:"price"`
	Credits int64 `yaml:"credits"`
	// Concurrency is how many requests an account may have running.
	Concurrency int `yaml:"concurrency"`
	// StripePrice is the id of the recurring price by which it is sold.
	StripePrice string `yaml:"stripe_price"`
}

// Model finds a model by name.
func (r *Registry) Model(name string) (Model, bool) { return find(r.Models, name) }

// Plan finds a plan by name.
func (r *Registry) Plan(name string) (Plan, bool) { return find(r.Plans, name) }

// Upstream finds an upstream by name.
func (r *Registry) Upstream(name string) (Upstream, bool) { return find(r.Upstreams, name) }

type named interface{ name() string }

func (m Model) name() string    { return m.Name }
func (p Plan) name() string     { return p.Name }
func (u Upstream) name() string { return u.Name }

func find[T named](list []T, name string) (item T, found bool) {
	if i := slices.IndexFunc(list, func(item T) bool { return item.name() == name }); i >= 0 {
		return list[i], true
	}
	return item, false
}
