package tool

import (
	"context"
	"io"
)

// DefaultLimit is the size of a result, in bytes, when the window is unknown.
const DefaultLimit = 30_000

// Scope is what a tool may know about the call that it serves.
type Scope struct {
	// CallID is the id of the model's call, if a model made it.
	CallID string
	// Limit is the most bytes that Result.Text should hold. A tool that cuts
	// its own result can say how to get the rest; a longer one loses its middle.
	Limit int
	// Vision is true when the model can see images.
	Vision bool
	// Output shows text to people while the call runs. It is safe for concurrent use.
	Output io.Writer
	// Notify tells the user something before the call goes on.
	Notify func(text string)
}

type scopeKey struct{}

// WithScope returns a context that carries scope to a tool.
func WithScope(ctx context.Context, scope Scope) context.Context {
	return context.WithValue(ctx, scopeKey{}, scope)
}

// ScopeOf returns the scope in ctx, with defaults for whatever is unset.
func ScopeOf(ctx context.Context) Scope {
	scope, _ := ctx.Value(scopeKey{}).(Scope)
	if scope.Limit <= 0 {
		scope.Limit = DefaultLimit
	}
	if scope.Output == nil {
		scope.Output = io.Discard
	}
	if scope.Notify == nil {
		scope.Notify = func(string) {}
	}
	return scope
}
