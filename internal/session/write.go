package session

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"miniagentic/internal/home"
	"miniagentic/internal/termtext"
	"miniagentic/llm"
)

// WriteText prints everything that happened in a session, also what was later
// compacted or undone. The text is safe to send to a terminal.
func WriteText(w io.Writer, s *Session) error {
	s.mu.Lock()
	entries, usage := slices.Clip(s.entries), s.usage
	s.mu.Unlock()

	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "Session %s in %s\n", s.id, termtext.Clean(s.workspace))
	var past Session
	for _, e := range entries {
		e = s.redact.entry(e)
		for _, b := range news(e, past.messages) {
			fmt.Fprintf(out, "\n%s  %s\n", e.Time.Local().Format(time.DateTime), b.title)
			for line := range strings.Lines(b.body) {
				fmt.Fprint(out, "  ", line) // indented, so that no text passes for a title
			}
		}
		_ = past.apply(e) // it was accepted before
	}
	fmt.Fprintf(out, "\nTokens: %d in, %d out\n", usage.Input, usage.Output)
	return out.Flush()
}

// WriteMarkdown writes a conversation for people. All content is fenced, so a
// viewer runs no markup and fetches no image that a model or a file wrote.
func WriteMarkdown(w io.Writer, messages []llm.Message) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "# Conversation")
	for _, message := range messages {
		for _, b := range blocks(message) {
			fmt.Fprintf(out, "\n## %s\n", b.title)
			if b.body != "" {
				fence := fenceFor(b.body)
				fmt.Fprintf(out, "\n%s\n%s%s\n", fence, b.body, fence)
			}
		}
	}
	return out.Flush()
}

// WriteJSON writes a conversation for programs.
func WriteJSON(w io.Writer, messages []llm.Message) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		Version  int           `json:"version"`
		Messages []llm.Message `json:"messages"`
	}{home.Version, append([]llm.Message{}, messages...)})
}

// block is a titled piece of a transcript. Its body is printable, and made of whole lines.
type block struct{ title, body string }

func newBlock(title, body string) block {
	if body = strings.TrimRight(termtext.Clean(body), "\n"); body != "" {
		body += "\n"
	}
	return block{title, body}
}

// news returns what an entry adds to the story so far.
func news(e entry, history []llm.Message) []block {
	if e.Header != nil {
		return []block{newBlock("Model", e.Header.Model+" ("+e.Header.Provider+")")}
	}
	if e.Change == nil {
		return nil
	}
	// A rewrite adds back, whole or as stubs, messages that were told already.
	dropped := map[string]int{}
	for _, message := range history[e.Change.Keep:] {
		dropped[identity(message)]++
	}
	var told []block
	if after := e.Change.Keep + len(e.Change.Add); after < len(history) {
		told = append(told, block{title: fmt.Sprintf("History shortened from %d to %d messages", len(history), after)})
	}
	for _, message := range e.Change.Add {
		if id := identity(message); dropped[id] > 0 {
			dropped[id]--
			continue
		}
		told = append(told, blocks(message)...)
	}
	return told
}

func identity(m llm.Message) string {
	if m.Result != nil {
		return m.Result.CallID
	}
	if calls := m.Calls(); len(calls) > 0 {
		return "call " + calls[0].ID
	}
	return string(m.Role) + " " + cmp.Or(m.Text(), m.Content())
}

func blocks(m llm.Message) []block {
	var all []block
	if thinking := m.Thinking(); thinking != "" {
		all = append(all, newBlock("Thinking", thinking))
	}
	switch text := m.Text(); {
	case m.Result != nil && m.Result.Failed:
		all = append(all, newBlock("Failure of "+toolName(m.Result.Name), text))
	case m.Result != nil:
		all = append(all, newBlock("Result of "+toolName(m.Result.Name), text))
	case m.IsRequest():
		all = append(all, newBlock("User", text))
	case text != "":
		all = append(all, newBlock("Assistant", text))
	case m.Content() != "":
		all = append(all, newBlock("Reminder", m.Content()))
	}
	for _, image := range m.Images() {
		all = append(all, newBlock("Image", fmt.Sprintf("%s, %d bytes", image.MediaType, len(image.Data))))
	}
	for _, call := range m.Calls() {
		all = append(all, newBlock("Call to "+toolName(call.Name), call.Args))
	}
	return all
}

// toolName makes a name that the model chose fit for a title.
func toolName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-' {
			return r
		}
		return '?'
	}, name)
}

// fenceFor returns a run of backticks longer than any in text.
func fenceFor(text string) string {
	longest, run := 2, 0
	for _, c := range []byte(text) {
		if run++; c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", longest+1)
}
