//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"testing"

	"miniagentic"
	"miniagentic/internal/console"
	"miniagentic/internal/tui"
	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

// brokenModel panics when a session first asks about it.
type brokenModel struct{ llm.Model }

func (brokenModel) Describe(context.Context) (llm.Info, error) { panic("on purpose") }

// TestTerminalIsRestoredAfterAPanic runs itself again, as a session with a broken model.
func TestTerminalIsRestoredAfterAPanic(t *testing.T) {
	if os.Getenv("PANIC_IN_SESSION") != "" {
		a, err := miniagentic.New(miniagentic.Options{Client: brokenModel{}})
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
	s := newSeat(t, llmtest.Script())
	s.env = []string{"PANIC_IN_SESSION=1"}
	s.launch("sh", "-c", `a=$(stty -g); "$0" -test.run=AfterAPanic; [ "$a" = "$(stty -g)" ] && echo mode restored; cat`, self)
	s.Await("mode restored")
	s.wantCount("crashed: on purpose", 1)
}
