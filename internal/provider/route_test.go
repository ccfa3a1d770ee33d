package provider

import (
	"slices"
	"strings"
	"testing"

	"miniagentic/internal/address"
)

// setenv leaves only these NAME=value settings among the variables that providers read.
func setenv(t *testing.T, settings ...string) {
	for _, setting := range append([]string{
		ownKeyVar, cloudTokenVar, miniMaxVar, anthropicVendor.keyVar, anthropicVendor.baseVar, openAIVendor.keyVar, openAIVendor.baseVar, "OLLAMA_HOST",
	}, settings...) {
		if name, value, _ := strings.Cut(setting, "="); name != "" {
			t.Setenv(name, value)
		}
	}
}

var vendorKeys = []string{"ANTHROPIC_API_KEY=for-anthropic", "OPENAI_API_KEY=for-openai", "MINIMAX_API_KEY=for-minimax"}

func TestWhichKeyGoesWhere(t *testing.T) {
	for _, c := range []struct{ name, host, env, base, key, err string }{
		{name: Anthropic, base: "https://api.anthropic.com", key: "for-anthropic"},
		{name: OpenAI, base: "https://api.openai.com/v1", key: "for-openai"},
		{name: OpenAIResponses, env: "OLLAMA_HOST=box:1", base: "https://api.openai.com/v1", key: "for-openai"},
		{name: Anthropic, host: " https://API.Anthropic.com/v1/messages/ ", base: "https://api.anthropic.com", key: "for-anthropic"},
		{name: OpenAI, host: "api.anthropic.com", base: "https://api.anthropic.com/v1", key: "for-anthropic"},
		{name: Anthropic, host: "https://api.minimax.io", base: "https://api.minimax.io/anthropic", key: "for-minimax"},
		{name: Anthropic, host: "https://api.minimaxi.com/v1", base: "https://api.minimaxi.com/anthropic", key: "for-minimax"},
		{name: OpenAI, host: "https://api.minimaxi.com/", base: "https://api.minimaxi.com/v1", key: "for-minimax"},
		{name: OpenAI, host: "https://api.minimax.io/anthropic", base: "https://api.minimax.io/v1", key: "for-minimax"},
		{name: OpenAI, env: "MINIAGENTIC_API_KEY=own", base: "https://api.openai.com/v1", key: "for-openai"},
		{name: OpenAI, env: "OPENAI_BASE_URL=https://gate.example/me/v1", base: "https://gate.example/me/v1", key: "for-openai"},
		{name: Anthropic, host: "http://localhost:4000/", env: "ANTHROPIC_BASE_URL=http://localhost:4000", base: "http://localhost:4000", key: "for-anthropic"},
		{name: OpenAI, host: "localhost:8000/v1/chat/completions", base: "http://localhost:8000/v1"},
		{name: Anthropic, host: "http://192.168.1.9:8080", base: "http://192.168.1.9:8080"},
		{name: OpenAI, host: "https://me:password@llm.example/v1", base: "https://me:password@llm.example/v1"},

		{name: OpenAI, env: "OPENAI_API_KEY=", err: "set OPENAI_API_KEY"},
		{name: Anthropic, host: "https://api.minimax.io", env: "MINIMAX_API_KEY=", err: "set MINIMAX_API_KEY"},
		{name: OpenAI, host: "https://llm.example/v1", err: "set MINIAGENTIC_API_KEY"},
		{name: OpenAI, host: "http://api.openai.com/v1", err: "no API key"},
		{name: OpenAI, host: "https://api.openai.com:8443/v1", err: "no API key"},
		{name: OpenAI, host: "https://api.openai.com.example/v1", err: "no API key"},
		{name: OpenAI, host: "https://gate.example/other/v1", env: "OPENAI_BASE_URL=https://gate.example/me/v1", err: "no API key"},
		{name: OpenAI, host: "ftp://me:for-openai@llm.example", err: "not an http or https URL"},
		{name: OpenAI, host: "https://llm.example:port/?key=for-openai", err: "not an http or https URL"},
	} {
		setenv(t, append(vendorKeys, c.env)...)
		to, err := findRoute(c.name, Options{Host: c.host})
		if to.base != c.base || to.key != c.key || to.miniMax != (c.key == "for-minimax") ||
			(err == nil) != (c.err == "") || err != nil && (!strings.Contains(err.Error(), c.err) || strings.Contains(err.Error(), "for-")) {
			t.Errorf("%+v: got %+v, %v", c, to, err)
		}
	}
}

func TestOpenRefuses(t *testing.T) {
	for want, opts := range map[string]Options{
		"choose one of ollama, anthropic": {Name: "claude"},
		"copy it again":                   {Name: " Anthropic", APIKey: "sk-one\nsk-two"},
		"not a valid address":             {Host: "ftp://box"},
	} {
		setenv(t)
		if _, err := Open(opts); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sk-") {
			t.Errorf("Open(%+v) = %v; want %q", opts, err, want)
		}
	}
}

func TestOllamaOnTheInternetIsHosted(t *testing.T) {
	for host, want := range map[string]bool{"": false, "0.0.0.0": false, "10.1.2.3": false, "https://llm.example": true} {
		setenv(t, "OLLAMA_HOST="+host)
		client, err := Open(Options{})
		if _, public := client.(publicOllama); err != nil || public != want {
			t.Errorf("%q gives a %T, %v", host, client, err)
		}
	}
}

func TestLocalGatewayToAVendorIsHosted(t *testing.T) {
	forEach(t, hostedTargets[:3], func(t *testing.T, to target) {
		opts := to.serve(t, &canned{})
		for key, want := range map[string]bool{"": false, testKey: false, "sk-ant-api03-made-up": true, "sk-proj-made-up": true} {
			opts.APIKey = key
			if info, err := open(t, opts).Describe(t.Context()); err != nil || info.Hosted != want {
				t.Errorf("with the key %q: %+v, %v", key, info, err)
			}
		}
	})
}

func TestPrivateHosts(t *testing.T) {
	for want, hosts := range map[bool]string{
		true:  "localhost 127.0.0.2 ::1 ::ffff:10.0.0.1 172.16.0.1 192.168.0.1 fd00::1 100.64.0.1 box box.local host.docker.internal",
		false: "203.0.113.1 172.32.0.1 100.128.0.1 2001:db8::1 localhost.example 10.0.0.1.example 3405803777 0xcb007101",
	} {
		for host := range strings.FieldsSeq(hosts) {
			if address.IsPrivate(host) != want {
				t.Errorf("IsPrivate(%q) is not %v", host, want)
			}
		}
	}
}

func TestKeys(t *testing.T) {
	setenv(t, append(vendorKeys, "MINIAGENTIC_API_KEY=own")...)
	got := Keys(Options{APIKey: "own\n", Host: "https://me:password1@llm.example/v1?key=in-the-query&api-version=2025-01-01"})
	if want := []string{"for-anthropic", "in-the-query", "for-minimax", "for-openai", "password1", "own"}; !slices.Equal(got, want) {
		t.Errorf("Keys = %q, want %q", got, want)
	}
}
