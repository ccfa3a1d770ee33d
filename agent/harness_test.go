package agent_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"miniagentic/agent"
	"miniagentic/llm"
	"miniagentic/llm/llmtest"
	"miniagentic/tool"
)

type memoryLog struct {
	messages []llm.Message
	err      error
}

func (l *memoryLog) Messages() []llm.Message { return l.messages }

func (l *memoryLog) Record(change llm.Change) error {
	l.messages = change.Apply(l.messages)
	return l.err
}

// rig is a loop with a scripted model and tools that work on a map.
type rig struct {
	agent.Loop
	t     *testing.T
	model *llmtest.Model
	log   memoryLog

	mu     sync.Mutex
	files  map[string]string
	ran    []string
	events []agent.Event
}

func newRig(t *testing.T, model *llmtest.Model) *rig {
	r := &rig{t: t, model: model, files: map[string]string{"a": "alpha", "b": "beta"}}
	r.Loop = agent.Loop{Model: model, System: "system", Log: &r.log, Limits: agent.DefaultLimits}

	type args struct{ Path, Content, Command string }
	define := func(name string, effect tool.Effect, run func(args) (tool.Result, error)) tool.Tool {
		return tool.New(name, name, effect, func(_ context.Context, in args) (tool.Result, error) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.ran = append(r.ran, name+" "+in.Path+in.Command)
			return run(in)
		})
	}
	read := define("read", tool.Reads, func(in args) (tool.Result, error) {
		return tool.Result{Text: r.files[in.Path]}, nil
	})
	r.Tools = tool.Set{
		read,
		define("write", tool.Writes, func(in args) (tool.Result, error) {
			r.files[in.Path] = in.Content
			return tool.Result{Text: "written", Changed: []string{in.Path}}, nil
		}),
		define("run", tool.Executes, func(in args) (tool.Result, error) {
			switch in.Command {
			case "declined":
				return tool.Result{}, fmt.Errorf("the user said no: %w", tool.ErrDeclined)
			case "false":
				return tool.Result{Text: "exit_code=1", Failed: true, Exit: &tool.Exit{Code: 1}}, nil
			}
			return tool.Result{Text: "exit_code=0", Exit: &tool.Exit{}}, nil
		}),
	}
	return r
}

func scripted(t *testing.T, steps ...llmtest.Step) *rig { return newRig(t, llmtest.Script(steps...)) }

func read(path string) llmtest.Step { return llmtest.Call("read", fmt.Sprintf(`{"Path":%q}`, path)) }

func write(path, content string) llmtest.Step {
	return llmtest.Call("write", fmt.Sprintf(`{"Path":%q,"Content":%q}`, path, content))
}

func run(command string) llmtest.Step {
	return llmtest.Call("run", fmt.Sprintf(`{"Command":%q}`, command))
}

var done = llmtest.Say("done")

// try runs a request, showing each event to watch, and checks what holds however it ends.
func (r *rig) try(ctx context.Context, prompt string, watch func(agent.Event)) (agent.Result, error) {
	r.t.Helper()
	var last agent.Event
	var err error
	for last, err = range r.Run(ctx, llm.UserText(prompt)) {
		r.events = append(r.events, last)
		if watch != nil {
			watch(last)
		}
	}
	if err := llm.CheckPairing(r.log.messages); err != nil {
		r.t.Fatal(err)
	}
	result, ok := last.(agent.Result)
	if !ok {
		r.t.Fatalf("the last event is %#v", last)
	}
	return result, err
}

func (r *rig) ask(prompt string) agent.Result {
	r.t.Helper()
	result, err := r.try(r.t.Context(), prompt, nil)
	if err != nil {
		r.t.Fatal(err)
	}
	return result
}

// newest returns the content of the last message of request n.
func (r *rig) newest(n int) string {
	messages := r.model.Requests()[n].Messages
	return messages[len(messages)-1].Content()
}

func eventsOf[E agent.Event](r *rig) []E {
	var found []E
	for _, event := range r.events {
		if e, ok := event.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

func render(messages []llm.Message) string {
	var text strings.Builder
	for _, message := range messages {
		fmt.Fprintf(&text, "%s: %s %v\n", message.Role, message.Content(), message.Calls())
	}
	return text.String()
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%q does not contain %q", text, want)
	}
}
