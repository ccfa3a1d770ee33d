package miniagentic

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"sync"

	"miniagentic/internal/session"
	"miniagentic/internal/undo"
	"miniagentic/llm"
)

// ErrNothingToUndo means that there is no step to undo, redo or show.
var ErrNothingToUndo = undo.ErrNothing

var errNoUndo = errors.New("changes are not being recorded; set Options.Undo")

// Reverted is what [Agent.Undo] or [Agent.Redo] did.
type Reverted struct {
	// Request is the request or shell line concerned.
	Request string
	// Restored lists the paths that were put back. Kept lists those left alone
	// because someone has changed them since.
	Restored, Kept []string
	// Unsaved lists the changed paths of which there was no copy, such as ignored folders.
	Unsaved []string
	// Git is true when git's refs, index or objects were put back.
	Git bool
}

// step is a request or shell line of the current conversation.
type step struct {
	label    string
	revision int  // where undoing or redoing it takes the conversation
	stored   bool // the undo store has it, because it changed files
}

// noteFormat ties a stored step to its place in a session, for any later process.
const noteFormat = "%s %d"

// beginStep opens a step. The function that it returns closes it, once, and lists the files changed.
func (a *Agent) beginStep(label string) func() []string {
	talk, changes := a.talk, a.project.changes
	revision, before := talk.log.Revision(), talk.log.Messages()
	changes.begin(label, fmt.Sprintf(noteFormat, talk.log.ID(), revision))
	return sync.OnceValue(func() []string {
		changed := changes.end()
		withdrawn := len(talk.log.Messages()) == len(before)
		if len(changed) > 0 || !withdrawn {
			talk.done, talk.undone = append(talk.done, step{label, revision, len(changed) > 0}), nil
		}
		return changed
	})
}

// Undo takes back the last request or shell line: it restores what that changed,
// by tools and by commands, and rewinds the conversation. Again goes further
// back, and on into earlier sessions of the workspace.
func (a *Agent) Undo() (Reverted, error) {
	return a.travel(&a.talk.done, &a.talk.undone, func(store *undo.Store) (undo.Report, error) {
		if err := a.checkLastIsOurs(store); err != nil {
			return undo.Report{}, err
		}
		report, err := store.Undo()
		if err == nil {
			err = a.rewindTo(report.Note)
		}
		return report, err
	})
}

// Redo reverses the last Undo.
func (a *Agent) Redo() (Reverted, error) {
	return a.travel(&a.talk.undone, &a.talk.done, (*undo.Store).Redo)
}

// travel moves a step from one stack to the other. Beyond the steps of this
// conversation, only the store knows what there is.
func (a *Agent) travel(from, to *[]step, restore func(*undo.Store) (undo.Report, error)) (Reverted, error) {
	store, log := a.project.changes.store, a.talk.log
	switch {
	case store == nil:
		return Reverted{}, errNoUndo
	case a.opts.ReadOnly:
		return Reverted{}, errReadOnly
	}
	here, known := log.Revision(), len(*from) > 0
	taken := step{stored: true}
	if known {
		taken = (*from)[len(*from)-1]
	}

	report := undo.Report{Entry: undo.Entry{Label: taken.label}}
	if taken.stored {
		var err error
		if report, err = restore(store); err != nil {
			return Reverted{}, err
		}
	}
	a.project.files.Forget()
	var err error
	if known {
		*from = (*from)[:len(*from)-1]
		err = rewind(log, taken.revision)
	}
	*to = append(*to, step{report.Label, here, taken.stored})
	return Reverted{report.Label, report.Restored, report.Kept, report.Unsaved, report.History}, err
}

// checkLastIsOurs keeps one agent from silently undoing the work of another.
func (a *Agent) checkLastIsOurs(store *undo.Store) error {
	last, exists, err := store.Last()
	if id, _ := parseNote(last.Note); err != nil || len(a.talk.done) == 0 || exists && id == a.Session() {
		return err
	}
	a.talk.done = nil
	if !exists {
		return ErrNothingToUndo
	}
	return fmt.Errorf("the last change here is from another session (%q); undo again to take it back", last.Label)
}

// rewindTo takes the session that a note names back to where the note was made.
func (a *Agent) rewindTo(note string) error {
	id, revision := parseNote(note)
	if id == a.Session() {
		if len(a.talk.done) > 0 {
			return nil // travel knows the place
		}
		return rewind(a.talk.log, revision)
	}
	// The files are back either way; a session that is gone or in use stays as it is.
	if other, err := session.Open(a.sessionsDir(), id, a.secrets()); err == nil {
		return errors.Join(rewind(other, revision), other.Close())
	}
	return nil
}

func parseNote(note string) (id string, revision int) {
	_, _ = fmt.Sscanf(note, noteFormat, &id, &revision) // a strange note names no session
	return id, revision
}

// rewind makes the history what it was at a revision. The log only grows, so
// that too can be undone.
func rewind(log *session.Session, revision int) error {
	now, then := log.Messages(), log.At(revision)
	shared := 0
	for shared < min(len(now), len(then)) && reflect.DeepEqual(now[shared], then[shared]) {
		shared++
	}
	if shared == len(now) && shared == len(then) {
		return nil
	}
	return log.Record(llm.Change{Keep: shared, Add: slices.Clone(then[shared:])})
}

// Diff writes the last change to the files as a unified diff.
func (a *Agent) Diff(w io.Writer) error {
	store := a.project.changes.store
	if store == nil {
		return errNoUndo
	}
	return store.Diff(w)
}
