package project

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"miniagentic/internal/toolbox"
	"miniagentic/tool"
)

// origin says whose a tool is.
type origin int

const (
	builtIn origin = iota // it works through the cage or the sandbox
	outside               // the caller's or an MCP server's, of which only the effect is known
)

// chain puts around a tool all that stands between a model and the machine.
// Every tool gets the same chain, and each link goes by the tool's effect.
func (p *Project) chain(t tool.Tool, from origin) tool.Tool {
	for _, link := range slices.Backward([]func(tool.Tool, origin) tool.Tool{p.withSecretsKept, p.withApproval, p.withUndo}) {
		t = link(t, from)
	}
	return t
}

func (p *Project) withApproval(t tool.Tool, from origin) tool.Tool {
	if t.Effect != tool.Executes {
		return t
	}
	return t.Around(func(ctx context.Context, args json.RawMessage) (result tool.Result, err error) {
		if from == builtIn {
			args, err = p.approveCommand(ctx, args)
		} else {
			err = p.gate.tool(ctx, t.Name, args)
		}
		if err != nil {
			return result, err
		}
		return t.Run(ctx, args)
	})
}

// approveCommand returns the run tool's arguments with the network as it was granted.
func (p *Project) approveCommand(ctx context.Context, args json.RawMessage) (json.RawMessage, error) {
	var in toolbox.RunArgs
	err := json.Unmarshal(args, &in)
	if err != nil {
		return nil, fmt.Errorf("bad arguments: %w", err)
	}
	if line := in.ShellLine(); strings.TrimSpace(line) != "" {
		if in.Network, err = p.gate.command(ctx, line, in.Network); err != nil {
			return nil, err
		}
	}
	return json.Marshal(in)
}

// withUndo saves the workspace around a tool that may change any part of it.
// The built-in file tools name each path first, which costs far less.
func (p *Project) withUndo(t tool.Tool, from origin) tool.Tool {
	if t.Effect != tool.Executes && (t.Effect != tool.Writes || from == builtIn) {
		return t
	}
	return t.Around(func(ctx context.Context, args json.RawMessage) (result tool.Result, err error) {
		changed, unsaved := p.Undoable(ctx, from == builtIn, func() { result, err = t.Call(ctx, args) })
		result.Changed = slices.Compact(slices.Sorted(slices.Values(slices.Concat(changed, result.Changed))))
		p.Files.Changed.NoteCommand(result.Changed)
		return result, errors.Join(unsaved, err)
	})
}
