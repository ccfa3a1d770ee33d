package agent

import (
	"fmt"
	"slices"
	"strings"

	"miniagentic/tool"
)

const maxListedFiles = 8

// state is what a small model tends to lose track of during a request.
type state struct {
	changed      []string
	lastExit     *tool.Exit
	checkPending bool

	told string
}

func (s *state) observe(result tool.Result) {
	for _, path := range result.Changed {
		s.checkPending = true
		if !slices.Contains(s.changed, path) {
			s.changed = append(s.changed, path)
		}
	}
	if result.Exit != nil {
		s.lastExit = result.Exit
		s.checkPending = s.checkPending && result.Failed
	}
}

// news returns the STATE block if it differs from the last one sent.
func (s *state) news(canCheck bool) string {
	var facts []string
	if len(s.changed) > 0 {
		facts = append(facts, "changed: "+s.files())
	}
	if s.lastExit != nil {
		facts = append(facts, fmt.Sprintf("last exit code: %d", s.lastExit.Code))
	}
	if s.checkPending && canCheck {
		facts = append(facts, "check pending")
	}
	block := "STATE " + strings.Join(facts, "; ")
	if len(facts) == 0 || block == s.told {
		return ""
	}
	s.told = block
	return block
}

// account stands in for a summary that the model failed to give.
func (s *state) account() string {
	if len(s.changed) == 0 {
		return "I stopped before finishing, and edited no files."
	}
	return "I stopped before finishing, after changing " + s.files() + "."
}

func (s *state) files() string {
	if extra := len(s.changed) - maxListedFiles; extra > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(s.changed[extra:], ", "), extra)
	}
	return strings.Join(s.changed, ", ")
}
