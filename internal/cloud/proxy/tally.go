package proxy

import (
	"github.com/tidwall/gjson"

	"miniagentic/internal/cloud/registry"
)

// bytesPerToken is what ordinary text comes to.
const bytesPerToken = 4

// tally is what a reply has said of itself so far.
type tally struct {
	used registry.Tokens
	// likelyOutput stands in for the reply's tokens if the upstream does not count them.
	likelyOutput int64
	// complete is true once the model has stopped, and ended once no event can follow.
	complete, ended, failed bool
}

// note takes an event's data, or a whole reply.
func (t *tally) note(protocol *protocol, data string) {
	if data == "[DONE]" {
		t.complete, t.ended = true, true
		return
	}
	value := gjson.Parse(data)
	// MiniMax has a field of its own for errors.
	if value.Get("error").String() != "" || value.Get("type").Str == "error" || value.Get("base_resp.status_code").Int() != 0 {
		t.failed, t.ended = true, true
	}
	protocol.observe(t, value)
}

func (t *tally) chat(value gjson.Result) {
	reason := value.Get("choices.0.finish_reason").Str
	t.complete, t.failed = t.complete || reason != "", t.failed || reason == "error"
	t.openAIUsage(value.Get("usage"), "prompt_tokens", "completion_tokens")
}

func (t *tally) responses(value gjson.Result) {
	if response := value.Get("response"); response.IsObject() {
		value = response
	}
	switch value.Get("status").Str {
	case "completed", "incomplete":
		t.complete, t.ended = true, true
	case "failed", "cancelled":
		t.failed, t.ended = true, true
	}
	t.openAIUsage(value.Get("usage"), "input_tokens", "output_tokens")
}

func (t *tally) openAIUsage(usage gjson.Result, input, output string) {
	if !usage.IsObject() {
		return
	}
	prompt, details := usage.Get(input).Int(), usage.Get(input+"_details")
	t.used.CacheRead, t.used.CacheWrite = details.Get("cached_tokens").Int(), details.Get("cache_write_tokens").Int()
	t.used.Input = prompt - t.used.CacheRead - t.used.CacheWrite
	// Some servers count reasoning only in the total.
	t.used.Output = max(usage.Get(output).Int(), usage.Get("total_tokens").Int()-prompt)
}

func (t *tally) messages(value gjson.Result) {
	switch value.Get("type").Str {
	case "message_start":
		value = value.Get("message")
	case "message_stop":
		t.complete, t.ended = true, true
	}
	usage := value.Get("usage")
	// Counts are cumulative, and a later event may leave some out or give them as 0.
	input, read, written := usage.Get("input_tokens"), usage.Get("cache_read_input_tokens"), usage.Get("cache_creation_input_tokens")
	if input.Int()+read.Int()+written.Int() > 0 {
		t.used.Input, t.used.CacheRead, t.used.CacheWrite = latest(input, t.used.Input), latest(read, t.used.CacheRead), latest(written, t.used.CacheWrite)
	}
	t.used.Output = max(t.used.Output, usage.Get("output_tokens").Int())
}

func latest(count gjson.Result, earlier int64) int64 {
	if count.Type == gjson.Number {
		return count.Int()
	}
	return earlier
}
