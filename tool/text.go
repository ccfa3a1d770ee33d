package tool

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// ErrorText renders a failure as the model sees it.
func ErrorText(err error) string {
	failure := struct {
		Error string `json:"error"`
		Path  string `json:"path,omitempty"`
	}{Error: err.Error()}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		failure.Error = strings.Replace(failure.Error, pathError.Error(), pathError.Err.Error(), 1)
		failure.Path = pathError.Path
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // the model copies code from these messages
	_ = encoder.Encode(failure)  // two strings always encode
	return strings.TrimSuffix(text.String(), "\n")
}

// Clip returns text as valid UTF-8 of about limit bytes at most, cut in the middle.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return strings.ToValidUTF8(text, "\uFFFD")
	}
	head, tail := text[:limit/2], text[len(text)-limit/2:]
	return fmt.Sprintf("%s\n[%d bytes cut; ask for less at a time to see them]\n%s",
		strings.ToValidUTF8(head, ""), len(text)-len(head)-len(tail), strings.ToValidUTF8(tail, ""))
}
