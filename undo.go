package miniagentic

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"sync"
	"time"

	"miniagentic/internal/session"
	"miniagentic/internal/undo"
)

// A step is a request or a shell line. The session knows those that changed the
// conversation, the undo store those that changed files, and a stamp, the time
// at which the step began, says which are the same and which came last.

// ErrNothingToUndo means that there is no step to undo, redo or show.
var ErrNothingToUndo = undo.ErrNothing

var errNoUndo = errors.New("changes are not being recorded; set Options.Undo")

// Reverted is what [Agent.Undo] or [Agent.Redo] did.
type Reverted struct {
	// Request is the request or shell line concerned.
	Request string
	// Restored lists the paths that are as they were again, and Removed those of
	// them that did not exist then.
	Restored, Removed []string
	// Kept lists the paths that were left alone because someone has changed them
	// since, and Open those that a program holds open.
	Kept, Open []string
	// Unsaved lists the changed paths of which there was no copy.
	Unsaved []string
	// Spared lists the new files that were not removed, because something else
	// could not come back and they may hold it.
	Spared []string
	// Git is true when git's refs, index or objects were put back.
	Git bool
	// Conversation is true when the step's conversation moved with its files.
	Conversation bool
}

// Complete reports whether no path was left as it is.
func (r Reverted) Complete() bool {
	return len(r.Kept)+len(r.Open)+len(r.Unsaved)+len(r.Spared) == 0
}

// noteFormat ties a step in the store to a session and a stamp.
const noteFormat = "%s %d"

func parseNote(note string) (sessionID string, stamp int64) {
	_, _ = fmt.Sscanf(note, noteFormat, &sessionID, &stamp) // no note gives no stamp
	return sessionID, stamp
}

// beginStep opens a step. The function that it returns closes it, once, and lists the files changed.
func (a *Agent) beginStep(label string, isRequest bool) func() undo.Outcome {
	log, p := a.conversation.log, a.project
	label = fmt.Sprintf("%.200s", log.Redact(label))
	a.conversation.stamp = max(time.Now().UnixNano(), a.conversation.stamp+1)
	p.BeginStep(label, fmt.Sprintf(noteFormat, log.ID(), a.conversation.stamp))
	before := log.Messages()
	if isRequest {
		_ = log.Begin(a.conversation.stamp, label) // the loop reports a log that cannot be written
	}
	return sync.OnceValue(func() undo.Outcome {
		if after := log.Messages(); isRequest && (len(after) == 0 && len(before) == 0 || reflect.DeepEqual(before, after)) {
			_ = log.Drop()
		}
		return p.EndStep()
	})
}

// Undo takes back the last request or shell line: it restores what that changed,
// by tools and by commands, and rewinds the conversation. Again goes further
// back, and on into earlier sessions of the workspace.
func (a *Agent) Undo() (reverted Reverted, err error) {
	a.project.WithJobsRecorded(func() { reverted, err = a.undo() })
	return reverted, err
}

func (a *Agent) undo() (Reverted, error) {
	entry, err := a.peek((*undo.Store).Last)
	if err != nil {
		return Reverted{}, err
	}
	id, stamp := parseNote(entry.Note)
	if last, _ := a.conversation.log.Steps(); last.Stamp > stamp {
		return Reverted{Request: last.Label, Conversation: true}, a.conversation.log.Undo()
	}
	if id != a.Session() && a.conversation.stamp != 0 && stamp > a.conversation.stamp {
		a.conversation.stamp = stamp
		return Reverted{}, fmt.Errorf("the last change here is from another session (%q); undo again to take it back", entry.Label)
	}
	return a.revert((*undo.Store).Undo, func(log *session.Session) (bool, error) {
		if last, _ := log.Steps(); last.Stamp < stamp {
			return false, nil
		}
		var err error
		for last, _ := log.Steps(); last.Stamp >= stamp && err == nil; last, _ = log.Steps() {
			err = log.Undo()
		}
		return true, err
	})
}

// Redo reverses the last Undo.
func (a *Agent) Redo() (reverted Reverted, err error) {
	a.project.WithJobsRecorded(func() { reverted, err = a.redo() })
	return reverted, err
}

func (a *Agent) redo() (Reverted, error) {
	entry, err := a.peek((*undo.Store).Next)
	if err != nil {
		return Reverted{}, err
	}
	_, stamp := parseNote(entry.Note)
	if _, next := a.conversation.log.Steps(); next.Stamp != 0 && (stamp == 0 || next.Stamp < stamp) {
		return Reverted{Request: next.Label, Conversation: true}, a.conversation.log.Redo()
	}
	return a.revert((*undo.Store).Redo, func(log *session.Session) (bool, error) {
		if _, next := log.Steps(); next.Stamp != stamp {
			return false, nil
		}
		return true, log.Redo()
	})
}

func (a *Agent) mayRevert() error {
	switch {
	case a.project.Undo == nil:
		return errNoUndo
	case a.opts.ReadOnly:
		return errReadOnly
	}
	return nil
}

// peek returns the store's next step in one direction, which is zero if there is none.
func (a *Agent) peek(next func(*undo.Store) (undo.Entry, bool, error)) (undo.Entry, error) {
	if err := a.mayRevert(); err != nil {
		return undo.Entry{}, err
	}
	a.project.Files.Seen.Forget()
	entry, _, err := next(a.project.Undo)
	return entry, err
}

// revert moves the files, and then the conversation that changed them.
func (a *Agent) revert(moveFiles func(*undo.Store) (undo.Report, error), moveLog func(*session.Session) (bool, error)) (Reverted, error) {
	report, err := moveFiles(a.project.Undo)
	reverted := Reverted{
		Request: report.Label, Restored: report.Restored, Removed: report.Removed, Git: report.History,
		Kept: report.Kept, Open: report.Open, Unsaved: report.Unsaved, Spared: report.Spared,
	}
	if err != nil {
		return reverted, err
	}
	if id, _ := parseNote(report.Note); id == a.Session() {
		reverted.Conversation, err = moveLog(a.conversation.log)
	} else if other, unavailable := session.Open(a.sessionsDir(), id, a.Secrets()); unavailable == nil {
		// A session that is gone or in use stays as it is.
		reverted.Conversation, err = moveLog(other)
		err = errors.Join(err, other.Close())
	}
	return reverted, err
}

// Diff writes the last change to the files as a unified diff.
func (a *Agent) Diff(w io.Writer) (err error) {
	if a.project.Undo == nil {
		return errNoUndo
	}
	a.project.WithJobsRecorded(func() { err = a.project.Undo.Diff(w) })
	return err
}
