package console

import (
	"iter"
	"slices"
	"strings"
	"sync"

	"miniagentic/agent"
	"miniagentic/internal/session"
)

func (c *Console) keys() []string { return slices.Concat(c.Config.Secrets, c.Agent.Secrets()) }

// Mask returns text without the configured keys.
func (c *Console) Mask(text string) string { return session.Redact(text, c.keys()) }

// masked keeps keys out of events, also a key that is spread over several fragments.
func masked(events iter.Seq2[agent.Event, error], list func() []string) iter.Seq2[agent.Event, error] {
	known := sync.OnceValue(list) // not before the first event: the request may start servers that have keys
	return func(yield func(agent.Event, error) bool) {
		var stream agent.Event
		held := "" // the end of the stream, while it could be the start of a key
		for event, err := range events {
			keys := known()
			if held != "" && streamOf(event) != stream {
				if !yield(rewrite(stream, func(string) string { return held }), nil) {
					return
				}
				held = ""
			}
			stream = streamOf(event)
			event = rewrite(event, func(text string) string {
				if text = session.Redact(held+text, keys); stream != nil {
					text, held = cutKeyStart(text, keys)
				}
				return text
			})
			if isEmpty := event == stream; !isEmpty && !yield(event, err) {
				return
			}
		}
	}
}

// streamOf returns a fragment without its text, and nil for any other event.
func streamOf(event agent.Event) agent.Event {
	switch event.(type) {
	case agent.Text, agent.Thinking, agent.ToolOutput:
		return rewrite(event, func(string) string { return "" })
	}
	return nil
}

// rewrite returns an event with each text that people see changed.
func rewrite(event agent.Event, change func(string) string) agent.Event {
	switch e := event.(type) {
	case agent.Text:
		return agent.Text{Text: change(e.Text)}
	case agent.Thinking:
		return agent.Thinking{Text: change(e.Text)}
	case agent.ToolOutput:
		return agent.ToolOutput{ID: e.ID, Text: change(e.Text)}
	case agent.ToolCall:
		e.Args = []byte(change(string(e.Args)))
		return e
	case agent.ToolResult:
		e.Text, e.Diff = change(e.Text), change(e.Diff)
		return e
	case agent.Retry:
		e.Reason = change(e.Reason)
		return e
	case agent.Result:
		e.Text = change(e.Text)
		return e
	}
	return event
}

// cutKeyStart splits off the longest end of text with which a key starts.
func cutKeyStart(text string, keys []string) (safe, rest string) {
	cut := len(text)
	for _, key := range keys {
		for at := max(0, len(text)-len(key)); at < cut; at++ {
			if strings.HasPrefix(key, text[at:]) {
				cut = at
			}
		}
	}
	return text[:cut], text[cut:]
}
