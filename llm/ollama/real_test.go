package ollama

import (
	"encoding/json"
	"strings"
	"testing"

	"miniagentic/internal/testenv"
	"miniagentic/llm"
)

func TestRealOllama(t *testing.T) {
	host, model := testenv.Ollama(t)
	server := recorder{url: host}
	client := server.client(t, Options{Model: model, KeepLoaded: true})
	req := llm.Request{System: "Answer in JSON.", MaxTokens: 40}
	if err := client.Warm(t.Context(), req); err != nil {
		t.Fatal(err)
	}
	req.Messages = []llm.Message{llm.UserText("Is Paris in France?")}
	req.Schema = json.RawMessage(`{"enum":["yes","no"]}`)
	if reply, _ := chat(t, client, req); !json.Valid([]byte(reply.Message.Text())) || reply.Usage.Input == 0 {
		t.Errorf("reply = %+v, want JSON and a count of tokens", reply)
	}

	info, _ := client.Describe(t.Context())
	if loaded, err := client.loaded(t.Context(), model); loaded.Window != info.Window {
		t.Errorf("loaded as %+v (%v), want a window of %d", loaded, err, info.Window)
	}
	req.Messages = []llm.Message{llm.UserText(strings.Repeat("one two ", info.Window))}
	_, err := client.Chat(t.Context(), req, func(llm.Delta) {})
	wantFailure(t, err, llm.Overflow, "context")
	if err := client.Close(); err != nil {
		t.Error(err)
	}

	_, err = server.client(t, Options{Model: "no-such-model"}).Describe(t.Context())
	wantFailure(t, err, llm.NoModel, "no-such-model")
}
