package ollama

import (
	"cmp"
	"encoding/json"

	"miniagentic/llm"
	"miniagentic/llm/internal/wire"
)

const (
	// toolTemperature replaces Ollama's 0.8, at which small models garble paths and quoted code.
	toolTemperature = 0.2
	// noPenalty replaces the 1.1 of some Ollama releases, which steers a model
	// away from the very quotes, names and lines that a call must repeat.
	noPenalty = 1
)

// request lacks only its messages, which encode adds.
type request struct {
	Model     string          `json:"model"`
	Tools     []tool          `json:"tools,omitempty"`
	Format    json.RawMessage `json:"format,omitempty"`
	Think     any             `json:"think,omitempty"`
	KeepAlive string          `json:"keep_alive,omitempty"`
	// Both are true when omitted, and then a full context silently loses messages.
	Truncate bool `json:"truncate"`
	Shift    bool `json:"shift"`
	Options  struct {
		Window      int     `json:"num_ctx,omitempty"`
		MaxTokens   int     `json:"num_predict,omitempty"`
		Temperature float64 `json:"temperature,omitempty"`
		Penalty     float64 `json:"repeat_penalty,omitempty"`
	} `json:"options"`
}

type message struct {
	Role     llm.Role   `json:"role"`
	Content  string     `json:"content"`
	Thinking string     `json:"thinking,omitempty"`
	Images   [][]byte   `json:"images,omitempty"`
	Calls    []toolCall `json:"tool_calls,omitempty"`
	ToolName string     `json:"tool_name,omitempty"`
	CallID   string     `json:"tool_call_id,omitempty"`
}

type toolCall struct {
	ID       string `json:"id"`
	Function struct {
		Index int    `json:"index"`
		Name  string `json:"name"`
		// Args stays raw: a change in the order of its keys would miss the prompt cache.
		Args json.RawMessage `json:"arguments"`
	} `json:"function"`
}

type tool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// settings returns what all of a session's requests share, lest Ollama reload the model.
func (c *Client) settings(model card) request {
	out := request{Model: model.Name}
	if model.Hosted {
		return out
	}
	out.Options.Window = model.Window
	if !model.ownTemperature {
		out.Options.Temperature = toolTemperature
	}
	if !model.ownPenalty {
		out.Options.Penalty = noPenalty
	}
	if c.opts.KeepLoaded {
		out.KeepAlive = sessionExpiry
	}
	return out
}

func (c *Client) encode(model card, req llm.Request) ([]byte, error) {
	c.encoding.Lock()
	defer c.encoding.Unlock()
	out := c.settings(model)
	out.Format, out.Options.MaxTokens = req.Schema, req.MaxTokens
	out.Options.Temperature = cmp.Or(req.Temperature, out.Options.Temperature)
	if model.Thinking {
		out.Think = c.think(req)
	}
	for _, spec := range req.Tools {
		schema, ok := c.schemas[string(spec.Schema)]
		if !ok {
			schema = plainSchema(spec.Schema)
			c.schemas[string(spec.Schema)] = schema
		}
		out.Tools = append(out.Tools, tool{"function", function{spec.Name, spec.Description, schema}})
	}
	pieces, comma := make([][]byte, 0, 2*len(req.Messages)+1), []byte(",")
	if req.System != "" {
		pieces = append(pieces, wire.Items(message{Role: "system", Content: req.System}))
	}
	// A client keeps to one model, so nothing else bears on a message's encoding.
	for _, encoded := range c.history.Encode(req.Messages, "", func(_ [][]byte, m llm.Message) []byte { return wire.Items(encodeMessage(model, m)) }) {
		if len(pieces) > 0 {
			pieces = append(pieces, comma)
		}
		pieces = append(pieces, encoded)
	}
	return wire.Body(out, "messages", pieces)
}

func (c *Client) think(req llm.Request) any {
	switch level := c.opts.Think; {
	// Ollama holds a thinking model to a schema only once it has thought.
	case level == llm.ThinkOff, req.SkipThinking && req.Schema == nil:
		return false
	case level == llm.ThinkOn:
		return true
	case level == "":
		return nil
	default:
		return level
	}
}

func encodeMessage(model card, m llm.Message) message {
	out := message{Role: m.Role, Content: m.Content(), Thinking: m.Thinking()}
	if m.Result != nil {
		out.ToolName, out.CallID = m.Result.Name, m.Result.CallID
	}
	for _, image := range m.Images() {
		if model.Vision {
			out.Images = append(out.Images, image.Data)
		} else {
			out.Content += "\n[An image is left out: this model cannot see.]"
		}
	}
	for i, call := range m.Calls() {
		sent := toolCall{ID: call.ID}
		sent.Function.Index, sent.Function.Name, sent.Function.Args = i, call.Name, json.RawMessage(wire.Args(&call))
		out.Calls = append(out.Calls, sent)
	}
	return out
}
