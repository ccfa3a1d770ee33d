package repair

import (
	"fmt"
	"strings"

	"miniagentic/internal/repair/vocabulary"
	"miniagentic/llm"
)

// findTool returns the tool that a written name stands for. It never goes by similarity.
func findTool(tools []llm.ToolSpec, written string) (llm.ToolSpec, bool) {
	// Control tokens leak in on either side: <|constrain|>run, run<|channel|>commentary.
	if _, after, ok := strings.Cut(written, "|>"); ok && strings.HasPrefix(written, "<|") {
		written = after
	}
	written, _, _ = strings.Cut(written, "<|")
	names := toolNames(tools)
	for _, name := range []string{written, written[strings.LastIndexAny(written, ".:/")+1:]} {
		if i := vocabulary.Tool(names, name); i >= 0 {
			return tools[i], true
		}
	}
	return llm.ToolSpec{}, false
}

func toolNames(tools []llm.ToolSpec) []string {
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Name
	}
	return names
}

func listTools(tools []llm.ToolSpec) string {
	if len(tools) == 0 {
		return "There are no tools: answer in text."
	}
	return "The tools are: " + strings.Join(toolNames(tools), ", ") + "."
}

func unknownTool(name string, tools []llm.ToolSpec) string {
	return fmt.Sprintf("There is no tool named %s. %s%s", name, vocabulary.InsteadOf(name), listTools(tools))
}
