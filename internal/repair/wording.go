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

// examples change nothing, because a model that is lost will copy one: shown an
// edit, a tiny model edits when it is asked a question.
var examples = []struct{ request, tool, args, result, answer string }{
	{"Run git status", "run", `{"command": "git status"}`, "exit_code=0\nnothing to commit\n\nSTATE last exit code: 0", "There is nothing to commit."},
	{"Which port is set in app.ini?", "read", `{"path": "app.ini"}`, "1|port = 81", "The port is 81."},
}

func instructions(tools []llm.ToolSpec) string {
	var text strings.Builder
	text.WriteString("Tools (? marks an optional argument):\n")
	for _, tool := range tools {
		fmt.Fprintf(&text, "- %s(%s): %s\n", tool.Name, signature(tool), strings.Join(strings.Fields(tool.Description), " "))
	}
	return text.String() + "\n" + rules
}

// exampleTurns opens a conversation with the examples whose tool is on offer.
// Given the same in its system text, a tiny model repeats its call and never answers.
func exampleTurns(tools []llm.ToolSpec) []llm.Message {
	var turns []llm.Message
	for _, example := range examples {
		if slices.Contains(toolNames(tools), example.tool) {
			turns = append(turns,
				llm.UserText("Example: "+example.request), llm.AssistantText(callText(example.tool, example.args)),
				llm.UserText(resultText(example.tool, example.result)), llm.AssistantText(answerText(example.answer)))
		}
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
