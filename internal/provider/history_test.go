package provider

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"miniagentic/internal/testenv"
	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

func TestRequestsOnlyGrow(t *testing.T) {
	forEach(t, allTargets, func(t *testing.T, to target) {
		server := to.server(thinker())
		opts := to.serve(t, server)
		c := converse(t, opts)
		c.say(t, llm.UserText("Read both."))
		c.say(t, c.results()...)

		stored, _ := json.Marshal(c.Messages)
		resumed := converse(t, opts)
		if err := json.Unmarshal(stored, &resumed.Messages); err != nil {
			t.Fatal(err)
		}
		resumed.say(t, append(resumed.results(), llm.UserText("Go on."))...)

		bodies := server.Bodies()
		for i := range 2 {
			var old struct{ Messages, Input json.RawMessage }
			if err := json.Unmarshal(bodies[i], &old); err != nil || len(bodies) != 3 {
				t.Fatalf("%d requests, %v", len(bodies), err)
			}
			history := slices.Concat(old.Messages, old.Input)
			end := bytes.Index(bodies[i], history) + len(history) - len("]")
			if !bytes.HasPrefix(bodies[i+1], bodies[i][:end]) || !bytes.HasSuffix(bodies[i+1], bodies[i][end:]) {
				t.Errorf("more than messages were added to\n%s\nin\n%s", bodies[i], bodies[i+1])
			}
		}
	})
}

func TestSwitchingKeepsTheConversation(t *testing.T) {
	forEach(t, allTargets, func(t *testing.T, from target) {
		first := converse(t, from.serve(t, from.server(thinker())))
		first.say(t, llm.UserText("Read both."))
		forEach(t, allTargets, func(t *testing.T, to target) {
			model := llmtest.Script(llmtest.Say("Done."))
			server := to.server(model)
			opts := to.serve(t, server)
			opts.Model = "b"
			converse(t, opts, first.Messages...).say(t, first.results()...)
			if got := transcript(lastRequest(model).Messages); len(got) != 4 || !strings.HasSuffix(got[1], `漢字. read{"path":"a.go"} read{"path":"b.go"}`) {
				t.Errorf("the model got %q", got)
			}
			if len(server.Bodies()) != 1 || to.provider != Ollama && bytes.Contains(server.Bodies()[0], []byte("Thought")) {
				t.Errorf("want one request, without another model's reasoning; got %s", server.Bodies())
			}
		})
	})
}

func TestCompactedHistory(t *testing.T) {
	forEach(t, allTargets, func(t *testing.T, to target) {
		model := thinker()
		server := to.server(model)
		c := converse(t, to.serve(t, server))
		c.say(t, llm.UserText("Read both."))
		c.say(t, c.results()...)
		c.Messages[2] = llm.ResultOf(c.Messages[1].Calls()[0], "compacted: read")
		c.say(t, c.results()...)
		c.say(t, c.results()...)

		got := strings.Join(transcript(lastRequest(model).Messages), "\n")
		for thought, want := range map[string]bool{"Thought 0": true, "compacted:": true, "Thought 1": to.name != "anthropic", "Thought 2": true} {
			if strings.Contains(got, thought) != want {
				t.Errorf("%q present should be %v in\n%s", thought, want, got)
			}
		}
		if len(server.Bodies()) != 4 {
			t.Errorf("%d requests for 4 rounds", len(server.Bodies()))
		}
	})
}

func TestUntidyHistory(t *testing.T) {
	odd := llm.Call{ID: "functions.read:0/" + strings.Repeat("x", 70), Name: "read", Args: `{"path": "cut`}
	history := []llm.Message{
		llm.Reminder("one"), llm.UserText("two"),
		{Role: llm.Assistant}, llm.UserText("three"),
		llm.AssistantText(" \n"), llm.UserText("four\x00\xff"),
		{Role: llm.Assistant, Model: "a", Parts: []llm.Part{{Reasoning: &llm.Reasoning{Format: "unknown", Opaque: "{"}}}}, llm.UserText("five"),
		{Role: llm.Assistant, Parts: []llm.Part{{Call: &odd}}}, llm.ResultOf(odd, ""), llm.UserText("six"),
	}
	forEach(t, allTargets, func(t *testing.T, to target) {
		model := llmtest.Script(llmtest.Say("Done."))
		converse(t, to.serve(t, to.server(model))).say(t, history...)
		got := strings.Join(transcript(lastRequest(model).Messages), "\n")
		for word := range strings.FieldsSeq("one two three four five read{} tool: six") {
			var found bool
			if _, got, found = strings.Cut(got, word); !found {
				t.Fatalf("%q is lost or out of order in %q", word, transcript(lastRequest(model).Messages))
			}
		}
	})
}

func TestImages(t *testing.T) {
	picture := func(n byte) llm.Part {
		return llm.Part{Image: &llm.Image{MediaType: "image/png", Data: append([]byte("\x89PNG\r\n\x1a\n"), n)}}
	}
	forEach(t, allTargets, func(t *testing.T, to target) {
		model := thinker()
		c := converse(t, to.serve(t, to.server(model)))
		c.say(t, llm.Message{Role: llm.User, Parts: []llm.Part{{Text: "Compare."}, picture(0)}})
		results := c.results()
		results[0].Parts, results[1].Parts = append(results[0].Parts, picture(1)), []llm.Part{picture(2)}
		c.say(t, results...)
		var got []llm.Image
		for _, message := range lastRequest(model).Messages {
			got = append(got, message.Images()...)
		}
		if diff := cmp.Diff([]llm.Image{*picture(0).Image, *picture(1).Image, *picture(2).Image}, got); diff != "" {
			t.Error(diff)
		}
	})
}

// However a conversation goes and is edited, a client that has seen it all sends
// what a new one would, and the server takes that at once, even unrepaired.
func TestAnyConversation(t *testing.T) {
	forEach(t, hostedTargets[:3], func(t *testing.T, to target) {
		steps := []llmtest.Step{{}, {Thinking: "Hm."}, llmtest.Say("Yes."), llmtest.Call("ls", "{}"), llmtest.Step{Thinking: "So.", Text: " "}.And("ls", "{").And("?", "")}
		server := to.server(llmtest.Respond(func(_ int, req llm.Request) llmtest.Step {
			return steps[len(req.Messages[len(req.Messages)-1].Content())%len(steps)]
		}))
		opts := to.serve(t, server)
		old := conversation{model: open(t, opts)}
		testenv.Property(t, func(rt *rapid.T) {
			old.Messages = nil
			text := rapid.StringN(0, 5, -1)
			sent := len(server.Bodies())
			rounds := rapid.IntRange(1, 4).Draw(rt, "rounds")
			for range rounds {
				old.Messages = append(append(old.Messages, old.results()...), llm.UserText(text.Draw(rt, "request")))
				if i := rapid.IntRange(0, 20).Draw(rt, "edit"); i < len(old.Messages) && old.Messages[i].Role != llm.Assistant {
					old.Messages[i].Parts = []llm.Part{{Text: fmt.Sprint("compacted: ", i)}}
				}
				if _, err := old.try(t.Context()); err != nil {
					rt.Fatal(err)
				}
			}
			fresh := conversation{model: open(t, opts)}
			_, err := fresh.try(t.Context(), old.Messages[:len(old.Messages)-1]...)
			if bodies := server.Bodies()[sent:]; err != nil || len(bodies) != rounds+1 || !bytes.Equal(bodies[rounds-1], bodies[rounds]) {
				rt.Fatalf("%v after %s", err, bodies)
			}
		})
	})
}
