package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"miniagentic/agent"
	"miniagentic/llm"
)

// DescribeCall sums up a call in one line, such as "grep TODO src".
func DescribeCall(name string, args []byte) string {
	var known struct{ Command, Pattern, Path, Name, Content string }
	_ = json.Unmarshal(args, &known) // other shapes are shown as they are
	subject := strings.TrimSpace(known.Command + " " + known.Pattern + " " + known.Path + " " + known.Name)
	return Brief(name+" "+cmp.Or(subject, known.Content, strings.TrimPrefix(string(args), "{}")), 100)
}

// ResultText returns a call's result, without the JSON in which a failure reaches the model.
func ResultText(result agent.ToolResult) string {
	var failure struct{ Error string }
	if result.Failed {
		_ = json.Unmarshal([]byte(result.Text), &failure) // a failed command's result is plain text
	}
	return cmp.Or(failure.Error, result.Text)
}

// DescribeFailure sums up a failed call in one line.
func DescribeFailure(result agent.ToolResult) string {
	firstLine, _, _ := strings.Cut(ResultText(result), "\n")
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

// DescribeSafety says what stands between a command and the machine.
func (c *Console) DescribeSafety(sandbox string) string {
	mode := "asks before commands"
	if c.Config.ReadOnly {
		mode = "read-only"
	} else if c.Config.Yes && (sandbox != "none" || c.Config.Sandbox.Backend == "none") {
		mode = "runs commands unasked"
	}
	return "sandbox: " + sandbox + " · " + mode
}

// Brief returns text as one line of at most limit characters.
func Brief(text string, limit int) string {
	line := []rune(strings.Join(strings.Fields(fmt.Sprintf("%.*s", 8*limit, text)), " "))
	if len(line) > limit {
		return string(line[:limit-1]) + "…"
	}
	return string(line)
}

// Count returns n with its noun, such as "1 file" or "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
