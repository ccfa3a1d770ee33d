package service

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"miniagentic/internal/cloud/registry"
	"miniagentic/llm/ollama"
)

// toolTemperature is the terminal's own for Ollama, whose compatible protocols otherwise use 1, whatever the Modelfile says.
const toolTemperature = 0.2

// findModels replaces each model named "*" with those that its Ollama has.
func (a *app) findModels(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	r := a.registry
	if a.registryFile == "" {
		host, err := ollama.ParseHost(os.Getenv("OLLAMA_HOST"))
		if err != nil {
			r.Models = nil
			return err
		}
		window, _ := strconv.ParseInt(os.Getenv("OLLAMA_CONTEXT_LENGTH"), 10, 32)
		r.Upstreams[0].URL, r.Models[0].Window = host.String()+"/v1", cmp.Or(max(window, 0), r.Models[0].Window)
	}
	pattern, ok := r.Model("*")
	if !ok {
		return nil
	}
	r.Models = slices.DeleteFunc(r.Models, func(m registry.Model) bool { return m.Name == "*" })
	upstream, _ := r.Upstream(pattern.Upstream)
	host := strings.TrimSuffix(strings.TrimRight(upstream.URL, "/"), "/v1")
	client, err := ollama.New(ollama.Options{Host: host})
	if err != nil {
		return err
	}
	installed, err := client.Models(ctx)
	for _, entry := range installed {
		name := strings.TrimSuffix(entry.Name, ":latest")
		if _, listed := r.Model(name); listed || entry.Remote {
			continue
		}
		model, chats, showErr := showModel(ctx, host, name, pattern)
		if err = errors.Join(err, showErr); chats {
			r.Models = append(r.Models, model)
		}
	}
	if err != nil || len(installed) == 0 {
		return fmt.Errorf("some models of %s are not on offer (%w): start Ollama, pull a model, and restart this service", upstream.Name, cmp.Or(err, errors.New("it has none")))
	}
	return nil
}

// showModel fills in a pattern with what Ollama says of one model.
func showModel(ctx context.Context, host, name string, model registry.Model) (_ registry.Model, chats bool, _ error) {
	body, _ := json.Marshal(map[string]string{"model": name}) // it holds only text
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, host+"/api/show", bytes.NewReader(body))
	if err != nil {
		return model, false, err
	}
	response, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return model, false, err
	}
	defer response.Body.Close()
	var shown struct {
		Capabilities []string
		Parameters   string
		Info         map[string]any `json:"model_info"`
	}
	if err := json.NewDecoder(response.Body).Decode(&shown); err != nil {
		return model, false, err
	}
	parameters := map[string]*float64{}
	for line := range strings.Lines(shown.Parameters) {
		var name string
		var value float64
		if _, err := fmt.Sscan(line, &name, &value); err == nil {
			parameters[name] = &value
		}
	}
	// The protocols have no way to ask for a window, so the Modelfile's or the server's holds.
	if window := parameters["num_ctx"]; window != nil && *window > 0 {
		model.Window = int64(*window)
	}
	trained, _ := shown.Info[fmt.Sprint(shown.Info["general.architecture"], ".context_length")].(float64)
	model.Window = min(model.Window, cmp.Or(int64(trained), model.Window))
	model.Temperature = cmp.Or(model.Temperature, parameters["temperature"], new(toolTemperature))

	can := func(ability string) bool { return slices.Contains(shown.Capabilities, ability) }
	model.Name, model.Title, model.Tools, model.Thinking = name, name, can("tools"), can("thinking")
	if !can("vision") {
		model.ImageTokens = 0
	}
	return model, can("completion"), nil
}
