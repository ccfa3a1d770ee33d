// Package tool defines what a model can call: a name, a schema and a function.
package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"

	"miniagentic/llm"
)

// Effect is the most that a tool can do. Approval, undo, read-only mode and
// the loop's guards all go by it.
type Effect int

// The effects. The zero value is the most cautious one.
const (
	Executes  Effect = iota // may do anything
	Writes                  // changes the files that its result lists
	Remembers               // changes only the agent's own memory
	Reads                   // changes nothing, so it may run beside other reads
)

// Tool is something that a model can call.
type Tool struct {
	Name        string
	Description string
	// Schema is the JSON Schema of the arguments, an object.
	Schema json.RawMessage
	Effect Effect
	// Run does the work, and returns promptly once ctx ends. An error reaches
	// the model as JSON, with the path if it is an *fs.PathError.
	Run func(ctx context.Context, args json.RawMessage) (Result, error)
}

// Result is what a call produced.
type Result struct {
	// Text and Images are for the model.
	Text   string
	Images []llm.Image
	// Diff is for people: a unified diff of what the call changed.
	Diff string

	// Failed marks a call that ran and did not succeed.
	Failed bool
	// Changed lists the files whose content changed, relative to the workspace.
	Changed []string
	// Exit is set when a command ran to its end.
	Exit *Exit
	// Pinned keeps Text from being reduced to a stub.
	Pinned bool
	// Secrets lists the secret files that Text quotes.
	Secrets []string
}

// Exit is how a command ended.
type Exit struct {
	Code    int
	Sandbox string
}

// ErrDeclined is wrapped by the error of a call that was not allowed to run.
var ErrDeclined = errors.New("declined")

// New makes a tool of a typed function. The schema comes from the struct In:
// a field is required unless its json tag says omitempty or omitzero, and its
// jsonschema tag describes it. New panics if In has no schema.
func New[In any](name, description string, effect Effect, run func(context.Context, In) (Result, error)) Tool {
	return Tool{
		Name:        name,
		Description: description,
		Schema:      schemaOf[In](),
		Effect:      effect,
		Run: func(ctx context.Context, args json.RawMessage) (Result, error) {
			var in In
			if err := json.Unmarshal(args, &in); err != nil {
				return Result{}, fmt.Errorf("bad arguments: %w", err)
			}
			return run(ctx, in)
		},
	}
}

func schemaOf[In any]() json.RawMessage {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(fmt.Sprintf("tool.New: %v", err))
	}
	// Unknown keys and nulls are dropped before a call runs, so saying more
	// about them would only lengthen every prompt.
	schema.AdditionalProperties = nil
	for _, property := range schema.Properties {
		if len(property.Types) == 2 && property.Types[0] == "null" {
			property.Type, property.Types = property.Types[1], nil
		}
	}
	text, err := json.Marshal(schema)
	if err != nil {
		panic(fmt.Sprintf("tool.New: %v", err))
	}
	return text
}

// Around returns a copy of the tool that calls run instead, which usually calls t.Run.
func (t Tool) Around(run func(context.Context, json.RawMessage) (Result, error)) Tool {
	t.Run = run
	return t
}

// Call runs the tool, and turns a panic into an error.
func (t Tool) Call(ctx context.Context, args json.RawMessage) (result Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			result, err = Result{}, fmt.Errorf("%s crashed: %v", t.Name, cause)
		}
	}()
	return t.Run(ctx, args)
}
