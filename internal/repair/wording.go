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
When the task is done: {"answer": "your reply to the user"}`

// examples are shown when their tool is on offer.
var examples = []struct{ request, tool, args, result, answer string }{
	{"Which port is set in app.ini?", "read", `{"path": "app.ini"}`, "1|port = 81", "The port is 81."},
	{"Create todo.txt with the text buy milk", "write", `{"path": "todo.txt", "content": "buy milk\n"}`, "wrote todo.txt", "I created todo.txt."},
}

func instructions(tools []llm.ToolSpec) string {
	var text strings.Builder
	text.WriteString("Tools (? marks an optional argument):\n")
	for _, tool := range tools {
		fmt.Fprintf(&text, "- %s(%s): %s\n", tool.Name, signature(tool), strings.Join(strings.Fields(tool.Description), " "))
	}
	text.WriteString("\n" + rules)
	for _, example := range examples {
		if slices.Contains(toolNames(tools), example.tool) {
			fmt.Fprintf(&text, "\n\nExample:\nUser: %s\nYou: %s\nUser: %s\nYou: %s", example.request,
				callText(example.tool, example.args), resultText(example.tool, example.result), answerText(example.answer))
		}
	}
	return text.String()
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
