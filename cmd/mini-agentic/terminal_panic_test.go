//go:build unix

package main

import (
	"fmt"
	"os"
	"testing"

	"miniagentic/internal/config"
	"miniagentic/internal/console"
	"miniagentic/internal/home"
	"miniagentic/internal/tui"
	"miniagentic/llm/llmtest"
)

// TestTerminalIsRestoredAfterAPanic runs itself again, as a session whose status line panics.
func TestTerminalIsRestoredAfterAPanic(t *testing.T) {
	if os.Getenv("PANIC_IN_SESSION") != "" {
		sources := config.Sources{Dirs: home.In(t.TempDir()), Getenv: os.Getenv}
		cfg, err := config.Load(sources)
		if err != nil {
			t.Fatal(err)
		}
		session := tui.New(tui.Options{Credits: func() string { panic("on purpose") }})
		c, err := console.Open(cfg, sources, session, true)
		if err != nil {
			t.Fatal(err)
		}
		defer c.Agent.Close()
		fmt.Println(session.Run(t.Context(), c))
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
