package proxy

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestWhatCannotBeBoundedIsRefused(t *testing.T) {
	r := newRig(t, 1e9, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request was forwarded") }))
	part := func(part string) string { return `"messages":[{"role":"user","content":[` + part + `]}]` }
	item := func(part string) string { return `"input":[{"role":"user","content":[` + part + `]}]` }
	for _, test := range []struct{ route, fields, want string }{
		{chat, `"n":2`, "n can only be 1"},
		{chat, `"n":1,"n":2`, "n is given twice"},
		{chat, `"model":"org/plain"`, "model is given twice"},
		{chat, `"\u006dodel":"org/plain"`, "model is given twice"},
		{chat, `"Model":"org/plain"`, "Model is not"},
		{chat, `"MAX_TOKENS":null`, "MAX_TOKENS is not"},
		{chat, `"max_toKens":99999`, "is not"},
		{chat, `"max_tokens":-1`, "whole number"},
		{chat, `"max_tokens":1e30`, "whole number"},
		{chat, `"max_tokens":"5"`, "whole number"},
		{chat, `"n_predict":-1`, "n_predict"},
		{chat, `"best_of":5`, "best_of"},
		{chat, `"models":["dear"]`, "models"},
		{chat, `"stream":"yes"`, "stream"},
		{chat, `"stream_options":{"include_usage":true,"Include_usage":false}`, "Include_usage"},
		{chat, `"service_tier":"priority"`, "service_tier"},
		{chat, `"prompt_cache_retention":"24h"`, "prompt_cache_retention"},
		{chat, `"web_search_options":{}`, "web_search_options"},
		{chat, `"prediction":{"type":"content","content":"a"}`, "prediction"},
		{chat, `"modalities":["audio"]`, "modalities.0"},
		{chat, `"store":true`, "store"},
		{chat, `"tools":[{"type":"web_search"}]`, "web_search"},
		{chat, `"tools":[{"type":"function","type":"web_search"}]`, "tools.0.type is given twice"},
		{chat, `"messages":[{"role":"assistant","audio":{"id":"a"}}]`, "messages.0.audio"},
		{chat, part(`{"type":"image_url","image_url":{"url":"https://example.com/a.png"}}`), "messages.0.content.0.image_url.url"},
		{chat, part(`{"type":"image_url","image_url":{"url":"data:application/pdf;base64,AA"}}`), "base64 data"},
		{chat, part(`{"type":"text","text":"a","image_url":{"url":"https://example.com"}}`), "image_url is not"},
		{chat, part(`{"type":"file","file":{"file_id":"f"}}`), "file"},
		{chat, `"user":` + strings.Repeat("[", 20000) + strings.Repeat("]", 20000), "JSON"},
		{chat, `"user":"a"}{"n":2`, "JSON"},
		{chat, "\"user\":\"\xff\"", "UTF-8"},
		{responses, `"previous_response_id":"r"`, "previous_response_id"},
		{responses, `"conversation":"c"`, "conversation"},
		{responses, `"prompt":{"id":"p"}`, "prompt"},
		{responses, `"background":true`, "background"},
		{responses, `"tools":[{"type":"code_interpreter"}]`, "code_interpreter"},
		{responses, `"tool_choice":{"type":"image_generation"}`, "image_generation"},
		{responses, `"input":[{"type":"item_reference","id":"m"}]`, "item_reference"},
		{responses, `"input":[{"id":"m"}]`, "needs its content"},
		{responses, `"input":[{"type":"message","role":"user","id":"m"}]`, "needs its content"},
		{responses, `"input":[{"type":"reasoning","id":"r","summary":[]}]`, "encrypted_content"},
		{responses, `"input":[{"type":"reasoning","id":"r","summary":[],"encrypted_content":""}]`, "encrypted_content"},
		{responses, item(`{"type":"input_image","file_id":"f"}`), "file_id"},
		{responses, item(`{"type":"input_image","detail":"original"}`), "detail"},
		{responses, `"input":[{"type":"function_call_output","output":[{"type":"input_file","file_url":"u"}]}]`, "input_file"},
		{messages, `"tools":[{"type":"web_search_20250305","name":"web_search"}]`, "web_search"},
		{messages, `"mcp_servers":[]`, "mcp_servers"},
		{messages, `"container":"c"`, "container"},
		{messages, `"speed":"fast"`, "speed"},
		{messages, `"inference_geo":"us"`, "inference_geo"},
		{messages, `"cache_control":{"type":"ephemeral","ttl":"1h"}`, "ttl"},
		{messages, `"system":[{"type":"text","text":"a","cache_control":{"ttl":"5m","ttl":"1h"}}]`, "twice"},
		{messages, `"max_tokens":9000,"thinking":{"type":"enabled","budget_tokens":8000}`, "limit of 2000"},
		{messages, part(`{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"AA"}}`), "base64"},
		{messages, part(`{"type":"tool_result","content":[{"type":"image","source":{"type":"url","url":"u"}}]}`), "content.0.content.0.source"},
	} {
		r.wantAnswer(r.send(test.route, asking(test.fields)), 400, test.want, "invalid_request_error")
	}
	r.wantAnswer(r.send(messages, asking(""), "Anthropic-Beta", "context-1m-2025-08-07"), 400, "beta")
	r.wantAnswer(r.send(messages, `{"model":"org/plain"}`), 400, "speaks the openai protocol")
	r.wantAnswer(r.send(chat, `{"model":"org/plain",`+part(`{"type":"image_url","image_url":{"url":"data:image/png;base64,AA"}}`)+`}`), 400, "no image")
	r.wantAnswer(r.send(chat, `{"model":"Scripted"}`), 404, "unknown model")
	r.wantAnswer(r.send(chat, asking(""), "Authorization", "Bearer other"), 401, "login")
	r.wantAnswer(r.send("GET /v1/models", "", "Authorization", ""), 401, "authentication_error")
	r.wantAnswer(r.send(chat, strings.Repeat(" ", maxBody+1), "Expect", "100-continue"), 413, "32 MB")
	for _, route := range []string{"POST /v1/embeddings", "POST /v1/messages/batches", "GET /v1/responses/r", "GET /v1/chat/completions", "DELETE /v1/models/scripted"} {
		r.wantAnswer(r.send(route, asking("")), 404, "has only")
	}
	r.wantCredits(1e9, 0)
}

func TestOnlyTheLimitAndUsageAreChanged(t *testing.T) {
	const kept = `"tools":[ {"type":"function","function":{"parameters":{"z":1.0,"a":"\u00e9"}}} ]`
	for _, test := range []struct {
		route, sent, want string
		credits           int64
	}{
		{chat, asking(kept), `{"max_tokens":2000,"model":"scripted",` + kept + `}`, 1e6},
		{chat, asking(`"max_completion_tokens":7,"max_tokens":9,"n_predict":null`), `{"max_tokens":7,"model":"scripted"}`, 1e6},
		{chat, `{"model":"org/plain","max_tokens":99999}`, `{"max_completion_tokens":2000,"model":"org/plain"}`, 1e6},
		{chat, asking(`"stream":true,"stream_options":{"include_usage":false}`), `{"max_tokens":2000,"stream_options":{"include_usage":true},"model":"scripted","stream":true}`, 1e6},
		// The 20 bytes and the margin, at the price of a cache write, leave 500 credits for the reply.
		{responses, asking(""), `{"max_output_tokens":50,"model":"scripted"}`, 3*(20+promptMargin) + 500},
		{messages, "\ufeff" + asking(""), `{"max_tokens":1,"model":"scripted"}`, 3*(20+promptMargin) + 19},
	} {
		r := newRig(t, test.credits, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if body, _ := io.ReadAll(req.Body); string(body) != test.want {
				t.Errorf("forwarded %s, want %s", body, test.want)
			}
			if all := fmt.Sprint(req.Header, req.URL); strings.Contains(all, userKey) || strings.Contains(all, "extra") {
				t.Errorf("forwarded %s", all)
			}
			fmt.Fprint(w, `{"id":"reply"}`)
		}))
		r.wantAnswer(r.send(test.route+"?extra=1", test.sent, "Openai-Project", "extra"), 200, "reply")
	}
}

func TestImagesAreReservedByCount(t *testing.T) {
	const before, after = `"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":`, `}}]}]`
	for _, size := range []int{4, 400_000} {
		r := newRig(t, 1e6, pausing(nil))
		r.open(chat, asking(before+`"data:image/png;base64,`+strings.Repeat("A", size)+`"`+after))
		r.wantCredits(1e6, 3*int64(len(asking(before+after))+promptMargin+5000)+10*2000)
	}
}

func TestNoCredits(t *testing.T) {
	empty := newRig(t, 0, nil)
	empty.wantAnswer(empty.send(chat, asking("")), 402, `"code":"insufficient_quota"`, "no credits are left")
	empty.wantAnswer(empty.send(responses, asking("")), 402, `"type":"insufficient_quota"`)
	empty.wantAnswer(empty.send(chat, strings.Repeat("never parsed", 1<<20)), 402, "no credits are left")
	a := empty.send(messages, asking(""))
	if empty.wantAnswer(a, 402, `"type":"billing_error"`, `"type":"error"`); a.Header.Get(creditsHeader) != "0" {
		t.Errorf("got %v", a.Header)
	}
	low := newRig(t, 5000, nil)
	low.wantAnswer(low.send(messages, asking(`"thinking":{"budget_tokens":1024}`)), 402, "too few credits are left: 5000")
}
