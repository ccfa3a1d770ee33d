package steer

import (
	"encoding/json"
	"maps"
	"strings"

	"miniagentic/llm"
	"miniagentic/tool"
)

// How many rounds may bring nothing new before the request is stopped. A command
// or an outside tool may do work that does not show, such as pressing a key.
const (
	maxIdleRounds    = 2
	maxIdleExecution = 6
)

const (
	sameAsBefore = "You made this exact call before, and its result above still holds. Use it, or do something else."
	ranAgain     = "\n[You made this exact call before, with the same result.]"
)

// repeats notices a model that goes round in circles. It refuses no call: one is
// a repeat only if it gave the same result as before, and changed no file.
type repeats struct {
	earlier map[string]earlierCall
	// idle adds up the rounds that held nothing but repeats, and stops the request at 1.
	idle float64
	// weight is what the current round adds to that, unless it holds something new.
	weight       float64
	somethingNew bool
	// lastTool is the tool of a repeat in the latest round, and tool that of one in the current round.
	lastTool, tool string
}

type earlierCall struct{ id, result string }

// observe takes in a result, and says in it if it is a repeat. isWaiting tells
// that a background job is running, for which the model may be polling.
func (r *repeats) observe(effect tool.Effect, call llm.Call, result *tool.Result, isWaiting bool) {
	key := keyOf(call)
	before, made := r.earlier[key]
	switch {
	case len(result.Changed) > 0:
		r.earlier, r.idle, r.somethingNew = nil, 0, true
	case !made || before.result != result.Text || len(result.Images) > 0 || isWaiting:
		if r.earlier == nil {
			r.earlier = map[string]earlierCall{}
		}
		r.earlier[key], r.somethingNew = earlierCall{call.ID, result.Text}, true
	case effect == tool.Executes && !result.Failed:
		result.Text += ranAgain
		r.weight = max(r.weight, 1.0/maxIdleExecution)
		if result.Exit != nil {
			r.tool = call.Name
		}
	default:
		if r.weight, r.tool = 1.0/maxIdleRounds, call.Name; effect == tool.Reads && !result.Failed {
			result.Text, result.Pinned = sameAsBefore, false
		} else {
			result.Text += ranAgain
		}
	}
}

// endRound reports whether the request should be stopped.
func (r *repeats) endRound() (stuck bool) {
	if !r.somethingNew {
		r.idle += r.weight
	}
	r.lastTool, r.tool, r.weight, r.somethingNew = r.tool, "", 0, false
	return r.idle > 0.99
}

// retain forgets the calls whose results the model can no longer read.
func (r *repeats) retain(readable func(callID string) bool) {
	maps.DeleteFunc(r.earlier, func(_ string, call earlierCall) bool { return !readable(call.id) })
}

// keyOf identifies a call whatever the spacing and order of its arguments.
func keyOf(call llm.Call) string {
	decoder := json.NewDecoder(strings.NewReader(call.Args))
	decoder.UseNumber()
	var args any
	if decoder.Decode(&args) != nil {
		return call.Name + call.Args
	}
	sorted, _ := json.Marshal(args) // what was just decoded always encodes
	return call.Name + string(sorted)
}
