package llm

import (
	"fmt"
	"reflect"
	"slices"
)

// Change is an edit to a conversation: keep its first Keep messages, then add Add.
// Appending, withdrawing and compacting are all changes, so a log of them is a session.
type Change struct {
	Keep int       `json:"keep"`
	Add  []Message `json:"add,omitempty"`
}

// Apply returns the changed history. Earlier views of history stay as they were.
func (c Change) Apply(history []Message) []Message {
	if c.Keep < len(history) {
		history = history[:c.Keep:c.Keep]
	}
	return append(history, c.Add...)
}

// Between returns the smallest change that turns one history into another.
func Between(from, to []Message) Change {
	keep := 0
	for keep < min(len(from), len(to)) && reflect.DeepEqual(from[keep], to[keep]) {
		keep++
	}
	return Change{Keep: keep, Add: to[keep:]}
}

// Unanswered returns the calls of the last reply that have no result yet.
func Unanswered(history []Message) []Call {
	results := 0
	for _, message := range slices.Backward(history) {
		if message.Role != Tool {
			calls := message.Calls()
			return calls[min(results, len(calls)):]
		}
		results++
	}
	return nil
}

// CheckPairing reports the first breach of the rule that providers enforce:
// each call has an id of its own and is followed, in order, by exactly one result.
func CheckPairing(history []Message) error {
	var pending []Call
	used := map[string]bool{}
	for i, message := range history {
		if message.Role == Tool {
			if len(pending) == 0 || message.Result == nil || message.Result.CallID != pending[0].ID {
				return fmt.Errorf("message %d is a result that answers no pending call", i)
			}
			pending = pending[1:]
			continue
		}
		if len(pending) > 0 {
			break
		}
		pending = message.Calls()
		for _, call := range pending {
			if call.ID == "" || used[call.ID] {
				return fmt.Errorf("message %d has a call with the empty or reused id %q", i, call.ID)
			}
			used[call.ID] = true
		}
	}
	if len(pending) > 0 {
		return fmt.Errorf("call %q has no result", pending[0].ID)
	}
	return nil
}
