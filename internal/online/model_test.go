package online

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"miniagentic/llm"
)

// ask sends a request to a service that has one model, and refuses with a status.
func ask(t *testing.T, listing string, status int) (sent string, _ error) {
	mux, bodies := http.NewServeMux(), make(chan []byte, 1)
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"data":[{"id":"m","context_window":8192,%s}]}`, listing)
	})
	mux.HandleFunc("POST /v1/", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- body
		http.Error(w, `{"error":{"message":"its upstream answered 402"}}`, status)
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	model := &Model{Service: Service{server.URL, "ma_key_test"}}
	_, err := model.Chat(t.Context(), llm.Request{Messages: []llm.Message{llm.UserText("Hello")}}, func(llm.Delta) {})
	if len(bodies) == 0 {
		t.Fatalf("nothing was sent: %v", err)
	}
	return string(<-bodies), err
}

func TestOnlyALackOfCreditsPointsToLocalModels(t *testing.T) {
	for _, protocol := range []string{"openai", "openai-responses", "anthropic"} {
		for _, status := range []int{http.StatusPaymentRequired, http.StatusBadGateway} {
			_, err := ask(t, `"protocol":"`+protocol+`"`, status)
			if err == nil || strings.Contains(err.Error(), "local models") != (status == http.StatusPaymentRequired) {
				t.Errorf("%s, %d: got %v", protocol, status, err)
			}
		}
	}
}

func TestTheCataloguesTemperatureIsSent(t *testing.T) {
	for _, protocol := range []string{"openai", "openai-responses"} {
		for _, advice := range []string{`"temperature":0.2`, `"temperature":null`} {
			sent, _ := ask(t, `"protocol":"`+protocol+`",`+advice, http.StatusPaymentRequired)
			if strings.Contains(sent, advice) != strings.HasSuffix(advice, "0.2") {
				t.Errorf("%s, %s: got %s", protocol, advice, sent)
			}
		}
	}
}
