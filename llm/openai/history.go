package openai

import (
	"encoding/base64"

	"miniagentic/llm"
	"miniagentic/llm/internal/wire"
)

// encoded is a message as items of a request's array.
type encoded struct {
	role  llm.Role
	items []byte
	// images shows a result's images in a user's message, where every server takes them.
	images []byte
}

// encoder is how a protocol writes each kind of message.
type encoder struct {
	user      func(text string, images []llm.Image) []byte
	assistant func(llm.Message) []byte
	result    func(callID, text string) []byte
}

func (write encoder) encode(_ []encoded, message llm.Message) encoded {
	e := encoded{role: message.Role}
	switch images := message.Images(); {
	case message.Role == llm.Assistant:
		e.items = write.assistant(message)
	case message.Result == nil:
		e.items = write.user(wire.Content(message), images)
	default:
		e.items = write.result(callID(message.Result.CallID), wire.Content(message))
		if images != nil {
			e.images = write.user("The result of the call to "+message.Result.Name+" holds these images:", images)
		}
	}
	return e
}

// join puts images after the last result of their run, which nothing may split.
// If filler is set, it goes wherever the user would otherwise speak twice.
func join(first []byte, history []encoded, filler []byte) [][]byte {
	pieces := make([][]byte, 0, 2*len(history)+2)
	comma := []byte(",")
	last := llm.Assistant
	add := func(role llm.Role, items []byte) {
		if items == nil {
			return
		}
		if role == llm.User && last != llm.Assistant && filler != nil {
			pieces = append(pieces, comma, filler)
		}
		pieces, last = append(pieces, comma, items), role
	}
	add(llm.Assistant, first)
	results := 0
	for i, message := range history {
		add(message.role, message.items)
		if i+1 == len(history) || history[i+1].role != llm.Tool {
			for _, result := range history[results : i+1] {
				add(llm.User, result.images)
			}
			results = i + 1
		}
	}
	return pieces[min(1, len(pieces)):]
}

// callID keeps an id's spelling, which some models' templates depend on.
func callID(id string) string {
	if id == "" || len(id) > 40 {
		return "call_" + wire.Digest([]byte(id))
	}
	return id
}

func dataURL(image llm.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// assistantText puts back the tags around thinking that was taken out of the text.
func assistantText(part llm.Part) string {
	if part.Reasoning != nil && part.Reasoning.Format == "think-tags" {
		return "<think>" + part.Reasoning.Text + "</think>"
	}
	return part.Text
}
