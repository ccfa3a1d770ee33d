package console

import (
	"strings"

	"miniagentic"
	"miniagentic/internal/termtext"
)

// Question is an approval, worded for a person.
type Question struct {
	// Subject shows every character of what is to be approved.
	Subject string
	// Verb is what a yes does, and Warning what to know first.
	Verb, Warning string
	// Answers are those beside yes and no.
	Answers []Answer
}

// Answer is what to type, and how it qualifies the verb.
type Answer struct{ Key, Meaning string }

func (c *Console) question(approval miniagentic.Approval) Question {
	show := func(separator string) string {
		return termtext.Visible(c.Mask(strings.TrimSpace(approval.Subject + separator + strings.TrimSpace(approval.Detail))))
	}
	always, risk := Answer{"a", "always here"}, ""
	if len(approval.Unprotected) > 0 {
		risk = "; UNDO HAS NO COPY OF " + termtext.List(approval.Unprotected, 3)
	}
	sandbox := "sandbox: " + approval.Sandbox + risk
	switch {
	case approval.Kind == miniagentic.SendSecret:
		return Question{show(" "), "Send", "This file is secret, and the model is hosted", []Answer{always}}
	case approval.Kind == miniagentic.StartServers:
		return Question{show(":\n"), "Start", "These servers run outside the sandbox", []Answer{{"a", "always, until the file changes"}}}
	case approval.Kind != miniagentic.RunCommand:
		return Question{show(" "), "Run", "This tool is not sandboxed" + risk, []Answer{always}}
	case approval.Check:
		sandbox += "; the check, run again after each change in this request"
	case approval.Network:
		return Question{show(" "), "Run", sandbox + ", WITH THE NETWORK", nil}
	}
	return Question{show(" "), "Run", sandbox, []Answer{{"w", "with the network"}, always}}
}

// Prompt is the line that takes the answer at a terminal.
func (q Question) Prompt() string { return q.Verb + "? [y/N]" }

// Choices is the line above the prompt: the warning, and the other answers.
func (q Question) Choices() string {
	line, separator := q.Warning, "; "
	for _, answer := range q.Answers {
		line, separator = line+separator+answer.Key+" = "+answer.Meaning, ", "
	}
	return line
}

// Decide reads the answer to a Question. Whatever is not a yes is a no.
func Decide(answer string) miniagentic.Decision {
	switch strings.ToLower(strings.TrimSpace(answer)) {
	case "y", "yes", "o", "oui":
		return miniagentic.Once
	case "w":
		return miniagentic.OnceWithNetwork
	case "a", "always":
		return miniagentic.Always
	}
	return miniagentic.Deny
}
