// Package permit decides what may run without a question.
package permit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Rules lists what needs no approval. A rule is a command's words, such as
// "git status", with a last " *" to allow any further arguments; or a tool's
// name, with a last "*" to allow every name that starts so.
type Rules []string

// Check reports the first rule that can match nothing.
func (r Rules) Check() error {
	for _, text := range r {
		if _, isPrefix := toolPrefix(text); isPrefix {
			continue
		}
		if _, err := parseRule(text); err != nil {
			return fmt.Errorf("the rule %q %w", text, err)
		}
	}
	return nil
}

// AllowsCommand reports whether every command of a shell line matches a rule.
// A line whose commands cannot be told from its text matches none.
func (r Rules) AllowsCommand(line string) bool {
	if len(r) == 0 {
		return false
	}
	var rules []rule
	for _, text := range r {
		if rule, err := parseRule(text); err == nil {
			rules = append(rules, rule)
		}
	}
	commands := commandsOf(line)
	for _, command := range commands {
		if !slices.ContainsFunc(rules, func(r rule) bool { return r.matches(command) }) {
			return false
		}
	}
	return len(commands) > 0
}

// AllowsTool reports whether a rule names the tool.
func (r Rules) AllowsTool(name string) bool {
	return slices.ContainsFunc(r, func(text string) bool {
		prefix, isPrefix := toolPrefix(text)
		return text == name || isPrefix && strings.HasPrefix(name, prefix)
	})
}

// toolPrefix reads a rule such as "github_*". It must hold a server's name and
// its underscore, so that "go*" is reported as the slip that it is.
func toolPrefix(text string) (string, bool) {
	prefix, found := strings.CutSuffix(text, "*")
	return prefix, found && strings.Contains(prefix, "_") && !strings.ContainsAny(prefix, " \t*/")
}

type rule struct {
	words []word
	open  bool // further arguments are allowed
}

func parseRule(text string) (rule, error) {
	text, open := strings.CutSuffix(strings.TrimSpace(text), " *")
	commands := commandsOf(text)
	if len(commands) != 1 {
		return rule{}, errors.New(`must be the words of one command, as in "go test *"`)
	}
	if slices.ContainsFunc(commands[0], func(w word) bool { return !w.fixed }) {
		return rule{}, errors.New(`may have no pattern, ~ or \ but a last * after a space, as in "go test *"`)
	}
	return rule{commands[0], open}, nil
}

func (r rule) matches(command []word) bool {
	if r.open && len(command) > len(r.words) {
		command = command[:len(r.words)]
	}
	return slices.Equal(r.words, command)
}
