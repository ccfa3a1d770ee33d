package provider

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"miniagentic/internal/address"
)

const (
	ownKeyVar     = "MINIAGENTIC_API_KEY"
	cloudTokenVar = "MINIAGENTIC_CLOUD_TOKEN"
	miniMaxVar    = "MINIMAX_API_KEY"
)

// vendor is the maker of a protocol.
type vendor struct{ host, keyVar, baseVar string }

var (
	anthropicVendor = vendor{"api.anthropic.com", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"}
	openAIVendor    = vendor{"api.openai.com", "OPENAI_API_KEY", "OPENAI_BASE_URL"}
)

// route is where a hosted provider's requests go, and with which key.
type route struct {
	base, key string
	miniMax   bool
}

func findRoute(name string, opts Options) (route, error) {
	maker := openAIVendor
	if name == Anthropic {
		maker = anthropicVendor
	}
	base, err := baseURL(name, cmp.Or(strings.TrimSpace(opts.Host), env(maker.baseVar), maker.host))
	if err != nil {
		return route{}, err
	}
	hostVar := keyVarOf(base)
	key := strings.TrimSpace(opts.APIKey)
	if key == "" && hostVar != "" {
		key = env(hostVar)
	}
	// The paths must agree too: a gateway tells its customers apart by them.
	if paired, err := baseURL(name, env(maker.baseVar)); key == "" && err == nil && paired.String() == base.String() {
		key = env(maker.keyVar)
	}
	if key == "" && len(address.Keys(base)) == 0 && !address.IsPrivate(base.Hostname()) {
		return route{}, fmt.Errorf("no API key for %s; set %s, or api_key in the configuration", base.Host, cmp.Or(hostVar, ownKeyVar))
	}
	return route{base: base.String(), key: key, miniMax: hostVar == miniMaxVar}, nil
}

// keyVarOf names the variable that holds the key of the vendor at base, if any.
func keyVarOf(base *url.URL) string {
	if base.Scheme != "https" {
		return ""
	}
	switch strings.TrimSuffix(base.Host, ":443") {
	case anthropicVendor.host:
		return anthropicVendor.keyVar
	case openAIVendor.host:
		return openAIVendor.keyVar
	case "api.minimax.io", "api.minimaxi.com":
		return miniMaxVar
	}
	return ""
}

// baseURL reads a host as people write it: bare, or with an endpoint's whole path.
func baseURL(name, host string) (*url.URL, error) {
	base, err := address.Parse(host)
	if err != nil {
		return nil, err
	}
	for _, endpoint := range []string{"/chat/completions", "/responses", "/messages"} {
		base.Path = strings.TrimSuffix(base.Path, endpoint)
	}
	switch keyVar := keyVarOf(base); {
	case name == Anthropic && keyVar == miniMaxVar:
		base.Path = "/anthropic"
	case name == Anthropic:
		base.Path = strings.TrimSuffix(base.Path, "/v1")
	case keyVar != "":
		base.Path = "/v1"
	}
	return base, nil
}

// Keys returns every key that opts and the environment hold, used or not and
// the longest first, so that callers can keep them out of what they store or show.
func Keys(opts Options) []string {
	keys := []string{strings.TrimSpace(opts.APIKey)}
	for _, name := range []string{ownKeyVar, cloudTokenVar, anthropicVendor.keyVar, openAIVendor.keyVar, miniMaxVar} {
		keys = append(keys, env(name))
	}
	for _, host := range []string{opts.Host, env(anthropicVendor.baseVar), env(openAIVendor.baseVar), env("OLLAMA_HOST")} {
		if base, err := address.Parse(host); err == nil {
			keys = append(keys, address.Keys(base)...)
		}
	}
	slices.SortFunc(keys, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return key == "" })
}
