package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"

	"miniagentic/bench"
)

// countTokens takes Mini Agentic through 20 rounds of reads, edits and commands.
// A real Ollama evaluates each prompt, but the script replies, so any model will do.
func countTokens(dir, scratch, host, logPath, model string) error {
	target, err := url.Parse(host)
	if err != nil {
		return err
	}
	before, err := os.ReadFile(logPath)
	if err != nil {
		return fmt.Errorf("-ollama-log: %w", err)
	}
	server := bench.Serve()
	defer server.Close()
	mux := http.NewServeMux()
	mux.Handle("/", httputil.NewSingleHostReverseProxy(target))
	mux.HandleFunc("POST /api/chat", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // evaluate refuses a torn one
		if err := evaluate(target.JoinPath("api/chat").String(), body); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		server.Config.Handler.ServeHTTP(w, r)
	})
	proxy := httptest.NewServer(mux)
	defer proxy.Close()

	us := ours(dir, proxy.URL)
	start, err := us.settle(scratch)
	if err != nil {
		return err
	}
	trial, err := server.Time(start("--model", model), script(20, us.work)...)
	if err != nil {
		return err
	}
	after, err := os.ReadFile(logPath)
	if err != nil {
		return err
	}
	evaluated, added, err := tally(string(bytes.TrimPrefix(after, before)), len(trial.Waits))
	if err != nil {
		return err
	}
	fmt.Printf("After the first request, Ollama evaluated %d prompt tokens for %d new ones (%+.1f%%). %s\n",
		evaluated, added, 100*float64(evaluated-added)/float64(added), verdict("Within 5%", evaluated*100 <= added*105))
	return nil
}

// work is call n of a task that reads a file, edits it and checks it, and goes on to the next.
func (a agent) work(n int) bench.Call {
	path, lastLine := bench.File(n / 3)
	switch n % 3 {
	case 0:
		return read(n / 3)
	case 1:
		edited := fmt.Sprint("edited in round ", n)
		return bench.Call{Name: "edit", Args: map[string]any{"path": path, "old": lastLine, "new": edited}, Proof: "20|// " + edited}
	}
	return a.run("grep -Hc edited "+path, path+":1")
}

// evaluate sends a request as it is, but for one token of reply.
func evaluate(endpoint string, body []byte) error {
	var request map[string]json.RawMessage
	var options map[string]any
	if err := errors.Join(json.Unmarshal(body, &request), json.Unmarshal(request["options"], &options)); err != nil {
		return err
	}
	options["num_predict"] = 1
	request["options"], _ = json.Marshal(options) // what was just decoded always encodes
	body, _ = json.Marshal(request)
	response, err := http.Post(endpoint, "application/json", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", response.Status, text)
	}
	return err
}

// tally reads from Ollama's log how many tokens it evaluated after the first
// request, and by how many the prompt grew.
func tally(log string, requests int) (evaluated, added int, err error) {
	slots := strings.Split(log, `msg="loading cache slot" `)[1:]
	if len(slots) != requests {
		return 0, 0, fmt.Errorf("the log shows %d prompts for %d requests; start Ollama with OLLAMA_DEBUG=1, and let nothing else use it", len(slots), requests)
	}
	previous := 0
	for i, slot := range slots {
		var id, cache, prompt, used, remaining int
		if _, err := fmt.Sscanf(slot, "id=%d cache=%d prompt=%d used=%d remaining=%d", &id, &cache, &prompt, &used, &remaining); err != nil {
			return 0, 0, fmt.Errorf("reading Ollama's log: %w", err)
		}
		if i > 0 {
			evaluated, added = evaluated+remaining, added+prompt-previous
		}
		previous = prompt
	}
	return evaluated, added, nil
}
