package anthropic

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

// The shared suite in internal/provider covers the rest.
func TestKeyGoesInOneHeader(t *testing.T) {
	for want, opts := range map[string]Options{
		"key|":               {APIKey: "key"},
		"|Bearer key":        {APIKey: "key", Bearer: true},
		"|Bearer sk-ant-oat": {APIKey: "sk-ant-oat"},
		"|":                  {},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = w.Write([]byte(`{"data":[{"id":"` + r.Header.Get("X-Api-Key") + "|" + r.Header.Get("Authorization") + `"}]}`))
		}))
		defer server.Close()
		opts.BaseURL = server.URL
		client, err := New(opts)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := client.Models(t.Context()); err != nil || got[0] != want {
			t.Errorf("headers = %q, %v; want %q", got, err, want)
		}
	}
}
