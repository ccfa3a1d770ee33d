package agent

import (
	"cmp"
	"fmt"

	"miniagentic/llm"
	"miniagentic/tool"
)

const (
	// Rough costs, in bytes of text, of what is not text.
	messageOverhead = 24
	imageSize       = 4000

	minBudget      = 1000
	minResultLimit = 400
)

// gauge learns from the server how much text fits, since tokenisers differ
// fourfold between English prose and Chinese or dense code.
type gauge struct {
	of            llm.Info
	bytesPerToken float64
	// ceiling is a history size below one that has overflowed.
	ceiling int
}

func (g *gauge) observe(bytes, tokens int) {
	if tokens > 0 {
		g.bytesPerToken = min(max(float64(bytes)/float64(tokens), 1), 4)
	}
}

func (g *gauge) tokens(bytes int) int { return int(float64(bytes) / cmp.Or(g.bytesPerToken, 3)) }

// budget is the history size above which it is lightened. It leaves a quarter
// of the window for the reply.
func (l *Loop) budget() int {
	budget := l.Limits.History
	if l.Info.Window > 0 {
		fits := int(float64(l.Info.Window*3/4)*cmp.Or(l.gauge.bytesPerToken, 3)) - l.preambleSize()
		budget = min(budget, max(fits, minBudget))
	}
	if l.gauge.ceiling > 0 {
		budget = min(budget, l.gauge.ceiling)
	}
	return budget
}

// checkFits refuses a prompt that no compaction could make room for.
func (l *Loop) checkFits(prompt llm.Message) error {
	const sparsest = 5 // bytes a token
	if bytes := size([]llm.Message{prompt}); l.Info.Window > 0 && bytes > l.Info.Window*sparsest {
		return &llm.Error{
			Kind:    llm.Overflow,
			Message: fmt.Sprintf("the request, of %d kB, is too long for a context window of %d tokens", bytes/1000, l.Info.Window),
			Hint:    "save the text in the workspace and name the file, so that the model can read it in parts",
		}
	}
	return nil
}

// resultLimit caps each result of a reply with so many calls, so that one
// round never takes more than half of the budget.
func (l *Loop) resultLimit(calls int) int {
	return min(max(l.budget()/max(4, 2*calls), minResultLimit), 2*tool.DefaultLimit)
}

// Used estimates how many tokens of the window the conversation takes.
func (l *Loop) Used() int {
	return l.gauge.tokens(l.preambleSize() + size(l.Log.Messages()))
}

func (l *Loop) preambleSize() int {
	n := len(l.System)
	for _, t := range l.Tools {
		n += len(t.Name) + len(t.Description) + len(t.Schema) + messageOverhead
	}
	return n
}

func size(history []llm.Message) int {
	n := 0
	for _, message := range history {
		n += messageOverhead
		for _, part := range message.Parts {
			n += len(part.Text) + len(part.Reminder)
			switch {
			case part.Call != nil:
				n += len(part.Call.Name) + len(part.Call.Args) + messageOverhead
			case part.Reasoning != nil:
				n += len(part.Reasoning.Text)
			case part.Image != nil:
				n += imageSize
			}
		}
	}
	return n
}
