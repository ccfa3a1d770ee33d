//go:build unix

package miniagentic_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"miniagentic"
	"miniagentic/agent"
	"miniagentic/llm"
	"miniagentic/llm/llmtest"
	"miniagentic/tool"
)

func readOf(path string) llmtest.Step { return llmtest.Call("read", fmt.Sprintf(`{"path":%q}`, path)) }

func runOf(command string) llmtest.Step {
	return llmtest.Call("run", fmt.Sprintf(`{"command":%q}`, command))
}

func TestLoopsAreStoppedAndWorkIsNot(t *testing.T) {
	appendX, nextPage, fail := runOf("echo x >> n.txt"), llmtest.Call("next_page", `{}`), runOf("false")
	for name, test := range map[string]struct {
		steps []llmtest.Step
		stop  agent.Stop
		n     string
	}{
		"one repeat is pointed out": {[]llmtest.Step{readOf("a"), readOf("a")}, agent.StopAnswer, ""},
		"a second ends the request": {[]llmtest.Step{readOf("a"), readOf("a"), readOf("b"), readOf("b")}, agent.StopRepeats, ""},
		"a failing command":         {[]llmtest.Step{fail, fail, fail}, agent.StopRepeats, ""},
		"a change forgives":         {[]llmtest.Step{readOf("a"), readOf("a"), appendX, readOf("a"), readOf("a")}, agent.StopAnswer, "x\n"},
		"appending again":           {[]llmtest.Step{appendX, appendX, appendX, appendX}, agent.StopAnswer, "x\nx\nx\nx\n"},
		"paging":                    {[]llmtest.Step{nextPage, nextPage, nextPage, nextPage}, agent.StopAnswer, ""},
	} {
		t.Run(name, func(t *testing.T) {
			page := 0
			pager := tool.New("next_page", "", tool.Executes, func(context.Context, struct{}) (tool.Result, error) {
				page++
				return tool.Result{Text: fmt.Sprint("page ", page)}, nil
			})
			dir := folder(t, "a", "alpha", "b", "beta")
			a := start(t, miniagentic.Options{Client: llmtest.Script(append(test.steps, done)...), Workspace: dir, Undo: true, Tools: []tool.Tool{pager}})
			if end := finish(t, a, "go"); end.Stop != test.stop {
				t.Errorf("stopped with %q", end.Stop)
			}
			wantFile(t, dir, "n.txt", test.n)
		})
	}
}

func TestANoLastsForTheRequest(t *testing.T) {
	asked := 0
	a := start(t, miniagentic.Options{Client: llmtest.Script(runOf("ls"), runOf("ls"), done, runOf("ls"), done),
		Approve: func(context.Context, miniagentic.Approval) (miniagentic.Decision, error) {
			asked++
			return miniagentic.Deny, nil
		}})
	for want := 1; want <= 2; want++ {
		if finish(t, a, "go"); asked != want {
			t.Errorf("asked %d times in %d requests", asked, want)
		}
	}
}

func TestWhatCompactionRemovesCountsAsUnseen(t *testing.T) {
	long := strings.Repeat("a line of text\n", 130)
	dir := folder(t, "a", long, "b", long, "c", long, "d", long, "e", long)
	model := llmtest.Script(readOf("a"), readOf("b"), readOf("c"), readOf("d"), readOf("e"), llmtest.Call("write", `{"path":"a","content":"short"}`), readOf("a"), done)
	finish(t, start(t, miniagentic.Options{Client: model, Workspace: dir, Limits: agent.Limits{History: 11_000}}), "go")
	expect(t, lastSent(model), "compacted: ", true)
	expect(t, lastSent(model), "exact call", false)
	wantFile(t, dir, "a", long)
}

func TestTheUserLearnsThatNoEditWentThrough(t *testing.T) {
	refused := llmtest.Call("write", `{"path":"a","content":"unread"}`)
	for _, undo := range []bool{false, true} {
		for told, steps := range map[bool][]llmtest.Step{true: {refused, done}, false: {refused, runOf("echo b > a"), done}} {
			end := finish(t, start(t, miniagentic.Options{Client: llmtest.Script(steps...), Workspace: folder(t, "a", "alpha"), Undo: undo}), "go")
			expect(t, end.notices, "edits went through", told)
		}
	}
}

// slowToDescribe is a model whose server never says what it can do.
type slowToDescribe struct {
	llm.Model
	asked chan struct{}
}

func (m slowToDescribe) Describe(ctx context.Context) (llm.Info, error) {
	m.asked <- struct{}{}
	<-ctx.Done()
	return llm.Info{}, ctx.Err()
}

func TestARequestCanBeCancelledWhileTheModelWarmsUp(t *testing.T) {
	model := slowToDescribe{llmtest.Script(), make(chan struct{}, 2)}
	a := start(t, miniagentic.Options{Client: model})
	a.Warm()
	<-model.asked
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := a.Ask(ctx, "go") // with a lock held by the warm-up, this would never return
	expect(t, fmt.Sprint(err), "canceled", true)
}
