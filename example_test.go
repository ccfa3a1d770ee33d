package miniagentic_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"miniagentic"
	"miniagentic/agent"
	"miniagentic/llm"
	"miniagentic/llm/llmtest"
	"miniagentic/tool"
)

// This example needs Ollama and the model; the others run as they are.
func Example() {
	a, err := miniagentic.New(miniagentic.Options{Workspace: ".", Model: "ministral-3:3b"})
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()

	answer, err := a.Ask(context.Background(), "List the files at the root")
	fmt.Println(answer, err)
}

func ExampleAgent_Stream() {
	model := llmtest.Script(llmtest.Call("read", `{"path":"go.mod","end_line":1}`), llmtest.Say("It is miniagentic."))
	a, err := miniagentic.New(miniagentic.Options{Client: model})
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()

	for event, err := range a.Stream(context.Background(), "What is this module called?") {
		switch event := event.(type) {
		case agent.ToolCall:
			fmt.Println("call:", event.Name, string(event.Args))
		case agent.Result:
			fmt.Println(event.Stop, event.Text, err)
		}
	}
	// Output:
	// call: read {"path":"go.mod","end_line":1}
	// answer It is miniagentic. <nil>
}

func Example_ownTool() {
	type query struct {
		City string `json:"city" jsonschema:"in English"`
	}
	weather := tool.New("weather", "Today's weather in a city.", tool.Reads, func(_ context.Context, in query) (tool.Result, error) {
		fmt.Println("looking up", in.City)
		return tool.Result{Text: "sunny"}, nil
	})

	model := llmtest.Script(llmtest.Call("weather", `{"city":"Lyon"}`), llmtest.Say("Leave the umbrella."))
	a, err := miniagentic.New(miniagentic.Options{Client: model, Tools: []tool.Tool{weather}})
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()

	fmt.Println(a.Ask(context.Background(), "Will it rain in Lyon?"))
	// Output:
	// looking up Lyon
	// Leave the umbrella. <nil>
}

// parrot is a model: it has the one method of llm.Model.
type parrot struct{}

func (parrot) Chat(_ context.Context, req llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	text := strings.ToUpper(req.Messages[len(req.Messages)-1].Text())
	emit(llm.Delta{Kind: llm.DeltaText, Text: text})
	return llm.Reply{Message: llm.AssistantText(text)}, nil
}

func Example_ownModel() {
	a, err := miniagentic.New(miniagentic.Options{Client: parrot{}})
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()

	fmt.Println(a.Ask(context.Background(), "hello"))
	// Output: HELLO <nil>
}

// The tools work without a model, in the same cage and with the same undo.
func ExampleAgent_Call() {
	dir, _ := os.MkdirTemp("", "project")
	defer os.RemoveAll(dir)
	home, _ := os.MkdirTemp("", "home")
	defer os.RemoveAll(home)

	a, err := miniagentic.New(miniagentic.Options{Workspace: dir, Home: home, Undo: true})
	if err != nil {
		log.Panic(err)
	}
	defer a.Close()
	ctx := context.Background()

	written, _ := a.Call(ctx, "write", map[string]any{"path": "hello.txt", "content": "hello\n"})
	fmt.Println("changed:", written.Changed)

	_, err = a.Call(ctx, "read", map[string]any{"path": "../elsewhere"})
	fmt.Println(tool.ErrorText(err))

	undone, _ := a.Undo()
	fmt.Println("restored:", undone.Restored)
	// Output:
	// changed: [hello.txt]
	// {"error":"outside the workspace","path":"../elsewhere"}
	// restored: [hello.txt]
}
