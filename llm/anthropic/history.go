package anthropic

import (
	"encoding/json"
	"strings"

	"miniagentic/llm"
	"miniagentic/llm/internal/wire"
)

// reasoningFormat marks a Reasoning whose Opaque is a seal.
const reasoningFormat = "anthropic"

// seal is what a thinking block needs, besides its text, to be sent again.
type seal struct {
	Signature string `json:"signature,omitempty"`
	// Redacted is the data of a block that has no text.
	Redacted string `json:"redacted,omitempty"`
	// Prefix is the digest of the system text, tools and messages before the block.
	Prefix string `json:"prefix"`
}

// encoded is a message as content blocks.
type encoded struct {
	blocks                   []byte
	assistant, thinks, calls bool
	// digest covers everything up to and including this message.
	digest string
}

func digestOf(start string, history []encoded) string {
	if len(history) == 0 {
		return start
	}
	return history[len(history)-1].digest
}

// encode converts a message that follows prefix. If the model binds its thinking
// to what came before, blocks are left out once that has changed, as by compaction.
func encode(message llm.Message, prefix string, binds bool) encoded {
	e := encoded{assistant: message.Role == llm.Assistant}
	var blocks []wire.Object
	if e.assistant {
		blocks = assistantBlocks(message, prefix, binds)
		e.thinks = len(blocks) > 0 && isThinking(blocks[0])
		e.calls = len(message.Calls()) > 0
	} else {
		blocks = userBlocks(message)
	}
	e.blocks = wire.Items(blocks...)
	e.digest = wire.Digest([]byte(prefix), e.blocks)
	return e
}

func userBlocks(message llm.Message) []wire.Object {
	blocks := []wire.Object{{"type": "text", "text": wire.Content(message)}}
	for _, image := range message.Images() {
		blocks = append(blocks, wire.Object{"type": "image", "source": wire.Object{"type": "base64", "media_type": image.MediaType, "data": image.Data}})
	}
	if message.Result == nil {
		return blocks
	}
	result := wire.Object{"type": "tool_result", "tool_use_id": wire.Identifier(message.Result.CallID), "content": blocks}
	if len(blocks) == 1 {
		result["content"] = blocks[0]["text"]
	}
	if message.Result.Failed {
		result["is_error"] = true
	}
	return []wire.Object{result}
}

func assistantBlocks(message llm.Message, prefix string, binds bool) []wire.Object {
	var blocks []wire.Object
	for _, part := range message.Parts {
		var s seal
		switch {
		case strings.TrimSpace(part.Text) != "":
			blocks = append(blocks, wire.Object{"type": "text", "text": part.Text})
		case part.Call != nil:
			blocks = append(blocks, wire.Object{
				"type": "tool_use", "id": wire.Identifier(part.Call.ID), "name": wire.Identifier(part.Call.Name),
				"input": json.RawMessage(wire.Args(part.Call)),
			})
		case part.Reasoning == nil || part.Reasoning.Format != reasoningFormat:
		case json.Unmarshal([]byte(part.Reasoning.Opaque), &s) != nil || binds && s.Prefix != prefix:
		case s.Redacted != "":
			blocks = append(blocks, wire.Object{"type": "redacted_thinking", "data": s.Redacted})
		default:
			blocks = append(blocks, wire.Object{"type": "thinking", "thinking": part.Reasoning.Text, "signature": s.Signature})
		}
	}
	// A message may not end in thinking, as one that was cut short does.
	for len(blocks) > 0 && isThinking(blocks[len(blocks)-1]) {
		blocks = blocks[:len(blocks)-1]
	}
	return blocks
}

func isThinking(block wire.Object) bool {
	return block["type"] == "thinking" || block["type"] == "redacted_thinking"
}

// join gives each run of one role's blocks a message: results must share one,
// and no message may be empty.
func join(history []encoded) [][]byte {
	var (
		user      = []byte(`{"role":"user","content":[`)
		assistant = []byte(`{"role":"assistant","content":[`)
		comma     = []byte(",")
		end       = []byte("]}")
	)
	pieces := make([][]byte, 0, 4*len(history))
	var last *encoded
	for i, message := range history {
		opening := user
		if message.assistant {
			opening = assistant
		}
		switch {
		case message.blocks == nil:
			continue
		case last == nil:
			pieces = append(pieces, opening)
		case last.assistant == message.assistant:
			pieces = append(pieces, comma)
		default:
			pieces = append(pieces, end, comma, opening)
		}
		pieces, last = append(pieces, message.blocks), &history[i]
	}
	if last != nil {
		pieces = append(pieces, end)
	}
	return pieces
}
