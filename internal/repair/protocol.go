package repair

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"miniagentic/internal/repair/loose"
	"miniagentic/llm"
)

// textProtocol returns model with its tools described in the system text, and
// its replies constrained to one call or an answer. A server may ignore the
// constraint, so replies are read like any other text.
func textProtocol(model llm.Model, name string) llm.Model {
	return llm.ModelFunc(func(ctx context.Context, req llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
		options := scanOptions(req.Tools)
		options.Answers = req.Schema == nil
		options.Known = func(string) bool { return true } // here, data would come inside an answer

		plain := req
		plain.Tools, plain.Messages = nil, append(exampleTurns(req.Tools), plainHistory(req.Messages)...)
		if len(req.Tools) > 0 {
			plain.System = strings.TrimLeft(req.System+"\n\n"+instructions(req.Tools), "\n")
			plain.Schema = replySchema(req, formsOf(ctx))
		}
		reply, found, err := scan(ctx, model, plain, options, emit)
		if err != nil {
			return llm.Reply{}, err
		}
		if len(reply.Message.Calls()) == 0 && (!req.AnswerOnly || len(found.Calls) == 0) {
			reply.Message.Verbatim = reply.Message.Text()
		}
		reply.Message.Model = name
		return rebuild(req, reply, found)
	})
}

// plainHistory returns a history with its calls and results as text.
func plainHistory(history []llm.Message) []llm.Message {
	plain := make([]llm.Message, 0, len(history))
	for i, message := range history {
		switch message.Role {
		case llm.Assistant:
			plain = append(plain, plainReply(message))
		case llm.Tool:
			if i == 0 || history[i-1].Role != llm.Tool { // some templates insist that roles alternate
				plain = append(plain, llm.Message{Role: llm.User})
			}
			last := &plain[len(plain)-1]
			last.Parts = append(last.Parts, llm.Part{Text: resultText(message.Result.Name, message.Content())})
			for _, image := range message.Images() {
				last.Parts = append(last.Parts, llm.Part{Image: &image})
			}
		default:
			plain = append(plain, message)
		}
	}
	return plain
}

func plainReply(message llm.Message) llm.Message {
	text := message.Verbatim
	if text == "" {
		var lines []string
		for _, call := range message.Calls() {
			lines = append(lines, callText(call.Name, call.Args))
		}
		if text = strings.Join(lines, "\n"); text == "" {
			text = answerText(message.Text())
		}
	}
	// Providers bind reasoning to the reply that it came with.
	parts := slices.DeleteFunc(slices.Clone(message.Parts), func(part llm.Part) bool {
		return part.Reasoning == nil || part.Reasoning.Format == thinkTags || message.Verbatim == ""
	})
	return llm.Message{Role: llm.Assistant, Model: message.Model, Parts: append(parts, llm.Part{Text: text})}
}

func callText(name, args string) string {
	return fmt.Sprintf(`{"name": %s, "arguments": %s}`, loose.Quote(name), args)
}

func answerText(text string) string { return `{"answer": ` + loose.Quote(text) + "}" }
