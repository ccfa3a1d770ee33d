package repair

import "context"

// Forms lists the forms that a call of a tool may take in the next reply. With
// none, the tool cannot be called. They are never part of the prompt, so they
// can change with every round, and only a grammar holds a model to them.
type Forms func(tool string) []Form

// Form gives some of a tool's parameters a stricter JSON Schema, and requires them.
type Form map[string]string

// Absent is the schema of a parameter that a [Form] leaves out.
const Absent = "false"

// AnyForm allows whatever the tool's own schema does.
func AnyForm(string) []Form { return []Form{nil} }

type formsKey struct{}

// WithForms returns a context that carries forms to a model from [Wrap].
func WithForms(ctx context.Context, forms Forms) context.Context {
	return context.WithValue(ctx, formsKey{}, forms)
}

func formsOf(ctx context.Context) Forms {
	if forms, ok := ctx.Value(formsKey{}).(Forms); ok {
		return forms
	}
	return AnyForm
}
