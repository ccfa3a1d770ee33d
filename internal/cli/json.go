package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"

	"miniagentic/agent"
)

// jsonView prints one event a line. "type" comes first, for people who skim.
type jsonView struct {
	w io.Writer
	// notify takes what is for people, which is not an event.
	notify func(string)
	// printed is the output of a slash command or shell line.
	printed boundedText
}

type fields map[string]any

func (v *jsonView) event(event agent.Event) {
	switch event := event.(type) {
	case agent.Text:
		v.print("text", fields{"text": event.Text})
	case agent.Thinking:
		v.print("thinking", fields{"text": event.Text})
	case agent.ToolCall:
		v.print("tool_call", fields{"id": event.ID, "name": event.Name, "args": event.Args})
	case agent.ToolResult:
		result := fields{"id": event.ID, "name": event.Name, "ok": !event.Failed, "output": event.Text}
		if event.Exit != nil {
			result["exit_code"], result["sandbox"] = event.Exit.Code, event.Exit.Sandbox
		}
		v.print("tool_result", result)
	case agent.Retry:
		v.print("retry", fields{"reason": event.Reason, "wait_seconds": event.Wait.Seconds()})
	case agent.Compaction:
		v.print("compaction", fields{"before": event.Before, "after": event.After, "summarised": event.Summarised})
	case agent.Notice:
		v.notify(event.Text)
	}
}

func (v *jsonView) output() io.Writer { return &v.printed }

func (v *jsonView) end(out outcome, sessionID string) {
	result := fields{"text": out.Text + v.printed.take(), "stop": out.Stop, "session": sessionID, "usage": out.Usage, "rounds": out.Rounds}
	if out.err != nil && out.Stop != agent.StopCancelled {
		result["stop"], result["error"] = agent.StopError, out.err.Error()
	}
	if len(out.Changed) > 0 {
		result["changed"] = out.Changed
	}
	if len(out.Lasting) > 0 {
		result["lasting"] = out.Lasting
	}
	if out.Check != "" {
		result["check"] = out.Check
	}
	if out.code != 0 {
		result["exit_code"] = out.code
	}
	v.print("result", result)
}

func (v *jsonView) print(kind string, event fields) {
	var encoded, line strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(event); err != nil {
		v.notify(err.Error())
		return
	}
	fmt.Fprintf(&line, `{"type":%q,`, kind)
	for _, r := range encoded.String()[1:] {
		if r != '\n' && unicode.IsControl(r) { // JSON lets through controls that a terminal obeys
			fmt.Fprintf(&line, `\u%04x`, r)
		} else {
			line.WriteRune(r)
		}
	}
	_, _ = io.WriteString(v.w, line.String()) // the writer remembers a failure
}

// boundedText keeps the start of what is written to it.
type boundedText struct{ text strings.Builder }

func (b *boundedText) Write(p []byte) (int, error) {
	b.text.Write(p[:min(len(p), maxInput-b.text.Len())])
	return len(p), nil
}

func (b *boundedText) take() string {
	defer b.text.Reset()
	if b.text.Len() == maxInput {
		b.text.WriteString("\n[the rest was cut]")
	}
	return b.text.String()
}
