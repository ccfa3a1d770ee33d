package ollama

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"

	"miniagentic/llm"
)

const (
	maxReply = 32 << 20
	// Ollama ends a stream without a word once a token has come this many times more.
	repeatLimit = 30
	// An empty reply costs a token or two. One that cost more lost something on the way.
	emptyReplyTokens = 4
)

// Chat implements llm.Model.
func (c *Client) Chat(ctx context.Context, req llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	model, err := c.prepare(ctx)
	if err != nil {
		return llm.Reply{}, err
	}
	if notice := c.notice.Swap(nil); notice != nil {
		emit(llm.Delta{Kind: llm.DeltaNotice, Text: *notice})
	}
	reply := stream{emit: emit}
	if err := c.chat(ctx, model, req, reply.add); err != nil {
		return llm.Reply{}, err
	}
	return reply.finish(model, req)
}

func (c *Client) chat(ctx context.Context, model card, req llm.Request, each func(chunk) error) error {
	body, err := c.encode(model, req)
	if err != nil {
		return &llm.Error{Kind: llm.Rejected, Message: "cannot encode the request: " + err.Error()}
	}
	return exchange(ctx, c, http.MethodPost, "api/chat", bytes.NewReader(body), each)
}

type chunk struct {
	Message    message
	Done       bool
	DoneReason string `json:"done_reason"`
	Input      int    `json:"prompt_eval_count"`
	Cached     int    `json:"prompt_eval_cached_count"`
	Output     int    `json:"eval_count"`
}

// stream gathers the chunks of a reply.
type stream struct {
	emit           func(llm.Delta)
	thinking, text strings.Builder
	calls          []llm.Part
	size           int
	token          string // the latest, without white space
	repeats        int
	end            chunk
}

func (s *stream) add(c chunk) error {
	s.write(&s.thinking, llm.DeltaThinking, c.Message.Thinking)
	s.write(&s.text, llm.DeltaText, c.Message.Content)
	for _, wire := range c.Message.Calls {
		call := llm.Call{ID: cmp.Or(wire.ID, "call_"+rand.Text()), Name: wire.Function.Name, Args: string(wire.Function.Args)}
		if call.Args == "" || call.Args == "null" {
			call.Args = "{}"
		}
		s.size += len(call.ID) + len(call.Name) + len(call.Args)
		s.calls = append(s.calls, llm.Part{Call: &call})
		s.emit(llm.Delta{Kind: llm.DeltaCall, Text: call.Args})
	}
	if c.Done {
		s.end = c
	}
	if s.size > maxReply {
		return &llm.Error{Kind: llm.Rejected, Message: fmt.Sprintf("Ollama's reply is over %d MB", maxReply>>20), Hint: "try another model"}
	}
	return nil
}

func (s *stream) write(to *strings.Builder, kind llm.DeltaKind, fragment string) {
	if fragment == "" {
		return
	}
	if token := strings.TrimSpace(fragment); token == s.token {
		s.repeats++
	} else {
		s.token, s.repeats = token, 0
	}
	s.size += len(fragment)
	to.WriteString(fragment)
	s.emit(llm.Delta{Kind: kind, Text: fragment})
}

func (s *stream) finish(model card, req llm.Request) (llm.Reply, error) {
	usage := llm.Usage{Input: s.end.Input, Output: s.end.Output, CacheRead: s.end.Cached}
	cut := s.end.DoneReason == "length"
	switch {
	case !s.end.Done && s.repeats >= repeatLimit:
		return llm.Reply{}, &llm.Error{Kind: llm.Malformed, Message: "Ollama stopped the model, which kept repeating one token", Hint: hintRepeat}
	case !s.end.Done:
		return llm.Reply{}, brokenStream(io.ErrUnexpectedEOF)
	// Where the reply itself took most of the window, a lighter prompt would not help.
	case cut && usage.Input+usage.Output >= model.Window && usage.Input > usage.Output:
		return llm.Reply{}, &llm.Error{
			Kind: llm.Overflow, Usage: usage, Hint: hintOverflow,
			Message: fmt.Sprintf("the context of %d tokens filled up before the reply ended", model.Window),
		}
	// Ollama swallows a call with an unknown name or broken JSON.
	case s.size == 0 && !cut && usage.Output > emptyReplyTokens && len(req.Tools) > 0 && !req.AnswerOnly:
		return llm.Reply{}, &llm.Error{Kind: llm.Malformed, Usage: usage, Message: "Ollama dropped a tool call that it could not parse", Hint: hintCall}
	}
	message := llm.Message{Role: llm.Assistant, Model: model.Name}
	if s.thinking.Len() > 0 {
		message.Parts = append(message.Parts, llm.Part{Reasoning: &llm.Reasoning{Text: s.thinking.String()}})
	}
	if s.text.Len() > 0 {
		message.Parts = append(message.Parts, llm.Part{Text: s.text.String()})
	}
	message.Parts = append(message.Parts, s.calls...)
	return llm.Reply{Message: message, Usage: usage, Cut: cut}, nil
}
