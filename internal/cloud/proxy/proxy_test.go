package proxy

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"miniagentic/internal/cloud/ledger"
	"miniagentic/llm"
	"miniagentic/llm/anthropic"
	"miniagentic/llm/llmtest"
	"miniagentic/llm/openai"
)

func TestTheTerminalsClients(t *testing.T) {
	type client interface {
		llm.Model
		llm.Describer
	}
	for name, test := range map[string]struct {
		serve   func(*llmtest.Model, llmtest.HostedOptions) *llmtest.HostedServer
		connect func(url string) (client, error)
	}{
		"chat": {llmtest.OpenAI, func(url string) (client, error) {
			return openai.New(openai.Options{BaseURL: url + "/v1", Model: "scripted", APIKey: userKey, Think: llm.ThinkHigh})
		}},
		"responses": {llmtest.OpenAI, func(url string) (client, error) {
			return openai.New(openai.Options{BaseURL: url + "/v1", Model: "scripted", APIKey: userKey, Think: llm.ThinkHigh, Responses: true})
		}},
		"messages": {llmtest.Anthropic, func(url string) (client, error) {
			return anthropic.New(anthropic.Options{BaseURL: url, Model: "scripted", APIKey: userKey, Think: llm.ThinkHigh})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			step := llmtest.Call("read", `{"path":"private words"}`)
			step.Thinking, step.Text, step.Usage = "private words", "private words", llm.Usage{Input: 1110, CacheRead: 1000, CacheWrite: 100, Output: 7}
			const cost = 2*10 + 1*1000 + 3*100 + 10*7
			script := llmtest.Script(step, step, llmtest.Step{Text: "half", Err: &llm.Error{Kind: llm.Transient, Message: "overloaded: private words"}})
			r := newRig(t, 1e6, test.serve(script, llmtest.HostedOptions{Key: upstreamKey, Fragment: 3}))
			model, err := test.connect(r.url)
			r.check(err)
			if info, err := model.Describe(t.Context()); err != nil || info.Window != 9000 || !info.Tools || !info.Vision || !info.Thinking {
				t.Errorf("got %+v, %v", info, err)
			}

			req := llm.Request{System: "private words", Tools: []llm.ToolSpec{{Name: "read", Schema: []byte(`{"type":"object"}`)}}, Messages: []llm.Message{llm.UserText("private words")}}
			for round := range int64(2) {
				reply, err := model.Chat(t.Context(), req, func(llm.Delta) {})
				if r.check(err); reply.Message.Text() != step.Text || reply.Usage != step.Usage {
					t.Errorf("got %+v", reply)
				}
				r.wantCredits(1e6-(round+1)*cost, 0)
				req.Messages = append(req.Messages, reply.Message, llm.Message{
					Role: llm.Tool, Result: &llm.Result{CallID: reply.Message.Calls()[0].ID, Name: "read"},
					Parts: []llm.Part{{Text: "a picture"}, {Image: &llm.Image{MediaType: "image/png", Data: []byte("png")}}},
				})
			}
			// A client drops what is refused, so look at what arrived.
			if second := fmt.Sprintf("%+v", script.Requests()[1].Messages); strings.Contains(second, "left out") || len(script.Requests()[1].Messages[1].Parts) != 3 {
				t.Errorf("the history lost its reasoning or its image: %s", second)
			}
			if _, err := model.Chat(t.Context(), req, func(llm.Delta) {}); !llm.IsKind(err, llm.Transient) {
				t.Errorf("got %v", err)
			}
			r.wantCredits(1e6-2*cost, 0)
			if kept := r.kept(); strings.Contains(kept, "private") || !strings.Contains(kept, `"outcome":"charged"`) {
				t.Error("a prompt was kept, or the call was not logged")
			}
		})
	}
}

func TestCharges(t *testing.T) {
	const reserved = 3*(20+promptMargin) + 10*2000
	for name, test := range map[string]struct {
		route, reply, want string
		status, gives      int
		cost               int64
	}{
		"chat":               {chat, `{"usage":{"prompt_tokens":10,"completion_tokens":5,"prompt_tokens_details":{"cached_tokens":4}}}`, "usage", 200, 200, 66},
		"reasoning in total": {chat, `{"usage":{"prompt_tokens":10,"completion_tokens":5,"total_tokens":20}}`, "usage", 200, 200, 120},
		"responses":          {responses, `{"status":"incomplete","error":null,"usage":{"input_tokens":10,"output_tokens":5}}`, "usage", 200, 200, 70},
		"messages":           {messages, `{"usage":{"input_tokens":1,"cache_creation_input_tokens":2,"output_tokens":5}}`, "usage", 200, 200, 58},
		"usage in two events": {messages, `data: {"type":"message_start","message":{"usage":{"input_tokens":9,"cache_read_input_tokens":2,"output_tokens":1}}}` +
			"\r\n\r\n" + `data: {"type":"message_delta","usage":{"output_tokens":5}}` + "\r\n\r\n" + `data: {"type":"message_stop"}` + "\r\n\r\n", "message_stop", 200, 200, 70},
		"no [DONE]":        {chat, firstChunk + strings.TrimSuffix(lastChunks, "data: [DONE]\n\n"), "stop", 200, 200, 70},
		"no usage":         {chat, firstChunk + "data: [DONE]\n\n", "[DONE]", 200, 200, 2*5 + 10*2},
		"too much usage":   {chat, `{"usage":{"prompt_tokens":9223372036854775807,"completion_tokens":-5}}`, "usage", 200, 200, reserved},
		"refused":          {chat, `{"error":{"code":"context_length_exceeded"}}`, "context_length_exceeded", 400, 400, 0},
		"error under 200":  {chat, `{"base_resp":{"status_code":1002}}`, "1002", 200, 200, 0},
		"error event":      {chat, firstChunk + `data: {"error":{"message":"busy"}}` + "\n\n", "busy", 200, 200, 0},
		"cut stream":       {chat, firstChunk, "nothing was charged", 200, 200, 0},
		"cut named stream": {messages, `data: {"type":"ping"}` + "\n\n", "event: error", 200, 200, 0},
		"web page":         {chat, "<html>", "nothing was charged", 200, 502, 0},
		"redirect":         {chat, "{}", "nothing was charged", 307, 502, 0},
		"no credit above":  {chat, "{}", "tell the operator", 402, 502, 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 1e6, replying(test.status, test.reply))
			a := r.send(test.route, asking(""))
			r.wantAnswer(a, test.gives, test.want)
			r.wantCredits(1e6-test.cost, 0)
			left := 1e6 - test.cost
			if strings.Contains(test.reply, "data: ") {
				left = 1e6
			}
			if got := a.Header.Get(creditsHeader); got != fmt.Sprint(left) {
				t.Errorf("the header says %q, want %d", got, left)
			}
		})
	}
}

func TestUsageGoesOnlyToClientsThatAsk(t *testing.T) {
	r := newRig(t, 1e6, replying(200, firstChunk+lastChunks))
	if a := r.send(chat, asking(`"stream":true,"stream_options":{"include_usage":true}`)); a.text != firstChunk+lastChunks {
		t.Errorf("got %s", a.text)
	}
	if a := r.send(chat, asking(`"stream":true`)); strings.Contains(a.text, "usage") || !strings.HasSuffix(a.text, "[DONE]\n\n") {
		t.Errorf("got %s", a.text)
	}
	r.wantCredits(1e6-2*70, 0)
}

func TestAnEchoedKeyIsHidden(t *testing.T) {
	for _, spelling := range []string{upstreamKey, strings.ReplaceAll(upstreamKey, "/", `\/`), `\u0073` + upstreamKey[1:]} {
		echo := `{"error":{"message":"bad ` + spelling + `"}}`
		for _, test := range []struct {
			status int
			reply  string
		}{{200, echo}, {500, echo}, {200, "data: " + echo + "\n\n"}, {401, `{"error":"sk-...0123456789"}`}, {500, spelling}} {
			r := newRig(t, 1e6, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
				w.Header().Set("X-Echo", upstreamKey)
				w.Header().Set("Retry-After", upstreamKey)
				replying(test.status, test.reply)(w, req)
			}))
			if a := r.send(chat, asking("")); strings.Contains(fmt.Sprint(a.Header, a.text, r.kept()), "0123456789") || !strings.Contains(a.text, "error") {
				t.Errorf("%s came through as %v %s", test.reply, a.Header, a.text)
			}
		}
	}
}

func TestAClientThatHangsUpPaysForWhatWasUsed(t *testing.T) {
	resume := make(chan struct{})
	r := newRig(t, 1e6, pausing(resume))
	r.open(chat, asking("")).Body.Close()
	<-r.left
	close(resume)
	<-r.served
	r.wantCredits(1e6-70, 0)
}

func TestRunningRequestsAreLimited(t *testing.T) {
	for want, test := range map[string]struct{ credits, running int64 }{"too many requests": {1e6, 2}, "reserved for": {10_000, 1}} {
		r := newRig(t, test.credits, pausing(nil))
		for range test.running {
			r.open(chat, asking(""))
		}
		r.wantAnswer(r.send(chat, asking("")), 429, want)
		r.Close()
		r.wantCredits(test.credits, 0)
	}
}

func TestCallsThatAreCutOffAreFree(t *testing.T) {
	silent := newRig(t, 1e6, pausing(nil), func(opts *Options) { opts.Stall = 50 * time.Millisecond })
	if a := silent.send(chat, asking("")); !strings.Contains(a.text, "nothing was charged") {
		t.Errorf("got %s", a.text)
	}
	silent.wantCredits(1e6, 0)

	expired := newRig(t, 1e6, pausing(nil), func(opts *Options) { opts.Lease = 30 * time.Millisecond })
	a, sweeper := expired.open(chat, asking("")), ledger.New(expired.db, expired.opts.Registry)
	sweeper.Now = func() time.Time { return time.Now().Add(time.Hour) }
	_, err := sweeper.Sweep(t.Context())
	expired.check(err)
	expired.wantAnswer(expired.finish(a), 200, "nothing was charged")
	expired.wantCredits(1e6, 0)
}

func TestADebitOutlastsADatabaseFault(t *testing.T) {
	resume, failing := make(chan struct{}), make(chan struct{}, 100)
	r := newRig(t, 1e6, pausing(resume))
	a := r.open(chat, asking(""))
	rename := func(from, to string) {
		_, err := r.db.Exec(t.Context(), "ALTER TABLE "+from+" RENAME TO "+to)
		r.check(err)
	}
	r.opts.Ledger.Now = func() time.Time {
		failing <- struct{}{}
		return time.Now()
	}
	rename("daily_usage", "away")
	close(resume)
	<-failing
	rename("away", "daily_usage")
	r.wantAnswer(r.finish(a), 200, "[DONE]")
	r.wantCredits(1e6-70, 0)
}

func TestCatalogueAndAccount(t *testing.T) {
	r := newRig(t, 42, nil)
	r.wantAnswer(r.send("GET /v1/models", ""), 200, `"id":"scripted"`, `"last_id":"org/plain"`, `"protocols":["openai","openai-responses","anthropic"]`)
	r.wantAnswer(r.send("GET /v1/models/org%2Fplain", ""), 200, `"protocol":"openai"`, `"context_window":9000`, `"tools":false`)
	r.wantAnswer(r.send("GET /v1/account", "", "Authorization", "", "X-Api-Key", userKey), 200, `"credits":42`, `"plan":"free"`)
}

func TestAMissingKeyStopsTheStart(t *testing.T) {
	opts := newRig(t, 0, nil).opts
	opts.Getenv = func(string) string { return "" }
	if _, err := New(opts); err == nil || !strings.Contains(err.Error(), "key_env") {
		t.Errorf("got %v", err)
	}
}
