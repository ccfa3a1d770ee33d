package agent_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"miniagentic/agent"
	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

func isSummaryRequest(req llm.Request) bool {
	return len(req.Messages) == 1 && strings.Contains(req.Messages[0].Content(), "Summarise the log")
}

// reader scripts a model that reads a new file of fileSize bytes each round.
func reader(t *testing.T, rounds, fileSize int, intercept func(llm.Request) (llmtest.Step, bool)) *rig {
	var r *rig
	round := 0
	r = newRig(t, llmtest.Respond(func(_ int, req llm.Request) llmtest.Step {
		if step, ok := intercept(req); ok {
			return step
		}
		if round++; round > rounds {
			return done
		}
		path := fmt.Sprint("file", round)
		r.files[path] = path + "\n" + strings.Repeat("x", fileSize)
		return read(path)
	}))
	r.Limits.Rounds = rounds + 1
	return r
}

func summarising(req llm.Request) (llmtest.Step, bool) {
	return llmtest.Say("I read many files."), isSummaryRequest(req)
}

func TestOldResultsBecomeStubsFirst(t *testing.T) {
	r := reader(t, 6, 2000, summarising)
	r.Limits.History = 10_000
	r.ask("go")

	events := eventsOf[agent.Compaction](r)
	if len(events) != 1 || events[0].Summarised || events[0].After > 5000 {
		t.Fatalf("got %+v", events)
	}
	equal(t, "stub", r.log.messages[2].Text(), "compacted: file1 ... (call again for the rest)")
}

func TestSummariesFoldAndKeepTheRequest(t *testing.T) {
	r := reader(t, 150, 100, summarising)
	r.Limits.History = 5000
	r.ask("the exact request")

	var summaries []string
	for _, req := range r.model.Requests() {
		if isSummaryRequest(req) {
			summaries = append(summaries, req.Messages[0].Content())
		} else {
			equal(t, "first message", req.Messages[0].Text(), "the exact request")
		}
	}
	contains(t, summaries[0], `call: read {"Path":"file1"}`)
	contains(t, summaries[len(summaries)-1], "I read many files.")
	equal(t, "summaries in the history", strings.Count(render(r.log.messages), "I read many files."), 1)
}

func TestFailedSummaryLosesNothing(t *testing.T) {
	r := reader(t, 60, 100, func(req llm.Request) (llmtest.Step, bool) {
		return llmtest.Fail(llm.Transient, "busy"), isSummaryRequest(req)
	})
	r.Limits.History = 5000
	r.ask("go")
	equal(t, "messages", len(r.log.messages), 2+2*60)
	contains(t, eventsOf[agent.Notice](r)[0].Text, "could not summarise")
}

func TestOverflowCompactsAndLearnsTheWindow(t *testing.T) {
	overflows := 0
	r := reader(t, 100, 600, func(req llm.Request) (llmtest.Step, bool) {
		if len(render(req.Messages)) > 8000 {
			overflows++
			return llmtest.Fail(llm.Overflow, "too long"), true
		}
		return summarising(req)
	})
	equal(t, "answer", r.ask("go").Text, "done")
	equal(t, "overflows", overflows, 1)
}

func TestRequestTooLargeForTheWindowCostsNothing(t *testing.T) {
	for _, window := range []int{0, 8192} {
		r := newRig(t, llmtest.Respond(func(_ int, req llm.Request) llmtest.Step {
			if len(render(req.Messages)) > 100_000 {
				return llmtest.Fail(llm.Overflow, "too long")
			}
			return done
		}))
		r.Info.Window = window
		r.ask(strings.Repeat("earlier ", 100))
		before := render(r.log.messages)
		_, err := r.try(t.Context(), strings.Repeat("x", 200_000), nil)
		equal(t, "overflow", llm.IsKind(err, llm.Overflow), true)
		equal(t, "history", render(r.log.messages), before)
	}
}

func TestReplyCrowdedOutIsAskedForAgain(t *testing.T) {
	cut := llmtest.Step{Text: "half an ans", Cut: true, Usage: llm.Usage{Input: 3900, Output: 100}}
	r := scripted(t, read("a"), read("b"), cut, done)
	r.Info.Window = 4000
	r.files["a"] = strings.Repeat("a", 2000)
	equal(t, "answer", r.ask("go").Text, "done")
}

func TestResultsAreCappedByTheWindow(t *testing.T) {
	r := scripted(t, read("a"), done)
	r.Info.Window = 4096
	r.files["a"] = strings.Repeat("é", 100_000)
	r.ask("go")
	if result := r.newest(1); len(result) > 4096 || !strings.Contains(result, "bytes cut") {
		t.Errorf("got %d bytes", len(result))
	}
}

func TestCompactOnDemandKeepsInstructionsAndHidesSecrets(t *testing.T) {
	r := scripted(t, llmtest.Say("short"))
	skill, env := llm.Call{ID: "1", Name: "skill"}, llm.Call{ID: "2", Name: "read"}
	instructions, secret := llm.ResultOf(skill, "Always use tabs."), llm.ResultOf(env, "KEY=hunter2")
	instructions.Result.Pinned, secret.Result.Secrets = true, []string{".env"}
	r.log.messages = []llm.Message{
		llm.UserText(strings.Repeat("long ", 100)),
		{Role: llm.Assistant, Parts: []llm.Part{{Call: &skill}, {Call: &env}}}, instructions, secret,
	}
	for _, err := range r.Compact(t.Context()) {
		equal(t, "error", err, nil)
	}
	equal(t, "history", render(r.log.messages), "user: Summary of the earlier conversation:\nshort\n\n\nAlways use tabs. []\n")
	equal(t, "secret in the summary request", strings.Contains(r.newest(0), "hunter2"), false)
}

func TestFiveHundredRoundsInASmallWindow(t *testing.T) {
	const window, bytesPerToken, task = 8192, 3, "Read every file, one at a time, and tell me when you are done."
	tokens := func(req llm.Request) int { return (len(req.System) + len(render(req.Messages))) / bytesPerToken }
	r := reader(t, 500, 400, func(req llm.Request) (llmtest.Step, bool) {
		return llmtest.Say(strings.Repeat("I read a file. ", 60)), isSummaryRequest(req)
	})
	r.Info.Window, r.System = window, strings.Repeat("s", 4400)

	equal(t, "rounds", r.ask(task).Rounds, 501)

	requests, appending := r.model.Requests(), 0
	for n, req := range requests {
		if tokens(req) > window {
			t.Fatalf("request %d has %d tokens", n, tokens(req))
		}
		contains(t, render(req.Messages), task)
		if n > 0 {
			before := requests[n-1].Messages
			if len(req.Messages) > len(before) && reflect.DeepEqual(before, req.Messages[:len(before)]) {
				appending++
			}
		}
	}
	t.Logf("%d of %d requests only append", appending, len(requests))
	if appending*10 < len(requests)*9 {
		t.Error("too many requests rewrite the history")
	}
}
