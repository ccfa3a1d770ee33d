package undo

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
)

// LastChanged lists the paths that the step's latest write or command changed,
// without those in ignored folders, where builds and tests leave their output.
func (st *Step) LastChanged() (changed []string, err error) {
	if st.journal == nil || len(st.journal.spans) == 0 {
		return nil, nil
	}
	last := st.journal.spans[len(st.journal.spans)-1]
	if slices.EqualFunc(last.before, last.after, func(a, b mark) bool { return identical(a.Node, b.Node) }) {
		return nil, nil // as after most commands, which need not wait for the store
	}
	err = st.inChanges(&journal{spans: []span{last}}, func(changes *changeSet) error {
		changed = st.store.names(slices.DeleteFunc(changes.worthUndoing(), func(c change) bool { return st.journal.inIgnoredFolder(c.path) }))
		return nil
	})
	return changed, err
}

// Original returns what a file that the step has changed held before, or nil if
// the step made it. The path is relative to the workspace.
func (st *Step) Original(path string) (data []byte, err error) {
	errUnknown := errors.New("there is no copy of " + path)
	if st.journal == nil {
		return nil, errUnknown
	}
	err = st.inChanges(st.journal, func(changes *changeSet) error {
		switch c, changed := changes.byPath[filepath.Join(st.store.workspace, path)]; {
		case changed && c.from == nil:
			return nil
		case !changed || !c.from.isFile() || c.from.unsaved() || c.from.hasOwnFile():
			return errUnknown
		default:
			content, err := changes.pack.read(c.from.Blob)
			data = append([]byte{}, content...)
			return err
		}
	})
	return data, err
}

func (st *Step) inChanges(of *journal, use func(*changeSet) error) error {
	return st.store.explain(st.store.locked(context.Background(), func(sh *shelf) error {
		p, err := sh.packOf(st.item)
		if err != nil {
			return err
		}
		changes, err := of.changes(p)
		if err != nil {
			return err
		}
		return use(changes)
	}))
}
