package ollama

import (
	"slices"
	"testing"

	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

func TestParseHost(t *testing.T) {
	for host, want := range map[string]string{
		"": "http://127.0.0.1:11434", ":9": "http://127.0.0.1:9", "0.0.0.0": "http://127.0.0.1:11434", "[::]:9": "http://127.0.0.1:9",
		"box": "http://box:11434", " \"box:9\"\r\n": "http://box:9", "::1": "http://[::1]:11434", "10.0.0.2": "http://10.0.0.2:11434",
		"http://box": "http://box", "https://[::1]/ai/": "https://[::1]/ai", "box/ai": "http://box:11434/ai", "ollama.com": "https://ollama.com",
		"ftp://box": "", "box:port": "", "box:70000": "", "a b": "",
	} {
		got := ""
		if u, err := ParseHost(host); err == nil {
			got = u.String()
		}
		if got != want {
			t.Errorf("ParseHost(%q) = %q, want %q", host, got, want)
		}
	}
}

func TestChoose(t *testing.T) {
	type models = []llmtest.OllamaModel
	plain := llmtest.OllamaModel{Name: "plain:1b", Capabilities: []string{"completion"}}
	useless := models{{Name: "embed:1b", Capabilities: []string{"embedding"}}, {Name: DefaultModel, Remote: true}, {Name: "big:120b-cloud"}}
	for want, installed := range map[string]models{
		DefaultModel: {{Name: "able:1b"}, {Name: DefaultModel}},
		"able:1b":    slices.Concat(useless, models{plain, {Name: "able:1b"}}),
		"plain:1b":   slices.Concat(useless, models{plain}),
		"":           useless,
	} {
		client := serve(t, llmtest.Ollama(nil, llmtest.OllamaOptions{Models: installed})).client(t, Options{})
		info, err := client.Describe(t.Context())
		if info.Name != want {
			t.Errorf("chose %q (%v), want %q", info.Name, err, want)
		}
		if want == "" {
			wantFailure(t, err, llm.NoModel, "ollama pull")
		}
	}
}

func TestDescribeAndList(t *testing.T) {
	server := serve(t, llmtest.Ollama(nil, only(llmtest.OllamaModel{Capabilities: []string{"completion", "vision", "thinking"}, Window: 131072, Remote: true})))
	client := server.client(t, Options{Model: DefaultModel})
	for range 2 {
		want := llm.Info{Name: DefaultModel, Window: 131072, Vision: true, Thinking: true, Hosted: true}
		if got, err := client.Describe(t.Context()); got != want {
			t.Errorf("info = %+v, %v", got, err)
		}
	}
	if got := server.take(); got != "show" {
		t.Errorf("requests = %q", got)
	}
	if got, err := client.Models(t.Context()); !slices.Equal(got, []ModelInfo{{DefaultModel, 3e9, true}}) {
		t.Errorf("models = %v, %v", got, err)
	}
}

func TestPull(t *testing.T) {
	const layers = `{"status":"pulling manifest"}
{"digest":"a","total":10}
{"digest":"a","total":10,"completed":10}
{"digest":"b","total":5,"completed":5}
`
	pull := func(body string) (progress [][2]int64, err error) {
		client := serve(t, override("/api/pull", answer(200, body))).client(t, Options{})
		err = client.Pull(t.Context(), "m", func(done, total int64) { progress = append(progress, [2]int64{done, total}) })
		return progress, err
	}
	if got, err := pull(layers + `{"status":"success"}`); err != nil || !slices.Equal(got, [][2]int64{{0, 10}, {10, 10}, {15, 15}}) {
		t.Errorf("progress = %v, %v", got, err)
	}
	for body, kind := range map[string]llm.ErrorKind{
		layers: llm.Transient,
		`{"error":"pull model manifest: file does not exist"}`:                     llm.NoModel,
		`{"error":"pull model manifest: dial tcp: no such host"}`:                  llm.Transient,
		`{"error":"pull model manifest: 412: requires a newer version of Ollama"}`: llm.Rejected,
		`{"error":"max retries exceeded: write: no space left on device"}`:         llm.Rejected,
	} {
		_, err := pull(body)
		wantFailure(t, err, kind, "Ollama")
	}
}
