package main

import (
	"bytes"
	"fmt"
	"os"
	"time"

	"github.com/tidwall/gjson"
)

// exchange is a request and its reply, in Ollama's format or in OpenAI's.
type exchange struct {
	request []byte
	reply   bytes.Buffer
	elapsed time.Duration
}

// saveExchanges writes a readable record, and returns the tokens used, prompts
// included. A reply that the agent hung up on reports none.
func saveExchanges(name string, exchanges []*exchange) (tokens int, err error) {
	var record bytes.Buffer
	for i, e := range exchanges {
		reply, read, written := e.readReply()
		tokens += read + written
		fmt.Fprintf(&record, "======== exchange %d: %.1f s, %d tokens in, %d out %s\n",
			i+1, e.elapsed.Seconds(), read, written, gjson.GetBytes(e.request, "options").Raw)
		for _, message := range gjson.GetBytes(e.request, "messages").Array() {
			fmt.Fprintf(&record, "---- %s\n%s\n", message.Get("role"), words(message))
		}
		fmt.Fprintf(&record, "---- reply\n%s\n\n", reply)
	}
	return tokens, os.WriteFile(name, record.Bytes(), 0o644)
}

func (e *exchange) readReply() (text string, read, written int) {
	for line := range bytes.Lines(e.reply.Bytes()) {
		chunk := gjson.ParseBytes(bytes.TrimPrefix(line, []byte("data: ")))
		text += words(chunk.Get("message")) + words(chunk.Get("choices.0.delta")) + chunk.Get("error").String()
		read += int(chunk.Get("prompt_eval_count").Int() + chunk.Get("usage.prompt_tokens").Int())
		written += int(chunk.Get("eval_count").Int() + chunk.Get("usage.completion_tokens").Int())
	}
	return text, read, written
}

func words(message gjson.Result) string {
	return message.Get("thinking").String() + message.Get("content").String() + message.Get("tool_calls").String()
}
