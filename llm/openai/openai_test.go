package openai

import (
	"strings"
	"testing"

	"miniagentic/llm"
	"miniagentic/llm/internal/wire"
)

// The shared suite in internal/provider covers the rest, but only over loopback.
func TestFieldsForHostedServers(t *testing.T) {
	for _, hosted := range []bool{false, true} {
		var client Client
		body, err := client.chatRequest(&wire.Draft{
			Hosted: hosted, PaidCache: hosted,
			Tools: []llm.ToolSpec{{Name: "ls"}}, AnswerOnly: true, SkipThinking: true,
		})
		for field, want := range map[string]bool{
			"prompt_cache_key": hosted, "cache_control": hosted, `"tool_choice":"none"`: hosted, "chat_template_kwargs": !hosted,
		} {
			if err != nil || strings.Contains(string(body), field) != want {
				t.Errorf("%s present should be %v in %s (%v)", field, want, body, err)
			}
		}
	}
}
