package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// complaint is an error in any of the shapes that servers give it. It may be
// wrapped in others, or stand alone.
type complaint struct {
	Type     string          `json:"type"`
	Code     any             `json:"code"`
	Message  string          `json:"message"`
	Detail   string          `json:"detail"`
	Error    json.RawMessage `json:"error"`
	Response json.RawMessage `json:"response"`
	// Details, from Anthropic, may tell a spending limit from a rate limit.
	Details json.RawMessage `json:"details"`
	// Metadata, from OpenRouter, holds the words of the server behind it.
	Metadata struct {
		Raw string `json:"raw"`
	} `json:"metadata"`
	MiniMax struct {
		Code    int    `json:"status_code"`
		Message string `json:"status_msg"`
	} `json:"base_resp"`
}

// readComplaint returns the innermost error in data, and whether data says that it is one.
func readComplaint(data []byte) (c complaint, isError bool) {
	_ = json.Unmarshal(data, &c) // fields of other types stay empty
	switch {
	case c.MiniMax.Code != 0:
		return complaint{Message: fmt.Sprintf("%s (%d)", c.MiniMax.Message, c.MiniMax.Code)}, true
	case c.Type == "response.failed":
		c, _ = readComplaint(c.Response)
		return c, true
	case bytes.HasPrefix(c.Error, []byte("{")):
		c, _ = readComplaint(c.Error)
		return c, true
	case len(c.Error) > len(`""`) && c.Error[0] == '"':
		var text string
		_ = json.Unmarshal(c.Error, &text) // it was read as a string above
		c.Message = strings.TrimSuffix(text+": "+c.Message, ": ")
		return c, true
	}
	return c, c.Type == "error"
}

// holdsError spares most events a second decoding.
func holdsError(data []byte) bool {
	if !bytes.Contains(data, []byte(`"error"`)) && !bytes.Contains(data, []byte(`"base_resp"`)) {
		return false
	}
	_, isError := readComplaint(data)
	return isError
}

// status returns the HTTP status that the error amounts to.
func (c complaint) status(sent int) int {
	// MiniMax ends a message with its own code, and sends that under any status.
	switch c.Message[max(0, strings.LastIndexByte(c.Message, '(')):] {
	case "(1000)", "(1001)":
		return http.StatusServiceUnavailable
	case "(1002)":
		return http.StatusTooManyRequests
	case "(1004)", "(2049)":
		return http.StatusUnauthorized
	case "(1008)", "(2056)":
		return http.StatusPaymentRequired
	case "(1026)", "(1027)", "(1039)", "(1042)", "(2013)":
		return http.StatusBadRequest
	}
	code, _ := c.Code.(float64)
	labels := fmt.Sprint(c.Type, " ", c.Code)
	switch {
	case sent > http.StatusOK:
		return sent
	case code >= 400 && code < 600:
		return int(code)
	case hasAny(labels, "authentication", "permission", "api_key"):
		return http.StatusUnauthorized
	case hasAny(labels, "invalid", "not_found", "policy"):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}
