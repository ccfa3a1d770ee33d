package anthropic

import (
	"cmp"
	"encoding/json"
	"strings"

	"miniagentic/llm"
	"miniagentic/llm/internal/wire"
)

// content is the start of a block, or a later fragment of it.
type content struct {
	Type        string          `json:"type"`
	ID          string          `json:"id"`
	Name        string          `json:"name"`
	Input       json.RawMessage `json:"input"`
	Data        string          `json:"data"`
	Text        string          `json:"text"`
	Thinking    string          `json:"thinking"`
	Signature   string          `json:"signature"`
	PartialJSON string          `json:"partial_json"`
	StopReason  string          `json:"stop_reason"`
}

type block struct {
	start content
	// text is the block's text, thinking or arguments.
	text, signature strings.Builder
}

type usage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
}

// decoder implements wire.Decoder.
type decoder struct {
	server *wire.Server
	emit   func(llm.Delta)
	prefix string

	blocks []*block
	// open holds the newest block at each index, which some servers reuse.
	open       map[int]*block
	usage      usage
	stopReason string
}

func (d *decoder) Event(data []byte) (last bool, err error) {
	var event struct {
		Type    string  `json:"type"`
		Index   int     `json:"index"`
		Block   content `json:"content_block"`
		Delta   content `json:"delta"`
		Usage   usage   `json:"usage"`
		Message struct {
			Usage usage `json:"usage"`
		} `json:"message"`
	}
	if string(data) == "[DONE]" { // from gateways that also speak Chat Completions
		return true, nil
	}
	if err := d.server.Decode(data, &event); err != nil {
		return false, err
	}
	switch event.Type {
	case "message_start":
		d.usage = event.Message.Usage
	case "content_block_start":
		d.open[event.Index] = &block{start: event.Block}
		d.blocks = append(d.blocks, d.open[event.Index])
		d.add(d.open[event.Index], event.Block)
	case "content_block_delta":
		if b := d.open[event.Index]; b != nil {
			d.add(b, event.Delta)
		}
	case "message_delta":
		// Counts are totals so far, and those that have not changed may be left out.
		u, old := event.Usage, d.usage
		d.usage = usage{cmp.Or(u.Input, old.Input), cmp.Or(u.Output, old.Output), cmp.Or(u.CacheRead, old.CacheRead), cmp.Or(u.CacheWrite, old.CacheWrite)}
		if d.stopReason = cmp.Or(event.Delta.StopReason, d.stopReason); d.stopReason == "refusal" {
			return false, d.server.Declined()
		}
	case "message_stop":
		d.stopReason = cmp.Or(d.stopReason, "end_turn")
		return true, nil
	}
	return false, nil
}

func (d *decoder) add(b *block, fragment content) {
	b.text.WriteString(fragment.Text + fragment.Thinking + fragment.PartialJSON)
	b.signature.WriteString(fragment.Signature)
	wire.Emit(d.emit, llm.DeltaText, fragment.Text)
	wire.Emit(d.emit, llm.DeltaThinking, fragment.Thinking)
	wire.Emit(d.emit, llm.DeltaCall, fragment.Name+fragment.PartialJSON)
}

func (d *decoder) Reply() (reply llm.Reply, complete bool) {
	u := d.usage
	reply.Usage = llm.Usage{Input: u.Input + u.CacheRead + u.CacheWrite, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite}
	reply.Cut = d.stopReason == "max_tokens" || d.stopReason == "model_context_window_exceeded"
	for i, b := range d.blocks {
		var part llm.Part
		switch b.start.Type {
		case "text":
			part.Text = b.text.String()
		case "thinking", "redacted_thinking":
			opaque, _ := json.Marshal(seal{b.signature.String(), b.start.Data, d.prefix}) // strings always encode
			part.Reasoning = &llm.Reasoning{Text: b.text.String(), Format: reasoningFormat, Opaque: string(opaque)}
		case "tool_use":
			part.Call = &llm.Call{ID: b.start.ID, Name: b.start.Name, Args: b.text.String()}
			// The opening "{}" must not pass for the arguments of a call that was cut.
			if !reply.Cut || i < len(d.blocks)-1 {
				part.Call.Args = cmp.Or(part.Call.Args, string(b.start.Input))
			}
		}
		if part != (llm.Part{}) {
			reply.Message.Parts = append(reply.Message.Parts, part)
		}
	}
	return reply, d.stopReason != ""
}
