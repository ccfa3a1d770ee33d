package steer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"miniagentic/internal/record"
	"miniagentic/internal/steer/locate"
	"miniagentic/tool"
)

// put makes all of the changes, or none. The user sees each as an edit.
func (t *task) put(ctx context.Context, changes []record.Change) error {
	t.outdate()
	for i, change := range changes {
		edit := tool.Tool{Name: "edit", Effect: tool.Writes, Run: func(ctx context.Context, _ json.RawMessage) (tool.Result, error) {
			return t.project.Files.Put(ctx, change)
		}}
		if _, err := t.turn.Call(ctx, edit, map[string]string{"path": change.Path}); err != nil {
			return errors.Join(err, t.takeBack(ctx, changes[:i]))
		}
	}
	return nil
}

// takeBack reverses changes, even in a request that was cancelled. A file that
// someone else has changed since is left as it is.
func (t *task) takeBack(ctx context.Context, changes []record.Change) (failed error) {
	t.outdate()
	for _, change := range slices.Backward(changes) {
		if _, err := t.project.Files.Put(context.WithoutCancel(ctx), change.Reversed()); err != nil {
			failed = errors.Join(failed, fmt.Errorf("could not take an attempt back: %w", err))
		}
	}
	return failed
}

// content returns what a file holds, or nil if there is none.
func (t *task) content(path string) (data []byte, readable bool) {
	const limit = 64 << 20
	data, err := t.project.Workspace.ReadFile(path, limit)
	return data, err == nil || errors.Is(err, fs.ErrNotExist)
}

// restore gives files an earlier content, whatever they hold now. Nil removes a file.
func (t *task) restore(ctx context.Context, contents map[string][]byte) (failed error) {
	t.outdate()
	for _, path := range slices.Sorted(maps.Keys(contents)) {
		if now, _ := t.content(path); !record.Same(now, contents[path]) {
			_, err := t.project.Files.Put(context.WithoutCancel(ctx), record.Change{Path: path, Before: now, After: contents[path]})
			failed = errors.Join(failed, err)
		}
	}
	return failed
}

// changedCode lists the changes that a check could tell anything about.
func (t *task) changedCode() []record.Change {
	return slices.DeleteFunc(t.project.Files.Changed.All(), func(change record.Change) bool { return !locate.IsSource(change.Path) })
}
