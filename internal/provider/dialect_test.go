package provider

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

// canned is a server that answers with fixed text, for what scripted ones do not do.
type canned struct {
	// documents holds the answer to a GET of each path.
	documents map[string]string
	// events, one a line, answer every chat request that refuse has no words against.
	events string
	refuse func(path, body string) string

	mu   sync.Mutex
	sent []string
}

func (c *canned) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		fmt.Fprint(w, c.documents[r.URL.Path])
		return
	}
	body, _ := io.ReadAll(r.Body)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sent = append(c.sent, string(body))
	if c.refuse != nil && c.refuse(r.URL.Path, string(body)) != "" {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error":{"message":%q}}`, c.refuse(r.URL.Path, string(body)))
		return
	}
	for line := range strings.Lines(c.events) {
		fmt.Fprintf(w, "data: %s\r\n\r\n", strings.TrimSpace(line))
	}
}

func (c *canned) bodies() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.sent)
}

// deltas returns a Chat Completions stream.
func deltas(each ...string) string {
	return `{"choices":[{"delta":` + strings.Join(each, "}]}\n"+`{"choices":[{"delta":`) + "}]}\n[DONE]"
}

// anyDone ends a reply in all three protocols.
const anyDone = `{"type":"message_stop"}` + "\n" + `{"type":"response.completed"}` + "\n[DONE]"

func wantAll(t *testing.T, body, wanted string) {
	t.Helper()
	for want := range strings.SplitSeq(wanted, " & ") {
		if text, unwanted := strings.CutPrefix(want, "no "); strings.Contains(body, text) == unwanted {
			t.Errorf("want %s in %s", want, body)
		}
	}
}

func TestDialects(t *testing.T) {
	for name, c := range map[string]struct {
		provider, events string
		// reply is the message as read, and replayed is in the next request.
		reply, replayed string
	}{
		"vLLM": {OpenAI, deltas(`{"reasoning":"Hm"}`, `{"reasoning":".","content":null}`, `{"content":"Hi"}`),
			"<think>Hm.</think>Hi", `"reasoning":"Hm." & no reasoning_content`},
		"two fields": {OpenAI, deltas(`{"reasoning":"Hm.","reasoning_content":"Hm."}`, `{"content":"Hi"}`),
			"<think>Hm.</think>Hi", `"reasoning_content":"Hm." & no "reasoning"`},
		"tags and a field": {OpenAI, deltas(`{"content":"<think>Hm.","reasoning_content":"Hm."}`, `{"content":"</think>Hi"}`),
			"<think>Hm.</think>Hi", `"content":"<think>Hm.</think>Hi" & no reasoning_content`},
		"OpenRouter": {OpenAI, deltas(
			`{"reasoning":"H","reasoning_details":[{"type":"reasoning.text","text":"H","signature":"","index":0}]}`,
			`{"reasoning":"m.","reasoning_details":[{"type":"reasoning.text","text":"m.","index":0}]}`,
			`{"reasoning_details":[{"type":"reasoning.text","signature":"S","index":0}]}`,
			`{"reasoning_details":[{"type":"reasoning.encrypted","data":"D"},{"type":"reasoning.encrypted","data":"E"}],"content":"Hi"}`),
			"<think>Hm.</think>Hi", `[{"index":0,"signature":"S","text":"Hm.","type":"reasoning.text"},{"data":"D","type":"reasoning.encrypted"},{"data":"E", & no "reasoning"`},
		"Gemini": {OpenAI, deltas(`{"tool_calls":[{"id":"x","function":{"name":"ls","arguments":"{}"},"extra_content":{"google":{"thought_signature":"S"}}}]}`),
			" ls{}", `"extra_content":{"google":{"thought_signature":"S"}}`},
		"interleaved calls": {OpenAI, deltas(
			`{"tool_calls":[{"index":0,"id":"x","function":{"name":"ls"}},{"index":1,"id":"y","function":{"name":"tree","arguments":null}}]}`,
			`{"tool_calls":[{"index":1,"function":{"arguments":"{\"depth\""}},{"index":0,"id":"x","function":{"name":"ls","arguments":"{}"}}]}`,
			`{"tool_calls":[{"index":1,"id":"z","function":{"name":"","arguments":":1}"}}]}`),
			` ls{} tree{"depth":1}`, `"tool_call_id":"x" & "tool_call_id":"y"`},
		"objects without ids": {OpenAI, deltas(`{"tool_calls":[{"function":{"name":"ls","arguments":{"path":"a"}}},{"function":{"name":"tree","arguments":{}}}]}`),
			` ls{"path":"a"} tree{}`, `no "id":""`},
		"hidden thinking": {Anthropic, `{"type":"content_block_start","index":0,"content_block":{"type":"redacted_thinking","data":"D"}}
			{"type":"content_block_start","index":1,"content_block":{"type":"thinking","thinking":""}}
			{"type":"content_block_delta","index":1,"delta":{"type":"signature_delta","signature":"S"}}
			{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"x","name":"ls","input":{"path":"a"}}}
			{"type":"message_stop"}`,
			` ls{"path":"a"}`, `[{"data":"D","type":"redacted_thinking"},{"signature":"S","thinking":"","type":"thinking"},{"id":"x"`},
		"items only at the end": {OpenAIResponses, `{"type":"response.completed","response":{"output":[` +
			`{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"E"},` +
			`{"type":"message","phase":"commentary","content":[{"type":"output_text","text":"Hi"}]}]}}`,
			"Hi", `{"encrypted_content":"E","id":"rs_1","summary":[],"type":"reasoning"},{"content":"Hi","phase":"commentary" & "store":false`},
	} {
		t.Run(name, func(t *testing.T) {
			server := &canned{events: c.events}
			talk := converse(t, target{provider: c.provider}.serve(t, server))
			reply := talk.say(t, llm.UserText("Go."))
			if got := transcript(talk.Messages)[1]; got != "assistant: "+c.reply || talk.shown[llm.DeltaThinking] != reply.Message.Thinking() {
				t.Errorf("reply = %q after showing %v, want %q", got, talk.shown, c.reply)
			}
			talk.say(t, append(talk.results(), llm.UserText("Go on."))...)
			wantAll(t, server.bodies()[1], c.replayed)
		})
	}
}

func TestFilteredReply(t *testing.T) {
	for provider, events := range map[string]string{
		Anthropic:       `{"type":"message_start","message":{"usage":{"input_tokens":9}}}` + "\n" + `{"type":"message_delta","delta":{"stop_reason":"refusal"},"usage":{"input_tokens":0}}`,
		OpenAI:          `{"choices":[{"finish_reason":"content_filter"}],"usage":{"prompt_tokens":9}}`,
		OpenAIResponses: `{"type":"response.incomplete","response":{"incomplete_details":{"reason":"content_filter"},"usage":{"input_tokens":9}}}`,
	} {
		err := hello(t, open(t, target{provider: provider}.serve(t, &canned{events: events})))
		if usage := wantFailure(t, err, llm.Declined, "declined").Usage; usage.Input != 9 {
			t.Errorf("%s: usage = %+v", provider, usage)
		}
	}
}

// A refusal costs one request, once.
func TestRefusedFeatures(t *testing.T) {
	for _, c := range []struct {
		provider string
		think    llm.Think
		// A request that holds trigger is refused with words. The next is to hold then.
		trigger, words, then string
		notice               bool
	}{
		{OpenAI, "", `"max_tokens"`, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", `"max_completion_tokens":9000`, false},
		{OpenAI, "", `"max_tokens"`, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", "no max_", false},
		{OpenAI, "", "stream_options", "Unknown field: stream_options", `"stream":true`, false},
		{OpenAI, "", `"content":"Yes.","role"`, "The `reasoning_content` in the thinking mode must be passed back to the API.", `"reasoning_content":" "`, false},
		{OpenAI, "", `"role":"user"},{"content":"Two."`, "Conversation roles must alternate user/assistant", `"role":"assistant"},{"content":"Two."`, false},
		{OpenAI, "", "image_url", "unknown variant `image_url`, expected `text`", "image is left out", true},
		{OpenAI, "high", "/chat/completions", "Function tools with reasoning_effort are not supported. Please use /v1/responses instead.", `"input": & "effort":"high"`, true},
		{OpenAI, "off", `"none"`, "Unsupported value: 'reasoning_effort' does not support 'none'.", `"reasoning_effort":"low" & "enable_thinking":false`, false},
		{OpenAI, "on", "reasoning_effort", `"a" does not support thinking`, `"enable_thinking":true`, true},
		{OpenAIResponses, "low", `"summary"`, "Your organization must be verified to generate reasoning summaries.", `"effort":"low"`, false},
		{OpenAIResponses, "", "encrypted_content", "Encrypted content is not supported with this model.", `"store":false`, false},
		{Anthropic, "off", "disabled", `"thinking.type.disabled" is not supported for this model.`, `"effort":"low"`, false},
		{Anthropic, "low", "adaptive", "adaptive thinking is not supported on this model", `"budget_tokens":2048 & no effort`, false},
		{Anthropic, "", `{"cache_control":{"type":"ephemeral"},"max`, "cache_control: Extra inputs are not permitted", `"system":[{"cache_control"`, false},
		{Anthropic, "", `"max_tokens":9000`, "max_tokens: 9000 > 8192, which is the maximum allowed", `"max_tokens":8192`, false},
		{Anthropic, "", `"image"`, "Image does not match the provided media type", "image is left out", true},
	} {
		t.Run(c.words, func(t *testing.T) {
			server := &canned{events: anyDone, refuse: func(path, body string) string {
				if strings.Contains(path+body, c.trigger) {
					return c.words
				}
				return ""
			}}
			opts := target{provider: c.provider}.serve(t, server)
			opts.Think = c.think
			talk := converse(t, opts, llm.UserText("One."), llm.UserText("Two."), llm.AssistantText("Yes."))
			talk.MaxTokens = 9000
			talk.say(t, llm.Message{Role: llm.User, Parts: []llm.Part{{Image: &llm.Image{MediaType: "image/png", Data: []byte{1}}}}})
			if notice := talk.shown[llm.DeltaNotice]; (notice != "") != c.notice {
				t.Errorf("notice = %q", notice)
			}
			talk.say(t, llm.UserText("Again."))
			if n := len(server.bodies()); n != 3 {
				t.Fatalf("%d requests, want 3", n)
			}
			wantAll(t, server.bodies()[2], c.then)
		})
	}
}

func TestMisreadRefusalIsForgotten(t *testing.T) {
	server := &canned{events: anyDone, refuse: func(_, body string) string {
		if strings.Contains(body, "Hello") {
			return "I think not."
		}
		return ""
	}}
	opts := hostedTargets[1].serve(t, server)
	opts.Think = llm.ThinkHigh
	talk := converse(t, opts)
	wantFailure(t, hello(t, talk.model), llm.Rejected, "I think not.")
	talk.say(t, llm.UserText("Hi."))
	wantAll(t, server.bodies()[2], `"reasoning_effort":"high"`)
}

func TestRefusedReasoningIsLeftOut(t *testing.T) {
	forEach(t, []target{hostedTargets[0], hostedTargets[2]}, func(t *testing.T, to target) {
		model := thinker()
		server := to.server(model)
		c := converse(t, to.serve(t, server))
		c.say(t, llm.UserText("Go."))
		stored, _ := json.Marshal(c.Messages)
		c.Messages = nil
		if err := json.Unmarshal(bytes.ReplaceAll(stored, []byte("Thought 0"), []byte("Damaged")), &c.Messages); err != nil {
			t.Fatal(err)
		}
		c.say(t, c.results()...)
		c.say(t, c.results()...)
		wantAll(t, fmt.Sprint(transcript(lastRequest(model).Messages), len(server.Bodies())), "no Damaged & Thought 1 & ] 4")
	})
}

func TestThinkLevels(t *testing.T) {
	for _, c := range []struct {
		budget bool
		think  llm.Think
		want   string
	}{
		{false, "", `"thinking":{"display":"summarized","type":"adaptive"} & no effort & "max_tokens":32000`},
		{false, "on", "adaptive & no effort"},
		{false, "high", `adaptive & "output_config":{"effort":"high"}`},
		{false, "off", `"thinking":{"type":"disabled"}`},
		{true, "", `no "thinking"`},
		{true, "on", `"budget_tokens":8192`},
		{true, "high", `"budget_tokens":24000 & no effort`},
	} {
		server := llmtest.Anthropic(thinker(), llmtest.HostedOptions{Models: []string{"a"}, Budget: c.budget})
		opts := hostedTargets[0].serve(t, server)
		opts.Think = c.think
		converse(t, opts).say(t, llm.UserText("Go."))
		wantAll(t, string(server.Bodies()[0]), c.want)
	}
}

func TestBudgetWaitsForAnotherModelsCallsToEnd(t *testing.T) {
	server := llmtest.Anthropic(llmtest.Script(llmtest.Say("Done."), llmtest.Say("Done.")), llmtest.HostedOptions{Models: []string{"a"}, Budget: true})
	opts := hostedTargets[0].serve(t, server)
	opts.Think = llm.ThinkOn
	c := converse(t, opts, llm.UserText("Go."), llm.Message{Role: llm.Assistant, Parts: []llm.Part{{Call: &llm.Call{ID: "x", Name: "ls", Args: "{}"}}}})
	c.say(t, c.results()...)
	c.say(t, llm.UserText("Go on."))
	wantAll(t, string(server.Bodies()[0]), "no budget_tokens")
	wantAll(t, string(server.Bodies()[1]), "budget_tokens")
}

func TestWhatServersSayOfAModel(t *testing.T) {
	for list, want := range map[string]llm.Info{
		`{"id":"a","max_model_len":4096}`: {Window: 4096, Tools: true, Vision: true},
		`{"id":"a","context_length":9,"supported_parameters":["reasoning"],"architecture":{"input_modalities":["text"]}}`: {Window: 9, Thinking: true},
		`{"id":"other.gguf","owned_by":"llamacpp"}`:                  {Window: 512, Vision: true},
		`{"id":"a","context_length":"large","capabilities":["all"]}`: {Tools: true, Vision: true},
		`{"id":"b","context_length":9}`:                              {Tools: true, Vision: true},
		`not JSON`:                                                   {Tools: true, Vision: true},
	} {
		server := &canned{documents: map[string]string{
			"/v1/models": `{"data":[` + list + `]}`,
			"/props":     `{"default_generation_settings":{"n_ctx":512},"modalities":{"vision":true},"chat_template_caps":{"supports_tool_calls":false}}`,
		}}
		want.Name = "a"
		for _, to := range hostedTargets[:2] {
			if info, err := open(t, to.serve(t, server)).Describe(t.Context()); err != nil || info != want {
				t.Errorf("%s, %s: Describe = %+v, %v", to.name, list, info, err)
			}
		}
	}
}

func TestLongListOfModels(t *testing.T) {
	var want []string
	for i := range 45 {
		want = append(want, fmt.Sprintf("model-%02d", i))
	}
	opts := hostedTargets[0].serve(t, llmtest.Anthropic(thinker(), llmtest.HostedOptions{Models: want}))
	if names, err := Models(t.Context(), open(t, opts)); !slices.Equal(names, want) {
		t.Errorf("Models = %q, %v", names, err)
	}
}
