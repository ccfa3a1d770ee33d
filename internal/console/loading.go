package console

import (
	"context"

	"miniagentic/llm/ollama"
)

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
