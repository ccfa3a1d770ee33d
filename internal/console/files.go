package console

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"miniagentic/internal/home"
	"miniagentic/internal/toolbox"
	"miniagentic/tool"
	"miniagentic/workspace"
)

// browseLimit bounds what a browsing command prints, in bytes.
const browseLimit = 200_000

// browse makes a command of a reading tool, uncaged, whose words fill the named parameters.
func browse(name string, required int, parameters ...string) func(*Console, call) error {
	return func(c *Console, out call) error {
		args, err := c.bind(out.arg, required, parameters)
		if err != nil {
			return err
		}
		ws, err := workspace.Open(c.Agent.Workspace(), workspace.Options{Uncaged: true})
		if err != nil {
			return err
		}
		defer ws.Close()
		f := toolbox.NewFiles(ws, toolbox.FileOptions{})
		t, _ := tool.Set{f.Ls(), f.Tree(), f.Find(), f.Grep(), f.Read()}.Find(name)
		result, err := t.Call(tool.WithScope(out, tool.Scope{Limit: browseLimit}), args)
		if missing, ok := errors.AsType[*fs.PathError](err); ok && !exists(ws.Dir(), missing.Path) {
			return fmt.Errorf("there is no %s", missing.Path) // the tool's advice is for a model
		}
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(out, strings.TrimSuffix(result.Text, "\n"))
		return err
	}
}

func (c *Console) bind(arg string, required int, parameters []string) (json.RawMessage, error) {
	dir, values := c.Agent.Workspace(), words(arg)
	if parameters[0] == "path" && arg != "" && exists(dir, arg) {
		values = []string{arg} // a path with spaces needs no quotes
	}
	if len(values) < required || len(values) > len(parameters) {
		return nil, ErrUsage
	}
	args := map[string]any{}
	for i, value := range values {
		switch name := parameters[i]; name {
		case "path":
			args[name] = home.Expand(DropMentions(value, dir))
		case "pattern", "glob":
			args[name] = value
		default:
			number, err := strconv.Atoi(value)
			if err != nil {
				return nil, ErrUsage
			}
			args[name] = number
		}
	}
	return json.Marshal(args)
}

func (c *Console) path(out call) error {
	if out.arg == "" {
		fmt.Fprintln(out, c.Agent.Workspace())
		return nil
	}
	dir := c.Agent.Workspace()
	if err := c.Agent.SetWorkspace(absolute(dir, unquote(DropMentions(out.arg, dir)))); err != nil {
		return err
	}
	c.moved = true
	fmt.Fprintf(out, "Now in %s, with a new conversation.\n", c.Agent.Workspace())
	return nil
}

func (c *Console) jobs(out call) error {
	if out.arg != "" {
		id, err := numberAfter("stop", out.arg)
		if err != nil {
			return err
		}
		if err := c.Agent.StopJob(id); err != nil {
			return err
		}
	}
	var rows [][]any
	for _, job := range c.Agent.Jobs() {
		status := "running"
		if !job.Running {
			status = fmt.Sprint("exit ", job.Code)
		}
		rows = append(rows, []any{job.ID, status, Brief(job.Command, 60), job.Log})
	}
	return writeList(out, rows, "No background commands.")
}
