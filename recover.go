package miniagentic

import (
	"fmt"
	"os"
	"path/filepath"

	"miniagentic/internal/termtext"
	"miniagentic/internal/undo"
)

// Recoverable is a path of which copies are kept. Path is relative to the
// workspace, Time and Size are those of the newest copy, and Copies counts the
// different contents.
type Recoverable = undo.Recoverable

// Recovered is a copy that was put back: that of Path, under the name As.
type Recovered = undo.Recovered

// Recoverable lists, newest first, what [Agent.Undo] and [Agent.Redo] have
// removed, overwritten or been unable to put back in the last 30 days.
func (a *Agent) Recoverable() (kept []Recoverable, err error) {
	if a.project.Undo == nil {
		return nil, errNoUndo
	}
	a.project.WithJobsRecorded(func() { kept, err = a.project.Undo.Recoverable() })
	return kept, err
}

// Recover puts back the newest copy of a file, or of each file in a folder,
// that is not there already. It overwrites nothing: a copy whose place is taken
// goes beside it.
func (a *Agent) Recover(path string) (recovered []Recovered, err error) {
	if err := a.mayRevert(); err != nil {
		return nil, err
	}
	a.project.WithJobsRecorded(func() { recovered, err = a.project.Undo.Recover(path) })
	return recovered, err
}

// Unlock lets commands change a file or folder even where undo has no copy of
// it, until the agent closes or moves. It opens nothing else that the sandbox protects.
func (a *Agent) Unlock(path string) error {
	name := termtext.Name(path)
	if !filepath.IsAbs(path) {
		path = filepath.Join(a.Workspace(), path)
	}
	path, err := filepath.EvalSymlinks(path)
	if os.IsNotExist(err) {
		return fmt.Errorf("there is no %s", name)
	} else if err == nil {
		a.project.Shell.Unlock(path)
	}
	return err
}
