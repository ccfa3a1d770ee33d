package agent_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"reflect"
	"strings"
	"sync"
	"testing"

	"miniagentic/agent"
	"miniagentic/llm"
	"miniagentic/llm/llmtest"
	"miniagentic/tool"
)

func TestResultsFollowCallsInOrder(t *testing.T) {
	step := read("a").And("write", `{"Path":"a","Content":"new"}`).And("read", `{"Path":"a"}`).And("run", `{"Command":"test"}`)
	step.Usage = llm.Usage{Input: 10, Output: 2}
	r := scripted(t, step, llmtest.Step{Text: "done", Usage: llm.Usage{Input: 20, Output: 1}})

	result := r.ask("go")

	want := agent.Result{Text: "done", Stop: agent.StopAnswer, Rounds: 2, Usage: llm.Usage{Input: 30, Output: 3}}
	if !reflect.DeepEqual(result, want) {
		t.Errorf("got %+v", result)
	}
	var outputs []string
	for _, event := range eventsOf[agent.ToolResult](r) {
		outputs = append(outputs, event.Text)
	}
	equal(t, "results", strings.Join(outputs, ","), "alpha,written,new,exit_code=0")
}

func TestReadsRunSideBySide(t *testing.T) {
	r := scripted(t, llmtest.Call("meet", `{"N":1}`).And("meet", `{"N":2}`), done)
	var both sync.WaitGroup
	both.Add(2)
	r.Tools = tool.Set{tool.New("meet", "", tool.Reads, func(_ context.Context, in struct{ N int }) (tool.Result, error) {
		both.Done()
		both.Wait() // deadlocks unless the other call is running
		return tool.Result{Text: fmt.Sprint(in.N)}, nil
	})}
	r.ask("go")
	equal(t, "last result", r.newest(1), "2")
}

func TestFailuresReachTheModel(t *testing.T) {
	for name, test := range map[string]struct {
		run  func() error
		want string
	}{
		"error": {func() error { return errors.New("a < b") }, `{"error":"a < b"}`},
		"path":  {func() error { return &fs.PathError{Op: "open", Path: "x", Err: io.EOF} }, `{"error":"EOF","path":"x"}`},
		"panic": {func() error { panic("boom") }, `{"error":"odd crashed: boom"}`},
	} {
		t.Run(name, func(t *testing.T) {
			r := scripted(t, llmtest.Call("odd", `{}`), done)
			r.Tools = tool.Set{tool.New("odd", "", tool.Reads, func(context.Context, struct{}) (tool.Result, error) {
				return tool.Result{}, test.run()
			})}
			equal(t, "answer", r.ask("go").Text, "done")
			equal(t, "result", r.newest(1), test.want)
		})
	}
}

func TestEmptyReplyIsAskedForAgainOnce(t *testing.T) {
	r := scripted(t, llmtest.Say(" \n"), done)
	equal(t, "answer", r.ask("go").Text, "done")
	contains(t, r.newest(1), "empty")

	r = scripted(t, llmtest.Say(""), llmtest.Say(""), done)
	result, err := r.try(t.Context(), "go", nil)
	equal(t, "stop", result.Stop, agent.StopError)
	contains(t, err.Error(), "empty reply twice")
}

func TestRoundLimitAsksForASummary(t *testing.T) {
	last := write("a", "late")
	last.Text = "summary"
	r := scripted(t, read("a"), read("b"), last)
	r.Limits.Rounds = 2

	result := r.ask("go")

	equal(t, "stop", result.Stop, agent.StopRounds)
	equal(t, "text", result.Text, "summary")
	equal(t, "tools still sent", len(r.model.Requests()[2].Tools), 3)
	equal(t, "the dropped call's file", r.files["a"], "alpha")
}

func TestSilentSummaryIsStoodInFor(t *testing.T) {
	r := scripted(t, write("a", "1"), read("a"))
	r.Limits.Rounds = 1
	equal(t, "text", r.ask("go").Text, "I stopped before finishing.")
}

func TestMalformedCallsAreRetriedWithAHint(t *testing.T) {
	broken := llmtest.Step{Err: &llm.Error{Kind: llm.Malformed, Message: "bad JSON", Hint: "close the brace"}}
	invalid := llmtest.Step{Calls: []llm.Call{{Name: "write", Args: "{}", Invalid: "give a path"}}}

	r := scripted(t, broken, invalid, broken, read("a"), broken, broken, broken, done)
	equal(t, "answer", r.ask("go").Text, "done")
	equal(t, "hint", r.newest(1), "close the brace")
	equal(t, "correction", r.newest(2), `{"error":"give a path"}`)
	equal(t, "calls announced", len(eventsOf[agent.ToolCall](r)), 1)
	equal(t, "calls run", fmt.Sprint(r.ran), "[read a]")

	r = scripted(t, broken, invalid, broken, invalid, done)
	_, err := r.try(t.Context(), "go", nil)
	contains(t, fmt.Sprint(err), "no usable reply in 4 tries (give a path)")
}

func TestServerCrashIsRetriedTwiceWithStubs(t *testing.T) {
	crash := llmtest.Fail(llm.Crashed, "500")
	r := scripted(t, read("a"), read("b"), crash, crash, done)
	r.files["a"], r.files["b"] = strings.Repeat("a", 500), strings.Repeat("b", 500)
	r.ask("go")
	retried := r.model.Requests()[3].Messages
	contains(t, retried[2].Text(), "compacted: ")
	equal(t, "newest result", retried[4].Text(), r.files["b"])
	equal(t, "retries", len(eventsOf[agent.Retry](r)), 2)

	r = scripted(t, crash, crash, crash, done)
	_, err := r.try(t.Context(), "go", nil)
	equal(t, "third crash is final", llm.IsKind(err, llm.Crashed), true)
}

func TestRequestsOnlyAppend(t *testing.T) {
	r := scripted(t, llmtest.Say(""), write("a", "1"), llmtest.Fail(llm.Malformed, "bad"), run("t"), run("t"), done, read("a"), done)
	r.ask("one \xff")
	r.ask("two")
	requests := r.model.Requests()
	equal(t, "prompt", requests[0].Messages[0].Text(), "one \uFFFD")
	for n := 1; n < len(requests); n++ {
		before, after := requests[n-1], requests[n]
		after.Messages = after.Messages[:len(before.Messages)]
		if !reflect.DeepEqual(before, after) {
			t.Fatalf("request %d rewrote the one before:\n%s\n%s", n, render(before.Messages), render(after.Messages))
		}
	}
}

func TestCancelWhileTheModelWrites(t *testing.T) {
	hang := llmtest.Step{Text: "unfinished", Hang: true}
	for name, test := range map[string]struct {
		steps []llmtest.Step
		cause error
		kept  int
	}{
		"before any call":   {[]llmtest.Step{hang}, nil, 0},
		"steered":           {[]llmtest.Step{hang}, agent.ErrSteered, 1},
		"after a call":      {[]llmtest.Step{read("a"), hang}, nil, 3},
		"after only a 'no'": {[]llmtest.Step{run("declined"), hang}, nil, 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := scripted(t, test.steps...)
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			result, err := r.try(ctx, "go", func(event agent.Event) {
				if _, ok := event.(agent.Text); ok {
					cancel(test.cause)
				}
			})
			equal(t, "stop", result.Stop, agent.StopCancelled)
			equal(t, "error", err, context.Canceled)
			equal(t, "messages kept", len(r.log.messages), test.kept)
		})
	}
}

func TestLeavingTheSequenceCancelsARunningCall(t *testing.T) {
	r := scripted(t, read("a").And("wait", `{}`).And("write", `{"Path":"a","Content":"late"}`))
	r.Tools = append(r.Tools, tool.New("wait", "", tool.Executes, func(ctx context.Context, _ struct{}) (tool.Result, error) {
		fmt.Fprint(tool.ScopeOf(ctx).Output, "started")
		<-ctx.Done()
		return tool.Result{}, ctx.Err()
	}))
	for event, err := range r.Run(t.Context(), llm.UserText("go")) {
		equal(t, "error", err, nil)
		if output, ok := event.(agent.ToolOutput); ok && output.Text == "started" {
			break
		}
	}
	equal(t, "pairing", llm.CheckPairing(r.log.messages), nil)
	equal(t, "finished call", r.log.messages[2].Text(), "alpha")
	contains(t, r.log.messages[3].Text(), "cancelled")
	contains(t, r.log.messages[4].Text(), "cancelled")
	equal(t, "file", r.files["a"], "alpha")
}

func TestCallsLeftByAKillGetResults(t *testing.T) {
	r := scripted(t, done)
	first, second := llm.Call{ID: "1", Name: "read"}, llm.Call{ID: "2", Name: "run"}
	r.log.messages = []llm.Message{
		llm.UserText("earlier"),
		{Role: llm.Assistant, Parts: []llm.Part{{Call: &first}, {Call: &second}}},
		llm.ResultOf(first, "alpha"),
	}
	r.ask("go on")
	contains(t, r.log.messages[3].Text(), "interrupted")
}

func TestResultIsLoggedBeforeItsEvent(t *testing.T) {
	r := scripted(t, read("a"), done)
	r.log.err = errors.New("disk full")
	_, err := r.try(t.Context(), "go", func(event agent.Event) {
		if _, ok := event.(agent.ToolResult); ok {
			equal(t, "newest message", r.log.messages[len(r.log.messages)-1].Text(), "alpha")
		}
	})
	equal(t, "error", err, nil)
	equal(t, "notices", fmt.Sprint(eventsOf[agent.Notice](r)), "[{disk full}]")
}
