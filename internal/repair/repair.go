// Package repair stands between the loop and any model, so that the loop sees
// only well-formed replies. It forgives what has one meaning and never guesses.
package repair

import "miniagentic/llm"

// Wrap returns model with its replies repaired.
//
// Every call in a reply has an id of its own, a name that providers accept and
// a JSON object as arguments. Either these fit one of the request's tools, or
// Invalid says what to send instead. Calls written as text are recovered, and a
// model that cannot call tools is given them as text. A reply that holds a
// broken call in its text, loses its call or runs away is an llm.Malformed error.
func Wrap(model llm.Model, info llm.Info) llm.Model {
	return checked(bounded(&chooser{
		native: native(model),
		text:   textProtocol(model, info.Name),
		info:   info,
	}, info))
}

func malformed(message, hint string, usage llm.Usage) error {
	return &llm.Error{Kind: llm.Malformed, Message: message, Hint: hint, Usage: usage}
}
