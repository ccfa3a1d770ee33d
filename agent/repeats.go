package agent

import (
	"encoding/json"
	"maps"
	"strings"

	"miniagentic/llm"
	"miniagentic/tool"
)

// repeats remembers the calls whose results still hold, so that none runs twice.
type repeats struct {
	made map[string]madeCall
	// caught counts rounds, not calls: the model gets to read one warning.
	caught, lastCaught int
	// stuckOn is the tool of the last repeat.
	stuckOn string
}

type madeCall struct {
	id, fingerprint string
	effect          tool.Effect
	failed          bool
}

func (p *repeats) exhausted() bool { return p.caught >= 2 }

// admit reports whether a call may run, and remembers it if so.
func (p *repeats) admit(t tool.Tool, call llm.Call, round int) bool {
	key, now := keyOf(call), madeCall{id: call.ID, effect: t.Effect}
	if t.Fingerprint != nil {
		now.fingerprint = t.Fingerprint(json.RawMessage(call.Args))
	}
	if before, made := p.made[key]; made && before.fingerprint == now.fingerprint {
		if p.lastCaught != round {
			p.caught, p.lastCaught = p.caught+1, round
		}
		p.stuckOn = call.Name
		return false
	}
	if p.made == nil {
		p.made = map[string]madeCall{}
	}
	p.made[key] = now
	return true
}

// observe forgets the other calls whose answer this one may have changed.
func (p *repeats) observe(t tool.Tool, call llm.Call, result tool.Result) {
	if len(result.Changed) > 0 {
		p.caught = 0
	}
	for key, made := range p.made {
		switch {
		case made.id == call.ID:
			made.failed = result.Failed
			p.made[key] = made
		case outdates(t.Effect, result, made):
			delete(p.made, key)
		}
	}
}

func outdates(effect tool.Effect, result tool.Result, earlier madeCall) bool {
	switch {
	case effect == tool.Executes || len(result.Changed) > 0:
		return true
	case result.Failed:
		return false
	case effect == tool.Reads:
		// A write refused because the file had not been read may now go through.
		return earlier.effect == tool.Writes && earlier.failed
	case effect == tool.Writes:
		// No content changed, but a folder may have appeared.
		return earlier.effect == tool.Reads || earlier.failed
	default:
		return earlier.effect == tool.Remembers
	}
}

// retain forgets the calls whose results the model can no longer read in history.
func (p *repeats) retain(history []llm.Message) {
	readable := map[string]bool{}
	for _, message := range history {
		if message.Result != nil && !isStub(message) {
			readable[message.Result.CallID] = true
		}
	}
	maps.DeleteFunc(p.made, func(_ string, made madeCall) bool { return !readable[made.id] })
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
