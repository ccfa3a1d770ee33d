package wire

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"miniagentic/llm"
)

// Object is a JSON object. Its keys are written in sorted order, so the same
// request is always the same bytes.
type Object = map[string]any

// History remembers the encoding T of each message of a conversation, so that a
// round costs as much as what it adds.
type History[T any] struct {
	setting  string
	messages []llm.Message
	encoded  []T
}

// Encode returns the encodings of messages, good until its next call. Besides
// its message, encode may depend only on the encodings before it and on setting.
func (h *History[T]) Encode(messages []llm.Message, setting string, encode func(before []T, message llm.Message) T) []T {
	same := 0
	for setting == h.setting && same < min(len(messages), len(h.messages)) && equal(messages[same], h.messages[same]) {
		same++
	}
	h.setting, h.messages, h.encoded = setting, h.messages[:same], h.encoded[:same]
	for _, message := range messages[same:] {
		message.Parts = slices.Clone(message.Parts)
		h.messages, h.encoded = append(h.messages, message), append(h.encoded, encode(h.encoded, message))
	}
	return h.encoded
}

// equal is quick for a message that was kept, whose strings are at the same addresses.
func equal(a, b llm.Message) bool {
	return a.Role == b.Role && a.Result == b.Result && slices.Equal(a.Parts, b.Parts)
}

// Items encodes values as the inside of a JSON array. Any raw JSON in them must be valid.
func Items[T any](values ...T) []byte {
	if len(values) == 0 {
		return nil
	}
	array, _ := marshal(values)
	return array[1 : len(array)-1]
}

// Body returns the object fields with one more, the array that is written in pieces. It
// comes last, so that a request starts with the bytes of the one before.
func Body(fields any, name string, pieces [][]byte) ([]byte, error) {
	head, err := marshal(fields)
	if err != nil {
		return nil, err
	}
	head = append(head[:len(head)-1], `,"`+name+`":[`...)
	return bytes.Join(slices.Concat([][]byte{head}, pieces, [][]byte{[]byte("]}")}), nil), nil
}

func marshal(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), err
}

// Digest returns a short name for some text.
func Digest(text ...[]byte) string {
	hash := sha256.New()
	for _, piece := range text {
		hash.Write(piece)
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// Identifier returns a tool's name or a call's id as it is, or, if the vendors
// would refuse it, a stand-in that is always the same.
func Identifier(text string) string {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if text != "" && len(text) <= 64 && strings.Trim(text, allowed) == "" {
		return text
	}
	return "call_" + Digest([]byte(text))
}

// Args returns a call's arguments as a JSON object, since servers parse old calls too.
func Args(call *llm.Call) string {
	if strings.HasPrefix(strings.TrimSpace(call.Args), "{") && json.Valid([]byte(call.Args)) {
		return strings.ToValidUTF8(call.Args, "\ufffd")
	}
	return "{}"
}

// Content returns the text of a user's or tool's message, which may not be blank.
func Content(message llm.Message) string {
	if text := message.Content(); strings.TrimSpace(text) != "" {
		return text
	}
	return "(no text)"
}

// Schema returns a tool's schema. Servers want one even where there are no arguments.
func Schema(tool llm.ToolSpec) json.RawMessage {
	if len(tool.Schema) == 0 {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return tool.Schema
}
