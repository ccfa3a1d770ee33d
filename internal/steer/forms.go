package steer

import (
	"context"
	"encoding/json"
	"io/fs"
	"path/filepath"
	"slices"

	"miniagentic/internal/repair"
	"miniagentic/internal/steer/intent"
	"miniagentic/llm"
)

// maxChoices bounds a list of paths, since a grammar grows slow with its size.
const maxChoices = 100

// BeforeReply says what the next reply may be. Only a model whose replies follow
// a grammar is held to it, and for any other the forms are never worked out.
func (g *Guide) BeforeReply(ctx context.Context) (_ context.Context, giveUp bool) {
	t := g.task
	if t.isStumbling() {
		return ctx, true
	}
	t.replies++
	return repair.WithForms(ctx, t.forms), false
}

// isStumbling reports whether a local model has trouble with its tools, on a task
// that attempts can take over. Each round of that takes as long as an attempt.
func (t *task) isStumbling() bool {
	return t.canTakeOver && t.maxAttempts() > 1 && len(t.changedCode()) == 0 && (t.replies > t.rounds && !t.reminded || t.refusals > 1)
}

// forms holds a tool to the calls that can work just now.
func (t *task) forms(name string) []repair.Form {
	const text, number = `{"type":"string","minLength":1}`, `{"type":"integer"}`
	_, isBuiltIn := t.project.BuiltIn(name)
	switch {
	case name == t.repeats.lastTool:
		return nil
	case !isBuiltIn:
		return repair.AnyForm(name)
	case t.request.Question && (name == "edit" || name == "write" || name == "mkdir"):
		return nil
	case t.request.Question && name == "run" && t.rounds == 0: // before it has looked, it starts whatever there is
		return nil
	}
	switch name {
	case "read":
		if paths := t.readable(); len(paths) > 0 {
			return []repair.Form{{"path": oneOf(paths)}}
		}
		return nil
	case "edit":
		paths, path := slices.DeleteFunc(append(t.project.Files.Seen.Paths(), t.mentioned...), filepath.IsAbs), text
		if len(paths) == 0 {
			return nil
		} else if len(paths) <= maxChoices {
			path = oneOf(paths)
		}
		return []repair.Form{
			{"path": path, "old": text, "start_line": repair.Absent, "end_line": repair.Absent},
			{"path": path, "old": repair.Absent, "start_line": number, "end_line": number},
		}
	case "write": // small models favour absolute paths that they have made up
		return []repair.Form{{"path": `{"type":"string","pattern":"^[^/~\"\\\\][^\"\\\\]*$"}`}}
	case "run": // small models fill in whatever is allowed, so the options wait until a failure may call for one
		if !t.commandFailed {
			return []repair.Form{{"timeout": repair.Absent, "background": repair.Absent, "network": repair.Absent}}
		}
	}
	return repair.AnyForm(name)
}

// readable lists the files that the model may ask to read. Those that the
// conversation has mentioned come first, so that in a large project a search
// opens the way to what it has found.
func (t *task) readable() []string {
	ws, paths := t.project.Workspace, slices.Clone(t.mentioned)
	for _, message := range slices.Backward(t.turn.History()) {
		if len(paths) < maxChoices && message.Role != llm.Assistant {
			named := intent.Paths(message.Content())
			paths = append(paths, t.existing(named[:min(len(named), 4*maxChoices)])...)
		}
	}
	visited := 0
	for _, root := range append(ws.Readable(), ws.Dir()) {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error { // what cannot be listed is no choice
			switch visited++; {
			case visited > 2*maxChoices:
				return fs.SkipAll
			case entry != nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules" || ws.IsHidden(path)):
				return fs.SkipDir
			}
			paths = append(paths, t.existing([]string{path})...)
			return nil
		})
	}
	return paths[:min(len(paths), 2*maxChoices)]
}

// existing returns those of the paths that are files, as the tools name them.
func (t *task) existing(paths []string) (files []string) {
	for _, path := range paths {
		if info, err := t.project.Workspace.Stat(path); err == nil && info.Mode().IsRegular() {
			if name, err := t.project.Workspace.Resolve(path); err == nil {
				files = append(files, name)
			}
		}
	}
	return files
}

func oneOf(texts []string) string {
	list, _ := json.Marshal(slices.Compact(slices.Sorted(slices.Values(texts)))) // strings always encode
	return `{"enum":` + string(list) + "}"
}
