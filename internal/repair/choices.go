package repair

import "context"

// Choices says what the next reply may be. It is never part of the prompt, so
// it can change with every round, and only a grammar holds a model to it.
type Choices struct {
	// Forms, if set, lists the forms that a call of a tool may take. With none,
	// the tool cannot be called.
	Forms func(tool string) []Form
	// MustCall says that an answer would be premature.
	MustCall bool
}

// Form gives some of a tool's parameters a stricter JSON Schema, and requires them.
type Form map[string]string

// Absent is the schema of a parameter that a [Form] leaves out.
const Absent = "false"

// AnyForm allows whatever the tool's own schema does.
func AnyForm() []Form { return []Form{nil} }

type choicesKey struct{}

// WithChoices returns a context that carries choices to a model from [Wrap].
func WithChoices(ctx context.Context, choices Choices) context.Context {
	return context.WithValue(ctx, choicesKey{}, choices)
}

func choicesOf(ctx context.Context) Choices {
	choices, _ := ctx.Value(choicesKey{}).(Choices)
	return choices
}
