package llm_test

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

func TestRetry(t *testing.T) {
	const s = time.Second
	busy, ok := llmtest.Fail(llm.Transient, "busy"), llmtest.Say("ok")
	after := func(wait time.Duration) llmtest.Step {
		return llmtest.Step{Err: &llm.Error{Kind: llm.Transient, Message: "busy", RetryAfter: wait}}
	}
	for name, c := range map[string]struct {
		policy llm.RetryPolicy
		steps  []llmtest.Step
		waits  []time.Duration // each may be a quarter shorter
		err    string
	}{
		"passes":        {llm.DefaultRetry, []llmtest.Step{busy, llmtest.Fail(llm.Unreachable, "busy"), ok}, []time.Duration{s, 2 * s}, ""},
		"gives up":      {llm.DefaultRetry, []llmtest.Step{busy, busy, busy, busy}, []time.Duration{s, 2 * s, 4 * s}, "busy"},
		"longest pause": {llm.RetryPolicy{MaxRetries: 2, InitialDelay: s, MaxDelay: 3 * s, Base: 10}, []llmtest.Step{busy, busy, ok}, []time.Duration{s, 3 * s}, ""},
		"Retry-After":   {llm.DefaultRetry, []llmtest.Step{after(90 * s), ok}, []time.Duration{90 * s}, ""},
		"in an hour":    {llm.DefaultRetry, []llmtest.Step{after(time.Hour)}, nil, "try again in 1h"},
		"turned off":    {llm.RetryPolicy{}, []llmtest.Step{busy}, nil, "busy"},
		"final":         {llm.DefaultRetry, []llmtest.Step{llmtest.Fail(llm.Rejected, "wrong key")}, nil, "wrong key"},
		"overflow":      {llm.DefaultRetry, []llmtest.Step{llmtest.Fail(llm.Overflow, "too long")}, nil, "too long"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				model, req := llmtest.Script(c.steps...), llm.Request{Messages: []llm.Message{llm.UserText("hi")}}
				var waits []time.Duration
				end := time.Now()
				_, err := llm.WithRetry(model, c.policy).Chat(t.Context(), req, func(d llm.Delta) {
					if d.Kind == llm.DeltaRetry && d.Text == "busy" {
						waits, end = append(waits, d.Wait), end.Add(d.Wait)
					}
				})
				if (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) {
					t.Errorf("error = %v, want %q", err, c.err)
				}
				if len(waits) != len(c.waits) || !end.Equal(time.Now()) {
					t.Fatalf("announced %v and waited %v longer, want %v", waits, time.Since(end), c.waits)
				}
				for i, want := range c.waits {
					if waits[i] > want || waits[i] < want*3/4 || !reflect.DeepEqual(model.Requests()[i+1], req) {
						t.Errorf("retry %d sent %+v after %v, want the same request after %v", i, model.Requests()[i+1], waits[i], want)
					}
				}
			})
		})
	}
}

func TestRetryCountsEveryAttempt(t *testing.T) {
	cut := llmtest.Step{Err: &llm.Error{Kind: llm.Transient, Usage: llm.Usage{Input: 10}}}
	model := llm.WithRetry(llmtest.Script(cut, llmtest.Step{Usage: llm.Usage{Input: 10, Output: 1}}, cut, cut), llm.RetryPolicy{MaxRetries: 1})
	if reply, err := model.Chat(t.Context(), llm.Request{}, func(llm.Delta) {}); reply.Usage != (llm.Usage{Input: 20, Output: 1}) {
		t.Errorf("usage = %+v, %v", reply.Usage, err)
	}
	_, err := model.Chat(t.Context(), llm.Request{}, func(llm.Delta) {})
	if failure, ok := errors.AsType[*llm.Error](err); !ok || failure.Usage.Input != 20 {
		t.Errorf("error = %#v, want the cost of both attempts", err)
	}
}

func TestCancelEndsThePause(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	model := llm.WithRetry(llmtest.Script(llmtest.Fail(llm.Transient, "busy")), llm.RetryPolicy{MaxRetries: 1, InitialDelay: time.Hour, MaxDelay: time.Hour})
	if _, err := model.Chat(ctx, llm.Request{}, func(llm.Delta) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v", err)
	}
}
