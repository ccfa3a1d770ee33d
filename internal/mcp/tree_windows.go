package mcp

import (
	"os/exec"

	"miniagentic/internal/jobobject"
)

// tree is a process and its descendants.
type tree struct{ kill func() }

func startTree(cmd *exec.Cmd) (*tree, error) {
	kill, err := jobobject.Start(cmd)
	return &tree{kill}, err
}

// terminate does nothing: Windows has no polite signal for a process on another console.
func (t *tree) terminate() {}
