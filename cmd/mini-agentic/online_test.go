package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	"github.com/rogpeppe/go-internal/testscript"

	"miniagentic/llm/llmtest"
)

// service STEP... starts a stand-in for the online service at $SERVICE, whose
// user approves every sign-in. The service's own tests meet the real one.
func service(ts *testscript.TestScript, _ bool, args []string) {
	server := startService(script(ts, args))
	ts.Defer(server.Close)
	ts.Setenv("SERVICE", server.URL)
}

const token = "token-0123456789"

func startService(model *llmtest.Model) *httptest.Server {
	var revoked atomic.Bool
	mux := http.NewServeMux()
	answer := func(pattern, body string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/oauth/revoke" {
				revoked.Store(r.PostFormValue("token") == token)
			} else if r.Method == http.MethodGet && (revoked.Load() || r.Header.Get("Authorization") != "Bearer "+token) {
				w.WriteHeader(http.StatusUnauthorized)
			}
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, body)
		})
	}
	answer("POST /oauth/device", `{"device_code":"d","user_code":"BCDF-GHJK","verification_uri":"/device","expires_in":60,"interval":1}`)
	answer("POST /oauth/token", `{"access_token":"`+token+`","token_type":"Bearer"}`)
	answer("POST /oauth/revoke", `{}`)
	answer("GET /v1/account", `{"name":"user","plan_title":"Free","credits":1200}`)
	answer("GET /v1/models", `{"data":[{"id":"far","description":"Large","protocol":"openai","context_window":32768,"tools":true},{"id":"other:1b"}]}`)
	mux.Handle("POST /v1/", llmtest.OpenAI(model, llmtest.HostedOptions{Models: []string{"far"}, Key: token}))
	return httptest.NewServer(mux)
}
