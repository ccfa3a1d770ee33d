package provider

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

// BenchmarkRound measures one round, over loopback, after rounds that each read 4 KB.
func BenchmarkRound(b *testing.B) {
	for _, to := range allTargets[:4] {
		for _, rounds := range []int{1, 200} {
			b.Run(fmt.Sprint(to.name, "/after=", rounds), func(b *testing.B) {
				history := []llm.Message{llm.UserText("Read everything.")}
				for i := range rounds {
					call := llm.Call{ID: fmt.Sprint("call_", i), Name: "read", Args: `{"path":"a.go"}`}
					history = append(history, llm.Message{Role: llm.Assistant, Parts: []llm.Part{{Call: &call}}}, llm.ResultOf(call, strings.Repeat("12|\tfmt.Println(\"a line of code\")\n", 120)))
				}
				client := open(b, to.serve(b, replaying(to.server(llmtest.Script(llmtest.Call("ls", "{}"), llmtest.Call("ls", "{}"))))))
				req := llm.Request{System: "Be brief.", Tools: coreTools(), Messages: history}
				b.ReportAllocs()
				for b.Loop() {
					history[len(history)-1].Result = new(*history[len(history)-1].Result) // so that it counts as new
					if _, err := client.Chat(b.Context(), req, func(llm.Delta) {}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

// replaying keeps server's costs out of the measure, by repeating its first answer on each path.
func replaying(server http.Handler) http.HandlerFunc {
	var answers sync.Map
	return func(w http.ResponseWriter, r *http.Request) {
		answer, known := answers.Load(r.URL.Path)
		if !known {
			recorder := httptest.NewRecorder()
			server.ServeHTTP(recorder, r)
			answer = recorder.Body.Bytes()
			answers.Store(r.URL.Path, answer)
		}
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = w.Write(answer.([]byte))
	}
}
