package repair

import (
	"context"
	"slices"
	"strings"

	"miniagentic/internal/repair/textcall"
	"miniagentic/llm"
)

// thinkTags is the format of reasoning that was written in <think> tags.
const thinkTags = "think-tags"

// endTokens is the most that a model spends on saying nothing.
const endTokens = 4

const (
	cutMessage = "the token limit cut off the model's tool call"
	cutHint    = "Your call was cut off by the length limit and did not run. " +
		"Send a shorter one: write a long file in parts, or edit only the lines that change."
)

// native returns model with the calls in its text recovered.
func native(model llm.Model) llm.Model {
	return llm.ModelFunc(func(ctx context.Context, req llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
		reply, found, err := scan(ctx, model, req, scanOptions(req.Tools), emit)
		if err != nil {
			return llm.Reply{}, err
		}
		return rebuild(req, reply, found)
	})
}

func scanOptions(tools []llm.ToolSpec) textcall.Options {
	return textcall.Options{Tools: toolNames(tools), Known: func(name string) bool {
		_, ok := findTool(tools, name)
		return ok
	}}
}

// scan sends req, and takes the reply's text apart while it streams.
func scan(ctx context.Context, model llm.Model, req llm.Request, options textcall.Options, emit func(llm.Delta)) (llm.Reply, textcall.Result, error) {
	scanner := textcall.NewScanner(options, emit)
	reply, err := model.Chat(ctx, req, func(delta llm.Delta) {
		switch delta.Kind {
		case llm.DeltaText:
			scanner.Feed(delta.Text)
			return
		case llm.DeltaRetry:
			scanner = textcall.NewScanner(options, emit)
		}
		emit(delta)
	})
	if err != nil {
		return llm.Reply{}, textcall.Result{}, err
	}
	// The message is what counts: a model need not stream all of it.
	rest, streamed := strings.CutPrefix(reply.Message.Text(), scanner.Input())
	if !streamed {
		scanner = textcall.NewScanner(options, func(llm.Delta) {})
	}
	scanner.Feed(rest)
	return reply, scanner.Close(reply.Cut), nil
}

// rebuild puts what was found in a reply's text in place of that text.
func rebuild(req llm.Request, reply llm.Reply, found textcall.Result) (llm.Reply, error) {
	if len(reply.Message.Calls()) > 0 {
		found.Calls = nil // the text only echoes them
	} else if err := failure(req, reply, found); err != nil {
		return llm.Reply{}, err
	}
	if found.Text == reply.Message.Text() {
		return reply, nil
	}
	var parts []llm.Part
	if found.Thinking != "" {
		parts = append(parts, llm.Part{Reasoning: &llm.Reasoning{Text: found.Thinking, Format: thinkTags}})
	}
	if strings.TrimSpace(found.Text) != "" {
		parts = append(parts, llm.Part{Text: found.Text})
	}
	for _, call := range found.Calls {
		parts = append(parts, llm.Part{Call: &call})
	}
	isText := func(part llm.Part) bool { return part.Text != "" }
	first := slices.IndexFunc(reply.Message.Parts, isText)
	reply.Message.Parts = slices.Insert(slices.DeleteFunc(slices.Clone(reply.Message.Parts), isText), first, parts...)
	return reply, nil
}

// failure returns the error for a reply that was meant to hold a call and does not.
func failure(req llm.Request, reply llm.Reply, found textcall.Result) error {
	if req.AnswerOnly || len(req.Tools) == 0 {
		return nil
	}
	text := reply.Message.Text()
	silent := strings.TrimSpace(text) == "" &&
		!slices.ContainsFunc(reply.Message.Parts, func(part llm.Part) bool { return part.Reasoning != nil })
	swallowed := silent && reply.Usage.Output > endTokens+len(text)
	switch {
	case reply.Cut && (swallowed || found.Fault != textcall.None):
		return malformed(cutMessage, cutHint, reply.Usage)
	case found.Fault == textcall.Unclear:
		return malformed("the model wrote a tool call in the middle of its text",
			"Nothing ran, because your reply mixed a tool call with text. To run the call, send it alone. "+
				"To only show it, put it in a ```text block.", reply.Usage)
	case swallowed || found.Fault == textcall.Broken:
		return malformed("the model wrote a tool call that cannot be read",
			"Your tool call could not be read and did not run. Send it again, complete, with valid JSON arguments "+
				"and every quote and bracket closed. "+listTools(req.Tools), reply.Usage)
	}
	return nil
}
