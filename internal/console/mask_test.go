package console

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"miniagentic/agent"
	"miniagentic/internal/testenv"
)

func TestAKeyIsMaskedHoweverItIsSplit(t *testing.T) {
	const key = "sk-sk-0123456789s"
	words := rapid.SliceOf(rapid.SampledFrom([]string{key, "sk-", "s", " é"}))
	testenv.Property(t, func(t *rapid.T) {
		text := strings.Join(words.Draw(t, "words"), "")
		events := func(yield func(agent.Event, error) bool) {
			for rest := text; rest != ""; {
				n := rapid.IntRange(1, min(len(rest), 9)).Draw(t, "size")
				yield(agent.Text{Text: rest[:n]}, nil)
				rest = rest[n:]
			}
			yield(agent.Result{Text: text}, nil)
		}
		var streamed, answer string
		for event, err := range masked(events, func() []string { return []string{key} }) {
			if err != nil {
				t.Fatal(err)
			}
			switch event := event.(type) {
			case agent.Text:
				streamed += event.Text
			case agent.Result:
				answer = event.Text
			}
		}
		if want := strings.ReplaceAll(text, key, "[redacted]"); streamed != want || answer != want {
			t.Fatalf("streamed %q and answered %q, want %q", streamed, answer, want)
		}
	})
}
