//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"testing"

	"miniagentic"
	"miniagentic/internal/console"
	"miniagentic/internal/crash"
	"miniagentic/internal/tui"
	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

// brokenModel panics when a session first asks about it.
type brokenModel struct{ llm.Model }

func (brokenModel) Describe(context.Context) (llm.Info, error) { panic("on purpose") }

// brokenWorker panics on a goroutine that the session knows nothing of, as a worker of grep or undo would.
type brokenWorker struct{ llm.Model }

func (brokenWorker) Describe(context.Context) (llm.Info, error) { //nolint:unparam // it overrides the interface's method
	crash.Go(func() { panic("on purpose") })
	return llm.Info{}, nil
}

// TestTerminalIsRestoredAfterAPanic runs itself again, as a session with a broken model.
func TestTerminalIsRestoredAfterAPanic(t *testing.T) {
	models := map[string]llm.Model{"crashed: on purpose": brokenModel{}, "panic: on purpose": brokenWorker{}}
	if model, ok := models[os.Getenv("PANIC_IN_SESSION")]; ok {
		a, err := miniagentic.New(miniagentic.Options{Client: model})
		if err != nil {
			t.Fatal(err)
		}
		defer a.Close()
		fmt.Println(tui.New().Run(t.Context(), &console.Console{Agent: a}))
		return
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for report := range models {
		t.Run(report, func(t *testing.T) {
			s := newSeat(t, llmtest.Script())
			s.env = []string{"PANIC_IN_SESSION=" + report}
			s.launch("sh", "-c", `a=$(stty -g); "$0" -test.run=AfterAPanic; [ "$a" = "$(stty -g)" ] && echo mode restored; cat`, self)
			s.Await("mode restored")
			s.wantCount(report, 1)
		})
	}
}
