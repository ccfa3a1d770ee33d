package llm

import (
	"errors"
	"time"
)

// Error is a failed model request, classified so that callers need not read its text.
type Error struct {
	Kind ErrorKind
	// Message names the cause. It never holds a key.
	Message string
	// Hint is the next step: for the model if Kind is Malformed, else for the user.
	Hint string
	// Status is the HTTP status with which a hosted provider refused, if it did.
	Status int
	// RetryAfter is the pause that the server asked for, if any.
	RetryAfter time.Duration
	// Usage is what the failed request is known to have cost.
	Usage Usage
}

// ErrorKind says what can be done about an Error.
type ErrorKind int

// The kinds of Error.
const (
	Rejected    ErrorKind = iota // final: a wrong key, a spent quota, a bad request
	Unreachable                  // no connection to the server
	Transient                    // may pass unchanged: overload, a rate limit, a broken stream
	Crashed                      // a local server failed on this prompt; a lighter one may pass
	Overflow                     // the prompt does not fit the window
	Malformed                    // the model wrote a call that cannot be parsed
	NoTools                      // the model or server takes no tools
	NoModel                      // the server has no such model
	Declined                     // the provider's filter stopped the reply
)

func (e *Error) Error() string {
	if e.Hint == "" || e.Kind == Malformed {
		return e.Message
	}
	return e.Message + "; " + e.Hint
}

// IsKind reports whether err is an *Error of the given kind.
func IsKind(err error, kind ErrorKind) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Kind == kind
}
