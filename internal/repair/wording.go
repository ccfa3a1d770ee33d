package repair

import (
	"fmt"
	"slices"
	"strings"

	"miniagentic/internal/repair/vocabulary"
	"miniagentic/llm"
)

// This file holds all that the text protocol says to a model. It is written
// for the smallest ones, which follow an example better than a rule.

const rules = `Reply with one JSON object.
To use a tool: {"name": "TOOL", "arguments": {...}}
When the task is done: {"answer": "your reply to the user"}
Requests that start with "Example:" are made up.`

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
	for _, example := range vocabulary.Examples {
		if slices.ContainsFunc(example.Steps, func(step vocabulary.Step) bool { return !slices.Contains(toolNames(tools), step.Tool) }) {
			continue
		}
		turns = append(turns, llm.UserText("Example: "+example.Request))
		for _, step := range example.Steps {
			turns = append(turns, llm.AssistantText(callText(step.Tool, step.Args)), llm.UserText(resultText(step.Tool, step.Result)))
		}
		turns = append(turns, llm.AssistantText(answerText(example.Answer)))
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
