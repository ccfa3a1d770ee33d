package llm

import "strings"

// Role says who a message is from. There is no system role: a request has one
// system text, because several servers hoist or discard later ones.
type Role string

// The roles of a conversation.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// Message is one entry of a conversation. Sessions store its JSON form.
// A message that has been sent is never modified, only replaced.
type Message struct {
	Role  Role   `json:"role"`
	Parts []Part `json:"parts,omitempty"`

	// Result is set exactly when Role is Tool.
	Result *Result `json:"result,omitempty"`

	// Model names the model that wrote an assistant message.
	Model string `json:"model,omitempty"`
	// Verbatim is an assistant message as written under the text protocol,
	// before Parts were parsed from it. Replaying it keeps the prompt cache valid.
	Verbatim string `json:"verbatim,omitempty"`
}

// Part is a piece of a message. Exactly one field is set.
type Part struct {
	Text string `json:"text,omitempty"`
	// Reminder is text from the harness: the model reads it, people are not shown it.
	Reminder  string     `json:"reminder,omitempty"`
	Image     *Image     `json:"image,omitempty"`
	Reasoning *Reasoning `json:"reasoning,omitempty"`
	Call      *Call      `json:"call,omitempty"`
}

// Reasoning is a model's thinking as its provider sent it.
type Reasoning struct {
	Text string `json:"text,omitempty"`
	// Format names the wire format of Opaque. A client replays only its own.
	Format string `json:"format,omitempty"`
	// Opaque is whatever else the provider needs back, such as a signature.
	Opaque string `json:"opaque,omitempty"`
}

// Call is a model's request to run a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Args is the argument text. From a provider it may be anything; in a
	// conversation it is a JSON object.
	Args string `json:"args"`
	// Invalid, when set, tells the model why the call cannot run.
	Invalid string `json:"invalid,omitempty"`
}

// Result ties a tool message to the call that it answers.
type Result struct {
	CallID string `json:"call_id"`
	Name   string `json:"name"`
	Failed bool   `json:"failed,omitempty"`
	// Pinned results hold instructions, and are never reduced to stubs.
	Pinned bool `json:"pinned,omitempty"`
	// Secrets lists the secret files that the result quotes.
	Secrets []string `json:"secrets,omitempty"`
}

// UserText returns a user's message.
func UserText(text string) Message {
	return Message{Role: User, Parts: []Part{{Text: text}}}
}

// AssistantText returns a model's message without calls.
func AssistantText(text string) Message {
	return Message{Role: Assistant, Parts: []Part{{Text: text}}}
}

// Reminder returns a message from the harness, sent in the user's role.
func Reminder(text string) Message {
	return Message{Role: User, Parts: []Part{{Reminder: text}}}
}

// ResultOf returns the tool message that answers call with text.
func ResultOf(call Call, text string) Message {
	return Message{Role: Tool, Parts: []Part{{Text: text}}, Result: &Result{CallID: call.ID, Name: call.Name}}
}

// Text returns the message's text for people, without reminders.
func (m Message) Text() string {
	return m.join("", func(p Part) string { return p.Text })
}

// Content returns the message's text for the model, reminders included.
func (m Message) Content() string {
	if m.Role == Assistant {
		return m.Text()
	}
	return m.join("\n\n", func(p Part) string { return p.Text + p.Reminder })
}

// Thinking returns the readable part of the message's reasoning.
func (m Message) Thinking() string {
	return m.join("", func(p Part) string {
		if p.Reasoning == nil {
			return ""
		}
		return p.Reasoning.Text
	})
}

func (m Message) join(separator string, text func(Part) string) string {
	texts := make([]string, 0, 4)
	for _, part := range m.Parts {
		if t := text(part); t != "" {
			texts = append(texts, t)
		}
	}
	return strings.Join(texts, separator)
}

// Calls returns the message's tool calls in order.
func (m Message) Calls() []Call {
	var calls []Call
	for _, part := range m.Parts {
		if part.Call != nil {
			calls = append(calls, *part.Call)
		}
	}
	return calls
}

// Images returns the message's images in order.
func (m Message) Images() []Image {
	var images []Image
	for _, part := range m.Parts {
		if part.Image != nil {
			images = append(images, *part.Image)
		}
	}
	return images
}

// IsRequest reports whether a person wrote the message.
func (m Message) IsRequest() bool { return m.Role == User && m.Text() != "" }
