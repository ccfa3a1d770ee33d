package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"miniagentic"
	"miniagentic/agent"
	"miniagentic/internal/termtext"
	"miniagentic/llm"
)

// DescribeCall sums up a call in one line, such as "grep TODO src".
func DescribeCall(name string, args []byte) string {
	var known struct{ Command, Pattern, Path, Name, Content string }
	_ = json.Unmarshal(args, &known) // other shapes are shown as they are
	subject := strings.TrimSpace(known.Command + " " + known.Pattern + " " + known.Path + " " + known.Name)
	return Brief(name+" "+cmp.Or(subject, known.Content, strings.TrimPrefix(string(args), "{}")), 100)
}

// DescribeFailure sums up a failed call in one line.
func DescribeFailure(result agent.ToolResult) string {
	var failure struct{ Error string }
	_ = json.Unmarshal([]byte(result.Text), &failure) // a failed command's result is plain text
	firstLine, _, _ := strings.Cut(cmp.Or(failure.Error, result.Text), "\n")
	return Brief(firstLine, 200)
}

// DescribeCompaction says how the history was lightened.
func DescribeCompaction(event agent.Compaction) string {
	how := "Shortened old tool results"
	if event.Summarised {
		how = "Summarised the earlier conversation"
	}
	return fmt.Sprintf("%s: %d bytes, from %d.", how, event.After, event.Before)
}

// DescribeRetry says why, and when, a reply starts again.
func DescribeRetry(event agent.Retry) string {
	if event.Wait > 0 {
		return fmt.Sprintf("Trying again in %s: %s", event.Wait.Round(100*time.Millisecond), event.Reason)
	}
	return "Trying again: " + event.Reason
}

// DescribeStop explains a request that a guard ended, and is empty for any other.
func DescribeStop(stop agent.Stop) string {
	switch stop {
	case agent.StopRounds:
		return "Stopped at the round limit. Ask it to go on, or raise MAX_TOOL_ROUNDS."
	case agent.StopRepeats:
		return "Stopped: the model kept repeating a call. Rephrase the request, or try a larger model."
	}
	return ""
}

// DescribeModel sums up a model in one line.
func DescribeModel(provider string, info llm.Info) string {
	facts := []string{provider, "local"}
	if info.Hosted {
		facts[1] = "hosted"
	}
	if info.Window > 0 {
		facts = append(facts, fmt.Sprintf("%d-token window", info.Window))
	}
	if !info.Tools {
		facts = append(facts, "tools as text")
	}
	return fmt.Sprintf("%s (%s)", info.Name, strings.Join(facts, ", "))
}

// Question is an approval, worded for a person. Subject shows every character.
type Question struct{ Subject, Choices, Prompt string }

// Word words an approval.
func Word(approval miniagentic.Approval) Question {
	subject := termtext.Visible(strings.TrimSpace(approval.Subject + " " + approval.Detail))
	switch {
	case approval.Kind == miniagentic.SendSecret:
		return Question{subject, "This file is secret, and the model is hosted. a = always here", "Send? [y/N]"}
	case approval.Kind == miniagentic.StartServers:
		subject = termtext.Visible(approval.Subject + ":\n" + strings.TrimSpace(approval.Detail))
		return Question{subject, "These servers run outside the sandbox. a = always, until the file changes", "Start? [y/N]"}
	case approval.Kind != miniagentic.RunCommand:
		return Question{subject, "Not sandboxed. a = always here", "Run? [y/N]"}
	case approval.Network:
		return Question{subject, "sandbox: " + approval.Sandbox + ", WITH THE NETWORK", "Run? [y/N]"}
	}
	return Question{subject, "sandbox: " + approval.Sandbox + "; w = with the network, a = always here", "Run? [y/N]"}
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
