package provider

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"miniagentic/internal/testenv"
	"miniagentic/llm"
)

// The test model knows no tools, so both servers get a template that writes
// calls and results in ChatML, and the history shows it what to do.
const (
	ollamaTemplate = `<|im_start|>system
{{ .System }}{{ range .Tools }} {{ .Function.Name }}{{ end }}<|im_end|>
{{ range .Messages }}{{ if ne .Role "system" }}<|im_start|>{{ if eq .Role "assistant" }}assistant{{ else }}user{{ end }}
{{ .Content }}{{ if .ToolCalls }}<tool_call>
{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
{{ end }}</tool_call>{{ end }}<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
`
	jinjaTemplate = `{% for m in messages %}<|im_start|>{{ 'user' if m.role == 'tool' else m.role }}
{{ m.content or '' }}{% if m.role == 'system' and tools %}{% for t in tools %} {{ t.function.name }}{% endfor %}{% endif %}
{%- for c in m.tool_calls or [] %}{"name": "{{ c.function.name }}", "arguments": {{ c.function.arguments | tojson }}}{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}`
)

// roundTrip uses the bare client, so the call must come through the protocol.
func roundTrip(t *testing.T, opts Options) conversation {
	opts.Window = 2048
	c := conversation{model: open(t, opts), System: "Use the tool:", Tools: coreTools()[:1], MaxTokens: 60}
	for i, example := range [][2]string{{"a.txt", "apple"}, {"b.txt", "river"}, {"c.txt", "stone"}} {
		call := llm.Call{ID: fmt.Sprint("call_", i), Name: "read", Args: `{"path":"` + example[0] + `"}`}
		c.Messages = append(c.Messages, llm.UserText("Read "+example[0]), llm.Message{Role: llm.Assistant, Parts: []llm.Part{{Call: &call}}},
			llm.ResultOf(call, example[1]), llm.AssistantText("The file says: "+example[1]))
	}
	reply := c.say(t, llm.UserText("Read d.txt"))
	calls := reply.Message.Calls()
	var args struct{ Path string }
	if len(calls) != 1 || calls[0].Name != "read" || json.Unmarshal([]byte(calls[0].Args), &args) != nil || args.Path != "d.txt" {
		t.Fatalf("got %q, want a call to read d.txt", transcript([]llm.Message{reply.Message}))
	}
	reply = c.say(t, llm.ResultOf(calls[0], "tiger"))
	if text := reply.Message.Text(); !strings.Contains(text, "tiger") || c.shown[llm.DeltaText] != text || reply.Usage.Input == 0 || reply.Usage.Output == 0 {
		t.Errorf("got %q with usage %+v, and streamed %v", text, reply.Usage, c.shown)
	}
	t.Logf("%q, %+v", transcript(c.Messages[len(c.Messages)-3:]), reply.Usage)
	return c
}

func askOllama(t *testing.T, method, url string, request map[string]any) []byte {
	t.Helper()
	body, _ := json.Marshal(request)
	req, _ := http.NewRequest(method, url, bytes.NewReader(body))
	response, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s %v", url, answer, err)
	}
	return answer
}

func realOllama(t *testing.T) (host, model string) {
	host, model = testenv.Ollama(t)
	if !strings.Contains(host, "://") {
		host = "http://" + host
	}
	return host, model
}

func TestRealOllama(t *testing.T) {
	host, toolless := realOllama(t)
	model := fmt.Sprint("provider-test-", os.Getpid())
	// The compatible endpoints set a temperature of their own, so top_k is what fixes the reply.
	askOllama(t, http.MethodPost, host+"/api/create", map[string]any{
		"model": model, "from": toolless, "template": ollamaTemplate, "stream": false, "parameters": map[string]any{"top_k": 1, "num_ctx": 2048},
	})
	defer askOllama(t, http.MethodDelete, host+"/api/delete", map[string]any{"model": model})
	forEach(t, allTargets[:4], func(t *testing.T, to target) {
		opts := Options{Name: to.provider, Host: host + to.path, Model: model}
		c := roundTrip(t, opts)
		c.MaxTokens = 2
		if reply := c.say(t, llm.UserText("Read a-file-whose-name-is-much-too-long-for-so-few-tokens.txt")); !reply.Cut {
			t.Errorf("%+v is not marked as cut", reply)
		}

		for name, kind := range map[string]llm.ErrorKind{toolless: llm.NoTools, "no-such-model": llm.NoModel} {
			opts.Model = name
			c := conversation{model: open(t, opts), Tools: coreTools(), MaxTokens: 16}
			if _, err := c.try(t.Context(), llm.UserText("Hi.")); !llm.IsKind(err, kind) {
				t.Errorf("%s: error = %v, want kind %d", name, err, kind)
			}
		}
	})
}

// TestRealLlamaCpp serves the weights of the Ollama model, which must be on this machine.
func TestRealLlamaCpp(t *testing.T) {
	host, model := realOllama(t)
	program := testenv.Program(t, "llama-server")
	var shown struct{ Modelfile string }
	if err := json.Unmarshal(askOllama(t, http.MethodPost, host+"/api/show", map[string]any{"model": model}), &shown); err != nil {
		t.Fatal(err)
	}
	weights := regexp.MustCompile(`(?m)^FROM (.+)$`).FindStringSubmatch(shown.Modelfile)[1]
	if _, err := os.Stat(weights); err != nil {
		testenv.Missing(t, "the model's weights cannot be read: "+err.Error())
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_, port, _ := net.SplitHostPort(free.Addr().String())
	free.Close()
	var log bytes.Buffer
	// Several threads spin on each other when other tests take a core.
	server := exec.CommandContext(t.Context(), program, "--model", weights, "--host", "127.0.0.1", "--port", port, "--api-key", testKey,
		"--ctx-size", "1024", "--parallel", "1", "--threads", "1", "--temp", "0", "--jinja", "--chat-template", jinjaTemplate)
	server.Stderr = &log
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() { _ = server.Wait(); close(exited) }()
	t.Cleanup(func() { <-exited })
	probe := open(t, Options{Name: OpenAI, Host: free.Addr().String() + "/v1", APIKey: testKey})
	for _, err := Models(t.Context(), probe); err != nil; _, err = Models(t.Context(), probe) {
		select {
		case <-exited:
			t.Fatalf("llama-server exited:\n%s", &log)
		case <-time.After(50 * time.Millisecond):
		}
	}

	forEach(t, hostedTargets[:3], func(t *testing.T, to target) {
		roundTrip(t, Options{Name: to.provider, Host: free.Addr().String() + to.path, APIKey: testKey})
	})
	// These come last because they empty the server's cache.
	forEach(t, hostedTargets[:3], func(t *testing.T, to target) {
		opts := Options{Name: to.provider, Host: free.Addr().String() + to.path, APIKey: testKey}
		client := open(t, opts)
		if info, err := client.Describe(t.Context()); info.Window != 1024 || !info.Tools || info.Vision || info.Hosted {
			t.Errorf("Describe = %+v, %v", info, err)
		}
		_, err := (&conversation{model: client}).try(t.Context(), llm.UserText(strings.Repeat("one two ", 1024)))
		wantFailure(t, err, llm.Overflow, "context")
		opts.APIKey = "sk-wrong-0123456789"
		wantFailure(t, hello(t, open(t, opts)), llm.Rejected, "API key")
	})
}
