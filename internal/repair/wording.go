package repair

import (
	"fmt"
	"slices"
	"strings"

	"miniagentic/llm"
)

// This file holds all that the text protocol says to a model. It is written
// for the smallest ones, which follow an example better than a rule.

const rules = `Reply with one JSON object.
To use a tool: {"name": "TOOL", "arguments": {...}}
When the task is done: {"answer": "your reply to the user"}
Requests that start with "Example:" are made up.`

type example struct {
	request string
	steps   []exampleStep
	answer  string
}

type exampleStep struct{ tool, args, result string }

// A model that is lost copies the last example, so that one changes nothing.
// Without the edit, it reads a file and then only claims the change.
var examples = []example{
	{"Run git status", []exampleStep{
		{"run", `{"command": "git status"}`, "exit_code=0\nnothing to commit\n\nSTATE last exit code: 0"},
	}, "There is nothing to commit."},
	{"Make area in shapes.py use the height", []exampleStep{
		{"read", `{"path": "shapes.py"}`, "1|def area(w, h):\n2|    return w * w"},
		{"edit", `{"path": "shapes.py", "old": "return w * w", "new": "return w * h"}`, "Edited shapes.py. It now reads:\n1|def area(w, h):\n2|    return w * h"},
	}, "area now uses the height."},
	{"Which colour is set in app.ini?", []exampleStep{
		{"read", `{"path": "app.ini"}`, "1|colour = red"},
	}, "The colour is red."},
}

func instructions(tools []llm.ToolSpec) string {
	var text strings.Builder
	text.WriteString("Tools (? marks an optional argument):\n")
	for _, tool := range tools {
		fmt.Fprintf(&text, "- %s(%s): %s\n", tool.Name, signature(tool), strings.Join(strings.Fields(tool.Description), " "))
	}
	return text.String() + "\n" + rules
}

// exampleTurns opens a conversation with the examples whose tools are on offer.
// Given the same in its system text, a tiny model repeats its call and never answers.
func exampleTurns(tools []llm.ToolSpec) []llm.Message {
	var turns []llm.Message
	for _, example := range examples {
		if slices.ContainsFunc(example.steps, func(step exampleStep) bool { return !slices.Contains(toolNames(tools), step.tool) }) {
			continue
		}
		turns = append(turns, llm.UserText("Example: "+example.request))
		for _, step := range example.steps {
			turns = append(turns, llm.AssistantText(callText(step.tool, step.args)), llm.UserText(resultText(step.tool, step.result)))
		}
		turns = append(turns, llm.AssistantText(answerText(example.answer)))
	}
	return turns
}

func signature(tool llm.ToolSpec) string {
	params := parseSchema(string(tool.Schema))
	words := slices.Clone(params.names)
	for i, name := range params.names {
		if !params.requires(name) {
			words[i] += "?"
		}
		switch param := params.properties[name]; {
		case param.enum != "":
			words[i] += ": " + param.enum
		case !param.allows("string"):
			words[i] += ": " + param.typeName()
		}
	}
	return strings.Join(words, ", ")
}

func resultText(tool, result string) string {
	return "Result of " + tool + ":\n" + result
}

// recall repeats a short request after a long result, in which a small model loses sight of it.
func recall(request string, result llm.Message) string {
	const short, long = 300, 600 // bytes
	if request == "" || len(request) > short || len(result.Text()) < long {
		return ""
	}
	return "\n\nThe request was: " + request
}
