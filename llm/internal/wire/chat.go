package wire

import (
	"context"
	"maps"
	"slices"
	"sync"

	"miniagentic/llm"
)

// Feature is something in a request that not every server or model takes.
// Their names say little about that, so a client tries it and reads the refusal.
type Feature struct {
	// Words tell a refusal of this feature from others. They are in lower case.
	Words []string
	// Notice, if set, tells the user what doing without it means.
	Notice string
}

// Refusals of these withhold the history's images or reasoning, which would
// otherwise fail every later request too. Newer ones are tried afresh.
var (
	images    = &Feature{[]string{"image", "multimodal"}, "The model refused the conversation's images, so they are left out."}
	reasoning = &Feature{Words: []string{"signature", "encrypted", "type 'reasoning'", "cannot be modified", "'rs_"}}
)

// Exchange is a request ready to send, and the reader of its reply.
type Exchange struct {
	Path    string
	Body    []byte
	Decoder Decoder
}

// Negotiator sends requests, and remembers what the server has refused.
// The zero value is ready, and is safe for concurrent use.
type Negotiator struct {
	mu      sync.Mutex
	refused refusals
}

// refusals holds features, and parts of messages.
type refusals map[any]bool

// Draft is one attempt at a request.
type Draft struct {
	Facts
	// Request holds only parts that the model may take.
	llm.Request

	refused refusals
	tried   []*Feature
}

// Try reports whether the request may use a feature, and if so notes that it does.
func (d *Draft) Try(feature *Feature) bool {
	if d.refused[feature] {
		return false
	}
	d.tried = append(d.tried, feature)
	return true
}

// Chat sends the exchange that build makes of req. While the server refuses a
// feature that was tried, it builds and sends another. Calls of build never overlap.
func (n *Negotiator) Chat(ctx context.Context, catalog *Catalog, req llm.Request, emit func(llm.Delta), build func(*Draft) (Exchange, error)) (llm.Reply, error) {
	facts, err := catalog.Facts(ctx)
	if err != nil {
		return llm.Reply{}, err
	}
	n.mu.Lock()
	refused := refusals{}
	maps.Copy(refused, n.refused)
	n.mu.Unlock()

	var notices []string
	for {
		draft := &Draft{Facts: facts, Request: req, refused: refused}
		draft.Messages = draft.sendable(req.Messages)
		n.mu.Lock()
		exchange, err := build(draft)
		n.mu.Unlock()
		if err != nil {
			return llm.Reply{}, &llm.Error{Message: "cannot encode the request: " + err.Error(), Hint: "check that every schema is valid JSON"}
		}
		reply, started, err := catalog.Server.stream(ctx, exchange)
		if err == nil {
			// Only success shows that the refusals were read rightly.
			n.mu.Lock()
			n.refused = refused
			n.mu.Unlock()
			for _, notice := range notices {
				emit(llm.Delta{Kind: llm.DeltaNotice, Text: notice})
			}
			reply.Message.Role, reply.Message.Model = llm.Assistant, facts.Name
			return reply, nil
		}
		feature := draft.giveUp(err)
		if feature == nil || started {
			return llm.Reply{}, err
		}
		if feature.Notice != "" {
			notices = append(notices, feature.Notice)
		}
	}
}

// giveUp marks as refused, and returns, the feature that err complains of, if any.
func (d *Draft) giveUp(err error) *Feature {
	switch {
	case mentions(err, reasoning.Words...) && d.withhold(func(p llm.Part) bool { return p.Reasoning != nil }):
		return reasoning
	case mentions(err, images.Words...) && d.withhold(func(p llm.Part) bool { return p.Image != nil }):
		return images
	}
	for _, feature := range d.tried {
		if mentions(err, feature.Words...) {
			d.refused[feature] = true
			return feature
		}
	}
	return nil
}

func (d *Draft) withhold(matches func(llm.Part) bool) (found bool) {
	for _, message := range d.Messages {
		for _, part := range message.Parts {
			if matches(part) {
				d.refused[part], found = true, true
			}
		}
	}
	return found
}

// sendable leaves out other models' reasoning, and what this one cannot take.
func (d *Draft) sendable(history []llm.Message) []llm.Message {
	messages := slices.Clone(history)
	for i, message := range messages {
		unfit := func(p llm.Part) bool {
			return p.Image != nil && (!d.Vision || d.refused[p]) || p.Reasoning != nil && (message.Model != d.Name || d.refused[p])
		}
		if !slices.ContainsFunc(message.Parts, unfit) {
			continue
		}
		messages[i].Parts = slices.DeleteFunc(slices.Clone(message.Parts), unfit)
		if len(messages[i].Images()) < len(message.Images()) {
			messages[i].Parts = append(messages[i].Parts, llm.Part{Reminder: "[An image is left out: this model cannot take it.]"})
		}
	}
	return messages
}
