package ollama

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

func TestWindowIsFittedOnce(t *testing.T) {
	tests := []struct {
		name               string
		gpu, asked, window int
		loads              int
		notice             string
	}{
		{name: "no GPU", window: 32768, loads: 1},
		{name: "large GPU", gpu: 40000, window: 32768, loads: 1},
		{name: "small GPU", gpu: 20000, window: 16384, loads: 2, notice: "lowered to 16384"},
		{name: "tiny GPU", gpu: 4096, window: 8192, loads: 3, notice: "50% of"},
		{name: "the user's window stays", gpu: 5000, asked: 20000, window: 20000, loads: 1, notice: "75% of"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			server := serve(t, llmtest.Ollama(agreeable(), llmtest.OllamaOptions{GPUWindow: tt.gpu}))
			client := server.client(t, Options{Window: tt.asked})
			err := client.Load(t.Context())
			if info, _ := client.Describe(t.Context()); err != nil || info.Window != tt.window {
				t.Errorf("after Load the window is %d: %v", info.Window, err)
			}
			_, deltas := chat(t, client, hello())
			if told := deltas[0].Kind == llm.DeltaNotice; told != (tt.notice != "") || !strings.Contains(deltas[0].Text, tt.notice) {
				t.Errorf("deltas = %+v, want the notice %q", deltas, tt.notice)
			}
			if got, want := server.take(), "show ps "+strings.Repeat("generate ps ", tt.loads)+"chat"; got != want {
				t.Errorf("requests = %q, want %q", got, want)
			}

			_, deltas = chat(t, client, hello())
			info, _ := client.Describe(t.Context())
			if got := server.take(); got != "chat" || len(deltas) != 1 || info.Window != tt.window || server.connections.Load() != 1 {
				t.Errorf("second round: requests %q, deltas %v, window %d, %d connections", got, deltas, info.Window, server.connections.Load())
			}

			chat(t, server.client(t, Options{Window: tt.asked}), hello())
			if got := server.take(); got != "show ps chat" || !strings.Contains(server.lastBody(), fmt.Sprint(`"num_ctx":`, tt.window)) {
				t.Errorf("next run: requests %q, body %s", got, server.lastBody())
			}
		})
	}
}

func TestWindowIsLoweredToFitMemory(t *testing.T) {
	server := serve(t, override("/api/generate", func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "32768") {
			answer(500, `{"error":"model requires more system memory (9 GiB) than is available (7 GiB)"}`)(w, r)
		}
	}))
	chat(t, server.client(t, Options{}), hello())
	if body := server.lastBody(); !strings.Contains(body, `"num_ctx":16384`) {
		t.Errorf("body = %s", body)
	}
}

func TestProxyMayHideTheLoadedModels(t *testing.T) {
	server := serve(t, override("/api/ps", answer(403, "no")))
	chat(t, server.client(t, Options{}), hello())
	if got := server.take(); got != "show ps chat" {
		t.Errorf("requests = %q", got)
	}
}

func TestWarmAndClose(t *testing.T) {
	server := serve(t, llmtest.Ollama(agreeable(), llmtest.OllamaOptions{GPUWindow: 20000}))
	client := server.client(t, Options{KeepLoaded: true})
	var warming sync.WaitGroup
	for range 3 {
		warming.Go(func() {
			if err := client.Warm(t.Context(), llm.Request{System: "Be brief."}); err != nil {
				t.Error(err)
			}
		})
	}
	warming.Wait()
	if got := server.take(); strings.Count(got, "generate") != 2 {
		t.Errorf("requests = %q, want one fitting", got)
	}
	for _, want := range []string{"Be brief.", `"keep_alive":"12h"`, `"num_ctx":16384,"num_predict":1`} {
		if !strings.Contains(server.lastBody(), want) {
			t.Errorf("body %s lacks %s", server.lastBody(), want)
		}
	}
	if _, deltas := chat(t, client, hello()); deltas[0].Kind != llm.DeltaNotice {
		t.Errorf("deltas = %v, want the notice that Warm could not give", deltas)
	}
	err := client.Close()
	if body := server.lastBody(); err != nil || !strings.Contains(body, `"keep_alive":"5m"`) || !strings.Contains(body, "16384") {
		t.Errorf("Close sent %s: %v", body, err)
	}

	chat(t, server.client(t, Options{Window: 4096}), hello())
	server.take()
	if err := client.Close(); err != nil || server.take() != "ps" {
		t.Errorf("Close disturbed another client's model: %v", err)
	}
}

func TestRemoteModelIsNotWarmed(t *testing.T) {
	server := serve(t, llmtest.Ollama(agreeable(), only(llmtest.OllamaModel{Remote: true})))
	client := server.client(t, Options{Model: DefaultModel, KeepLoaded: true})
	if err := client.Warm(t.Context(), hello()); err != nil || client.Close() != nil || server.take() != "show" {
		t.Errorf("more was sent than a question about the model: %v", err)
	}
}
