package toolbox

import (
	"context"

	"miniagentic/internal/edit"
	"miniagentic/internal/record"
	"miniagentic/tool"
)

// Put makes a change that the harness has worked out, under the same cage and
// undo as a model's edit. It refuses a file that no longer holds change.Before.
func (f *Files) Put(ctx context.Context, change record.Change) (tool.Result, error) {
	f.changing.Lock()
	defer f.changing.Unlock()
	d, err := f.load(change.Path)
	if err != nil {
		return tool.Result{}, err
	}
	if !record.Same(d.data, change.Before) {
		return tool.Result{}, d.errorf("nothing changed: someone else has changed the file meanwhile")
	}
	after, err := edit.Decode(change.After)
	if err != nil {
		return tool.Result{}, d.errorf("%w", err)
	}
	if err := f.store(ctx, d, change.After); err != nil {
		return tool.Result{}, err
	}
	return tool.Result{Text: "Edited " + d.name + ".", Changed: []string{d.target}, Diff: edit.Compare(d.Text, after.Text).Unified(d.name)}, nil
}
