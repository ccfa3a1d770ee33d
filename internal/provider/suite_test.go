package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"miniagentic/internal/repair"
	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

const testKey = "sk-test/0123456789"

// target is a provider as the suite meets it.
type target struct {
	name, provider, path string
	miniMax              bool
}

var (
	hostedTargets = []target{
		{"anthropic", Anthropic, "", false},
		{"openai", OpenAI, "/v1", false},
		{"responses", OpenAIResponses, "/v1", false},
		{"minimax-anthropic", Anthropic, "/anthropic", true},
		{"minimax-openai", OpenAI, "/v1", true},
	}
	allTargets = append([]target{{"ollama", Ollama, "", false}}, hostedTargets...)
)

func forEach(t *testing.T, targets []target, test func(*testing.T, target)) {
	for _, to := range targets {
		t.Run(to.name, func(t *testing.T) { test(t, to) })
	}
}

type scriptedServer interface {
	http.Handler
	Bodies() [][]byte
}

// server has models "a" and "b". It splits every text and puts every call at index 0.
func (to target) server(model *llmtest.Model) scriptedServer {
	opts := llmtest.HostedOptions{Models: []string{"a", "b"}, Key: testKey, Window: 32768, Fragment: 3, IndexZero: true, MiniMax: to.miniMax}
	switch to.provider {
	case Ollama:
		can := []string{"completion", "tools", "thinking", "vision"}
		return llmtest.Ollama(model, llmtest.OllamaOptions{Models: []llmtest.OllamaModel{{Name: "a", Capabilities: can}, {Name: "b", Capabilities: can}}})
	case Anthropic:
		return llmtest.Anthropic(model, opts)
	}
	return llmtest.OpenAI(model, opts)
}

// serve returns the options that lead to model "a" at handler.
func (to target) serve(t testing.TB, handler http.Handler) Options {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return Options{Name: to.provider, Host: server.URL + to.path, Model: "a", APIKey: testKey}
}

func open(t testing.TB, opts Options) Client {
	t.Helper()
	client, err := Open(opts)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// conversation talks to a provider through the agent's wrappers.
type conversation struct {
	llm.Request
	model llm.Model
	// shown holds what the last request streamed, by kind.
	shown map[llm.DeltaKind]string
}

func converse(t testing.TB, opts Options, history ...llm.Message) *conversation {
	t.Helper()
	client := open(t, opts)
	info, err := client.Describe(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return &conversation{
		System: "Be brief.", Tools: coreTools(), Messages: history,
		model: repair.Wrap(llm.WithRetry(client, llm.RetryPolicy{MaxRetries: 2}), info),
	}
}

func (c *conversation) try(ctx context.Context, messages ...llm.Message) (llm.Reply, error) {
	c.Messages, c.shown = append(slices.Clip(c.Messages), messages...), map[llm.DeltaKind]string{}
	reply, err := c.model.Chat(ctx, c.Request, func(delta llm.Delta) { c.shown[delta.Kind] += delta.Text })
	if err == nil {
		c.Messages = append(c.Messages, reply.Message)
	}
	return reply, err
}

func (c *conversation) say(t testing.TB, messages ...llm.Message) llm.Reply {
	t.Helper()
	reply, err := c.try(t.Context(), messages...)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// results answers each of the last reply's calls.
func (c *conversation) results() (results []llm.Message) {
	for _, call := range llm.Unanswered(c.Messages) {
		results = append(results, llm.ResultOf(call, "result of "+call.Name))
	}
	return results
}

// transcript sums up a history as a model would read it.
func transcript(history []llm.Message) (lines []string) {
	for _, message := range history {
		line := fmt.Sprintf("%s: %s", message.Role, message.Content())
		if thinking := message.Thinking(); thinking != "" {
			line = fmt.Sprintf("%s: <think>%s</think>%s", message.Role, thinking, message.Content())
		}
		for _, call := range message.Calls() {
			line += " " + call.Name + call.Args
		}
		lines = append(lines, line)
	}
	return lines
}

func lastRequest(model *llmtest.Model) llm.Request { return model.Requests()[len(model.Requests())-1] }

// thinker calls two tools in every reply, after some thought.
func thinker() *llmtest.Model {
	return llmtest.Respond(func(n int, _ llm.Request) llmtest.Step {
		step := llmtest.Step{Thinking: fmt.Sprintf("\nThought %d, é.\n", n), Text: "Looking <at> 漢字.", Usage: llm.Usage{Input: 100, Output: 7, CacheRead: 60}}
		return step.And("read", `{"path":"a.go"}`).And("read", `{"path":"b.go"}`)
	})
}

func TestToolRoundTrip(t *testing.T) {
	forEach(t, allTargets, func(t *testing.T, to target) {
		model := thinker()
		c := converse(t, to.serve(t, to.server(model)))
		reply := c.say(t, llm.UserText("Read both."))
		if reply.Usage != (llm.Usage{Input: 100, Output: 7, CacheRead: 60}) || reply.Cut || reply.Message.Model != "a" {
			t.Errorf("reply = %+v", reply)
		}
		if c.shown[llm.DeltaText] != "Looking <at> 漢字." || strings.TrimSpace(c.shown[llm.DeltaThinking]) != "Thought 0, é." || c.shown[llm.DeltaCall] == "" {
			t.Errorf("streamed %v", c.shown)
		}
		results := c.results()
		results[1].Parts = append(results[1].Parts, llm.Part{Reminder: "STATE"})
		c.say(t, results...)

		got := lastRequest(model)
		want := []string{
			"user: Read both.",
			"assistant: <think>\nThought 0, é.\n</think>" + `Looking <at> 漢字. read{"path":"a.go"} read{"path":"b.go"}`,
			"tool: result of read", "tool: result of read\n\nSTATE",
		}
		if diff := cmp.Diff(want, transcript(got.Messages)); diff != "" || got.System != c.System || len(got.Tools) != len(c.Tools) {
			t.Errorf("the model got %q, %d tools, and (-want +got):\n%s", got.System, len(got.Tools), diff)
		}
	})
}

func TestRequestSettings(t *testing.T) {
	forEach(t, allTargets, func(t *testing.T, to target) {
		for _, req := range []llm.Request{{Schema: json.RawMessage(`{"type":"object"}`)}, {SkipThinking: true}} {
			model := llmtest.Script(llmtest.Step{Text: `{"a`, Cut: true})
			req.Messages, req.MaxTokens = []llm.Message{llm.UserText("Hi.")}, 50
			reply, err := open(t, to.serve(t, to.server(model))).Chat(t.Context(), req, func(llm.Delta) {})
			if err != nil || !reply.Cut || reply.Message.Text() != `{"a` {
				t.Fatalf("reply = %+v, %v", reply, err)
			}
			if diff := cmp.Diff(req, lastRequest(model)); diff != "" {
				t.Error(diff)
			}
		}
	})
}

func TestCutCallNeverRuns(t *testing.T) {
	forEach(t, allTargets, func(t *testing.T, to target) {
		model := llmtest.Script(llmtest.Step{Cut: true}.And("ls", `{"path":"a"}`).And("ls", ""))
		calls := converse(t, to.serve(t, to.server(model))).say(t, llm.UserText("List.")).Message.Calls()
		if len(calls) != 2 || calls[0].Invalid != "" || calls[1].Invalid == "" {
			t.Errorf("calls = %+v, want only the last to be invalid", calls)
		}
	})
}

func TestNoToolSupport(t *testing.T) {
	forEach(t, allTargets, func(t *testing.T, to target) {
		model := llmtest.Script(llmtest.Fail(llm.NoTools, "sorry"), llmtest.Say(`{"name": "ls", "arguments": {}}`), llmtest.Say(`{"answer": "Empty."}`))
		c := converse(t, to.serve(t, to.server(model)))
		calls := c.say(t, llm.UserText("List.")).Message.Calls()
		if answer := c.say(t, c.results()...).Message.Text(); len(calls) != 1 || answer != "Empty." || lastRequest(model).Schema == nil {
			t.Errorf("got %+v and %q", calls, answer)
		}
	})
}

func TestDescribeAndList(t *testing.T) {
	forEach(t, allTargets, func(t *testing.T, to target) {
		opts := to.serve(t, to.server(thinker()))
		for window, want := range map[int]int{0: 32768, 9000: 9000} {
			opts.Window = window
			info, err := open(t, opts).Describe(t.Context())
			if info.Thinking = false; err != nil || info != (llm.Info{Name: "a", Window: want, Tools: true, Vision: true}) {
				t.Errorf("Describe = %+v, %v", info, err)
			}
		}
		opts.Model = ""
		if names, err := Models(t.Context(), open(t, opts)); !slices.Equal(names, []string{"a", "b"}) {
			t.Errorf("Models = %q, %v", names, err)
		}
	})
}

func TestModelWithoutAName(t *testing.T) {
	for i, scripted := range []func(*llmtest.Model, llmtest.HostedOptions) *llmtest.HostedServer{llmtest.Anthropic, llmtest.OpenAI} {
		opts := hostedTargets[i].serve(t, scripted(thinker(), llmtest.HostedOptions{}))
		opts.Model = ""
		if got := converse(t, opts).say(t, llm.UserText("Hi.")).Message.Model; got != "scripted" {
			t.Errorf("the only model is %q", got)
		}
		opts.Host = hostedTargets[i].serve(t, hostedTargets[i].server(thinker())).Host
		if _, err := open(t, opts).Describe(t.Context()); !llm.IsKind(err, llm.NoModel) || !strings.Contains(err.Error(), "a, b; name one with --model") {
			t.Errorf("with two models, error = %v", err)
		}
	}
}

func TestCancel(t *testing.T) {
	forEach(t, allTargets, func(t *testing.T, to target) {
		client := open(t, to.serve(t, to.server(llmtest.Script(llmtest.Step{Text: "Wait", Hang: true}))))
		ctx, cancel := context.WithCancel(t.Context())
		if _, err := client.Chat(ctx, llm.Request{Messages: []llm.Message{llm.UserText("Hi.")}}, func(llm.Delta) { cancel() }); !errors.Is(err, context.Canceled) {
			t.Errorf("error = %v", err)
		}
	})
}

func TestConversationsShareAClient(t *testing.T) {
	forEach(t, allTargets, func(t *testing.T, to target) {
		echo := llmtest.Respond(func(_ int, req llm.Request) llmtest.Step { return llmtest.Say(req.Messages[0].Text()) })
		client := open(t, to.serve(t, to.server(echo)))
		var group sync.WaitGroup
		for i := range 8 {
			group.Go(func() {
				c := conversation{model: client}
				if reply, err := c.try(t.Context(), llm.UserText(fmt.Sprint(i))); reply.Message.Text() != fmt.Sprint(i) {
					t.Errorf("conversation %d got %q, %v", i, reply.Message.Text(), err)
				}
			})
		}
		group.Wait()
	})
}

func TestOneConnection(t *testing.T) {
	forEach(t, hostedTargets, func(t *testing.T, to target) {
		var connections atomic.Int32
		server := httptest.NewUnstartedServer(to.server(thinker()))
		server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				connections.Add(1)
			}
		}
		server.Start()
		defer server.Close()
		c := converse(t, Options{Name: to.provider, Host: server.URL + to.path, Model: "a", APIKey: testKey})
		const rounds = 10
		for range rounds {
			c.say(t, append(c.results(), llm.UserText("Go on."))...)
		}
		// A busy machine may lose one now and then, to a response whose end comes late.
		if n := connections.Load(); n > rounds/2 {
			t.Errorf("%d connections for %d rounds", n, rounds)
		}
	})
}

func TestHostedKeysNeverReachOllama(t *testing.T) {
	server := allTargets[0].server(thinker())
	opts := allTargets[0].serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); got != "" {
			t.Errorf("Ollama got the key %q", got)
		}
		server.ServeHTTP(w, r)
	}))
	setenv(t, append(vendorKeys, "MINIAGENTIC_API_KEY=own", "OLLAMA_HOST="+opts.Host)...)
	opts.Host = ""
	converse(t, opts).say(t, llm.UserText("Hi."))
}
