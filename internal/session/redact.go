package session

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"miniagentic/llm"
)

// minSecret is the length below which a key is a stand-in such as "ollama" or
// "EMPTY", whose redaction would only mangle ordinary words.
const minSecret = 8

// Redaction stands in for a secret.
const Redaction = "[redacted]"

// Redact returns text without the secrets.
func Redact(text string, secrets []string) string { return newRedactor(secrets).text(text) }

// RedactMessages returns copies of messages without the secrets.
func RedactMessages(messages []llm.Message, secrets []string) []llm.Message {
	return newRedactor(secrets).messages(messages)
}

// redactor lists the strings to hide, longest first, since one may hold another.
type redactor []string

func newRedactor(secrets []string) redactor {
	var r redactor
	for _, secret := range secrets {
		if len(secret) >= minSecret {
			quoted := strconv.Quote(secret) // as it stands in a call's arguments
			r = append(r, quoted[1:len(quoted)-1], secret)
		}
	}
	return r.sorted()
}

func (r redactor) sorted() redactor {
	slices.SortFunc(r, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) })
	return slices.Compact(r)
}

func (r redactor) text(text string) string {
	for _, secret := range r {
		text = strings.ReplaceAll(text, secret, Redaction)
	}
	return text
}

// entry returns a redacted copy.
func (r redactor) entry(e entry) entry {
	if e.Change != nil {
		e.Change = &llm.Change{Keep: e.Change.Keep, Add: r.messages(e.Change.Add)}
	}
	if h := e.Header; h != nil {
		e.Header = &header{Provider: h.Provider, Model: r.text(h.Model), System: r.text(h.System)}
		for _, t := range h.Tools {
			e.Header.Tools = append(e.Header.Tools, toolSpec{t.Name, r.text(t.Description), r.text(t.Schema)})
		}
	}
	return e
}

// messages returns redacted copies.
func (r redactor) messages(messages []llm.Message) []llm.Message {
	messages = slices.Clone(messages)
	for i, message := range messages {
		message.Verbatim = r.text(message.Verbatim)
		message.Parts = slices.Clone(message.Parts)
		for j, part := range message.Parts {
			message.Parts[j] = r.part(part)
		}
		messages[i] = message
	}
	return messages
}

func (r redactor) part(part llm.Part) llm.Part {
	part.Text, part.Reminder = r.text(part.Text), r.text(part.Reminder)
	if part.Call != nil {
		call := *part.Call
		call.Args, call.Invalid = r.text(call.Args), r.text(call.Invalid)
		part.Call = &call
	}
	if thought := part.Reasoning; thought != nil {
		// Providers refuse a signature over text that has changed, so it goes too.
		if text := r.text(thought.Text); text != thought.Text || r.text(thought.Opaque) != thought.Opaque {
			part.Reasoning = &llm.Reasoning{Text: text}
		}
	}
	return part
}
