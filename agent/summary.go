package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"miniagentic/llm"
	"miniagentic/tool"
)

const (
	maxSummary = 8000 // bytes
	// logExcerpt is how much of each call and result a summary is made from, in bytes.
	logExcerpt = 500
)

// summarised returns history with the messages before end replaced by the
// model's summary. The current request stays as it is.
func (r *request) summarised(ctx context.Context, history []llm.Message, end int) ([]llm.Message, error) {
	var kept []llm.Message
	old := history[:end]
	if r.promptAt >= 0 && r.promptAt < end {
		kept = append(kept, history[r.promptAt])
		old = slices.Delete(slices.Clone(old), r.promptAt, r.promptAt+1)
	}
	if len(old) == 0 {
		return history, nil
	}

	// A history left by a model with a larger window takes several passes.
	budget, summary := r.budget(), ""
	for _, page := range pages(old, budget/2) {
		var err error
		if summary, err = r.summarise(ctx, summary+page, budget); err != nil {
			return nil, fmt.Errorf("could not summarise the history, so it was kept: %w", err)
		}
	}

	message := llm.Reminder(summary)
	message.Parts = append(message.Parts, newestInstructions(old, budget/4)...)
	return slices.Concat(kept, []llm.Message{message}, history[end:]), nil
}

func (r *request) summarise(ctx context.Context, log string, budget int) (string, error) {
	if r.promptAt >= 0 {
		log = "The request in hand: " + tool.Clip(r.Log.Messages()[r.promptAt].Text(), budget/4) + "\n\n" + log
	}
	limit := min(budget/8, maxSummary)
	reply, err := r.chat(ctx, r.withPreamble(llm.Request{
		Messages:     []llm.Message{llm.Reminder(log + "\n" + fmt.Sprintf(summaryPrompt, limit/8))},
		AnswerOnly:   true,
		SkipThinking: true,
	}), func(llm.Delta) {})
	if err != nil {
		return "", err
	}
	summary := strings.TrimSpace(reply.Message.Text())
	if summary == "" {
		return "", errors.New("the model's summary was empty")
	}
	return summaryPrefix + tool.Clip(summary, limit) + "\n", nil
}

// pages renders messages as a log, in pieces of about pageSize bytes.
func pages(messages []llm.Message, pageSize int) []string {
	var done []string
	var page strings.Builder
	for _, message := range messages {
		entry := tool.Clip(logEntry(message), pageSize)
		if page.Len() > 0 && page.Len()+len(entry) > pageSize {
			done = append(done, page.String())
			page.Reset()
		}
		page.WriteString(entry)
	}
	return append(done, page.String())
}

func logEntry(message llm.Message) string {
	switch {
	case isSummary(message):
		return message.Parts[0].Reminder + "\n"
	case message.Result != nil && len(message.Result.Secrets) > 0:
		// A summary outlives the mark that keeps a secret from a hosted model.
		return "result: (the content of a secret file)\n"
	case message.Result != nil:
		return "result: " + tool.Clip(message.Text(), logExcerpt) + "\n"
	}
	entry := ""
	if text := message.Text(); text != "" {
		entry = string(message.Role) + ": " + text + "\n"
	}
	for _, call := range message.Calls() {
		entry += "call: " + call.Name + " " + tool.Clip(call.Args, logExcerpt) + "\n"
	}
	return entry
}

// newestInstructions carries the last pinned result past a summary, if it fits in room.
func newestInstructions(old []llm.Message, room int) []llm.Part {
	for _, message := range slices.Backward(old) {
		switch {
		case message.Result != nil && message.Result.Pinned && len(message.Text()) <= room:
			return []llm.Part{{Reminder: message.Text()}}
		case isSummary(message):
			return message.Parts[1:]
		}
	}
	return nil
}

func isSummary(message llm.Message) bool {
	return len(message.Parts) > 0 && strings.HasPrefix(message.Parts[0].Reminder, summaryPrefix)
}
