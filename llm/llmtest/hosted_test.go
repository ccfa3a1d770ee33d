package llmtest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestHostedServersRefuse(t *testing.T) {
	const (
		user    = `{"role":"user","content":"Hi."}`
		use     = `{"role":"assistant","content":[{"type":"tool_use","id":"x","name":"ls","input":{}}]}`
		result  = `{"type":"tool_result","tool_use_id":"x","content":"a"}`
		call    = `{"role":"assistant","tool_calls":[{"id":"x","function":{"name":"ls","arguments":"{}"}}]}`
		limited = `"max_tokens":9,"messages":[` + user
	)
	for _, c := range []struct{ path, fields, want string }{
		{"messages", `"messages":[` + user + `]`, "max_tokens"},
		{"messages", limited + `],"stream_options":{}`, "unknown field"},
		{"messages", limited + `,` + use + `,` + user + `]`, "has no result"},
		{"messages", limited + `,` + use + `,{"role":"user","content":[{"type":"text","text":"a"},` + result + `]}]`, "before any text"},
		{"messages", limited + `,` + strings.Replace(use, `"x"`, `"ls:0"`, 1) + `]`, "pattern"},
		{"messages", limited + `,{"role":"assistant","content":" "}]`, "empty"},
		{"messages", limited + `,{"role":"system","content":"a"}]`, "role"},
		{"messages", limited + `,{"role":"assistant","content":[{"type":"thinking","thinking":"a","signature":"b"},{"type":"text","text":"c"}]}]`, "signature"},
		{"chat/completions", limited + `,` + call + `,` + user + `]`, "has no result"},
		{"chat/completions", limited + `,{"role":"system","content":"a"}]`, "late system"},
		{"chat/completions", limited + `,{"role":"assistant","content":""}]`, "must have content"},
		{"chat/completions", limited + `,` + strings.Replace(call, `"{}"`, `"{"`, 1) + `]`, "not an object"},
		{"responses", `"input":[{"type":"function_call_output","call_id":"x","output":"a"}]`, "no pending call"},
		{"responses", `"input":[{"type":"reasoning","encrypted_content":"a"}]`, "could not be verified"},
		{"responses", `"input":"Hi.","tools":[{"type":"function","name":"ls"}]`, "strict"},
	} {
		server := OpenAI(Script(Say("Taken.")), HostedOptions{})
		if c.path == "messages" {
			server = Anthropic(Script(Say("Taken.")), HostedOptions{})
		}
		request := httptest.NewRequest(http.MethodPost, "/v1/"+c.path, strings.NewReader(`{"model":"scripted","stream":true,`+c.fields+`}`))
		request.Header.Set("Anthropic-Version", "2023-06-01")
		response := httptest.NewRecorder()
		if server.ServeHTTP(response, request); response.Code != http.StatusBadRequest || !strings.Contains(response.Body.String(), c.want) {
			t.Errorf("%s %s: %d %s, want a refusal with %q", c.path, c.fields, response.Code, response.Body, c.want)
		}
	}
}
