package tool

import (
	"fmt"
	"strings"

	"miniagentic/llm"
)

// Set is the tools on offer, in the order in which the model sees them.
type Set []Tool

// Find returns the tool with the given name.
func (s Set) Find(name string) (Tool, bool) {
	for _, t := range s {
		if t.Name == name {
			return t, true
		}
	}
	return Tool{}, false
}

// Missing returns the error for a name that is not in the set.
func (s Set) Missing(name string) error {
	return fmt.Errorf("there is no tool %q; use one of: %s", name, strings.Join(s.Names(), ", "))
}

// Names returns the tools' names.
func (s Set) Names() []string {
	names := make([]string, len(s))
	for i, t := range s {
		names[i] = t.Name
	}
	return names
}

// Specs describes the tools to a model.
func (s Set) Specs() []llm.ToolSpec {
	specs := make([]llm.ToolSpec, len(s))
	for i, t := range s {
		specs[i] = llm.ToolSpec{Name: t.Name, Description: t.Description, Schema: t.Schema}
	}
	return specs
}
