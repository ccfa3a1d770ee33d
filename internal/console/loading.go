package console

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"miniagentic/llm/ollama"
)

// IsLoading reports whether the Ollama at host says that a model is not in
// memory yet. Unlike a Console, it may be used during a request.
func IsLoading(ctx context.Context, host, model string) bool {
	server, err := ollama.ParseHost(host)
	if err != nil {
		return false
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server.JoinPath("api/ps").String(), nil)
	if err != nil {
		return false
	}
	response, err := http.DefaultTransport.RoundTrip(request) // follows no redirect to another host
	if err != nil {
		return false
	}
	defer response.Body.Close()
	var running struct{ Models []struct{ Name string } }
	if response.StatusCode != http.StatusOK || json.NewDecoder(response.Body).Decode(&running) != nil {
		return false
	}
	for _, loaded := range running.Models {
		if strings.EqualFold(loaded.Name, model) || strings.EqualFold(loaded.Name, model+":latest") {
			return false
		}
	}
	return true
}
