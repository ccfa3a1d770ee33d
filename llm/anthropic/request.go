package anthropic

import (
	"cmp"
	"fmt"
	"slices"

	"miniagentic/llm"
	"miniagentic/llm/internal/wire"
)

var (
	movingCache = &wire.Feature{Words: []string{"cache_control"}}
	systemCache = &wire.Feature{Words: []string{"cache_control"}}
	longReplies = &wire.Feature{Words: []string{"max_tokens"}}
	replySchema = &wire.Feature{Words: []string{"output_config", "schema", "output format"}}
	effort      = &wire.Feature{Words: []string{"output_config", "effort"}}
	noThinking  = &wire.Feature{Words: []string{"thinking"}}
	adaptive    = &wire.Feature{Words: []string{"thinking", "adaptive"}}
	budget      = &wire.Feature{Words: []string{"thinking"}, Notice: "This model cannot think on request, so that setting is left out."}
)

// request returns the body, and the digest to which the reply's thinking is bound.
func (c *Client) request(draft *wire.Draft) (body []byte, prefix string, err error) {
	limit := replyLimit(draft)
	fields := wire.Object{"model": draft.Name, "stream": true, "max_tokens": limit}
	cached := wire.Object{"type": "ephemeral"}
	// This marker moves to the last block by itself, so no message is ever rewritten.
	if draft.Try(movingCache) {
		fields["cache_control"] = cached
	}
	frame := [][]byte{[]byte(draft.System)}
	if draft.System != "" {
		system := wire.Object{"type": "text", "text": draft.System}
		if draft.Try(systemCache) {
			system["cache_control"] = cached
		}
		fields["system"] = []wire.Object{system}
	}
	// AnswerOnly sets no tool_choice, because a change of it empties the cache.
	var tools []wire.Object
	for _, tool := range draft.Tools {
		tools = append(tools, wire.Object{"name": tool.Name, "description": tool.Description, "input_schema": wire.Schema(tool)})
		frame = append(frame, []byte(tool.Name), []byte(tool.Description), tool.Schema)
	}
	if tools != nil {
		fields["tools"] = tools
	}

	start, binds := wire.Digest(frame...), isAdaptive(draft.Claude)
	history := c.history.Encode(draft.Messages, fmt.Sprint(start, binds), func(before []encoded, message llm.Message) encoded {
		return encode(message, digestOf(start, before), binds)
	})

	output := wire.Object{}
	if draft.Schema != nil && draft.Try(replySchema) {
		output["format"] = wire.Object{"type": "json_schema", "schema": draft.Schema}
	}
	thinking, level := c.thinking(draft, history, limit)
	if thinking != nil {
		fields["thinking"] = thinking
	}
	if level != "" && (draft.Claude == nil || draft.Claude.Effort.Supported) && draft.Try(effort) {
		output["effort"] = level
	}
	if len(output) > 0 {
		fields["output_config"] = output
	}
	body, err = wire.Body(fields, "messages", join(history))
	return body, digestOf(start, history), err
}

func isAdaptive(claude *wire.Abilities) bool {
	return claude != nil && claude.Thinking.Types.Adaptive.Supported
}

// replyLimit leaves three quarters of the window to the prompt, since some
// servers count the limit as spent.
func replyLimit(draft *wire.Draft) int {
	limit := min(cmp.Or(draft.MaxOutput, 32000), cmp.Or(draft.MaxTokens, min(64000, cmp.Or(draft.Window/4, 64000))))
	if limit > 8192 && !draft.Try(longReplies) {
		return 8192
	}
	return limit
}

// thinking returns the thinking field, and the effort that goes with it.
func (c *Client) thinking(draft *wire.Draft, history []encoded, limit int) (field wire.Object, effort llm.Think) {
	if draft.Claude != nil && !draft.Thinking {
		return nil, ""
	}
	if c.think == llm.ThinkOff || draft.SkipThinking {
		if draft.Try(noThinking) {
			return wire.Object{"type": "disabled"}, ""
		}
		return nil, llm.ThinkLow
	}
	if (draft.Claude == nil || isAdaptive(draft.Claude)) && draft.Try(adaptive) {
		if c.think != llm.ThinkOn {
			effort = c.think
		}
		return wire.Object{"type": "adaptive", "display": "summarized"}, effort
	}
	tokens := map[llm.Think]int{llm.ThinkLow: 2048, llm.ThinkOn: 8192, llm.ThinkMedium: 8192, llm.ThinkHigh: 24576}[c.think]
	if tokens = min(tokens, limit*3/4); tokens >= 1024 && turnMayThink(history) && draft.Try(budget) {
		return wire.Object{"type": "enabled", "budget_tokens": tokens}, ""
	}
	return nil, ""
}

// turnMayThink is false in a run of tool calls that began without thinking, as
// under another model. A budget is refused until that run ends.
func turnMayThink(history []encoded) bool {
	mayThink := true
	for _, message := range slices.Backward(history) {
		if message.assistant && message.blocks != nil {
			if !message.calls {
				break
			}
			mayThink = message.thinks
		}
	}
	return mayThink
}
