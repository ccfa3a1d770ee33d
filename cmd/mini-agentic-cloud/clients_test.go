package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"miniagentic/internal/cloud/ledger"
	"miniagentic/internal/cloud/service/servicetest"
	"miniagentic/internal/cloud/store/storetest"
	"miniagentic/internal/testenv"
	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

// python runs testdata/clients.py.
func python(t *testing.T, args ...string) string {
	cmd := exec.Command(testenv.Program(t, "python3"), append([]string{"-B", "testdata/clients.py"}, args...)...)
	var errors strings.Builder
	cmd.Stderr = &errors
	output, err := cmd.Output()
	if strings.Contains(errors.String(), "ModuleNotFoundError") {
		testenv.Missing(t, "python3 lacks the packages in .ci/requirements.txt")
	} else if err != nil {
		t.Fatalf("%v\n%s", err, &errors)
	}
	return string(output)
}

// wantDebits checks that the ledger has the tokens that the clients were told of.
func wantDebits(t *testing.T, site *servicetest.Site, id, told string) (debits []ledger.Entry) {
	entries, err := site.Ledger.Activity(t.Context(), id, 100)
	check(t, err)
	var booked strings.Builder
	for _, entry := range slices.Backward(entries) {
		if entry.Kind == ledger.Debited {
			debits = append(debits, entry)
			fmt.Fprintln(&booked, entry.Input, entry.Output)
		}
	}
	if told = strings.ReplaceAll(told, "\r", ""); booked.String() != told || len(debits) != 6 {
		t.Errorf("the clients saw\n%sand the ledger has\n%s", told, &booked)
	}
	return debits
}

// withoutExtras takes out of a request the fields that the packages send back
// and the vendors accept, but the scripted servers do not know.
func withoutExtras(next http.Handler) http.HandlerFunc {
	var prune func(any)
	prune = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				prune(item)
			}
		case map[string]any:
			for key, item := range value {
				if prune(item); item == nil || key == "index" || key == "annotations" {
					delete(value, key)
				}
			}
		}
	}
	return func(w http.ResponseWriter, r *http.Request) {
		var body any
		_ = json.NewDecoder(r.Body).Decode(&body)
		prune(body)
		data, _ := json.Marshal(body)
		r.Body = io.NopCloser(strings.NewReader(string(data)))
		next.ServeHTTP(w, r)
	}
}

func TestTheVendorsPackages(t *testing.T) {
	t.Parallel()
	model := llmtest.Respond(func(n int, _ llm.Request) llmtest.Step {
		step := llmtest.Call("read", `{"path":"a"}`)
		step.Text, step.Usage = "Reading.", llm.Usage{Input: 100 + n, Output: 20 + n}
		return step
	})
	upstream := http.NewServeMux()
	upstream.Handle("/", llmtest.OpenAI(model, llmtest.HostedOptions{}))
	upstream.Handle("/v1/messages", llmtest.Anthropic(model, llmtest.HostedOptions{}))
	site := newSite(t, storetest.SQLite(t), withoutExtras(upstream))
	url := site.Serve().URL
	id, key := site.User(1000)
	wantDebits(t, site, id, python(t, "tools", url, key, "scripted"))

	_, key = site.User(1)
	contains(t, python(t, "broke", url, key, "scripted"), "402 insufficient_quota", "402 billing_error")
}

func TestTheVendorsPackagesWithARealModel(t *testing.T) {
	host, model := testenv.Ollama(t)
	site := newSite(t, storetest.SQLite(t), nil)
	site.Env = append(site.Env, "OLLAMA_HOST="+host)
	id, key := site.User(1000)
	for _, debit := range wantDebits(t, site, id, python(t, "short", site.Serve().URL, key, strings.TrimSuffix(model, ":latest"))) {
		if debit.Input == 0 || debit.Output == 0 || debit.Output > 16 || debit.Credits != -1 {
			t.Errorf("got %+v", debit)
		}
	}
}
