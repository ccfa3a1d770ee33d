package miniagentic

import (
	"errors"
	"io"
	"time"

	"miniagentic/internal/session"
)

// StoredSession describes a conversation that can be resumed.
type StoredSession struct {
	ID string
	// Time is when it was last used.
	Time time.Time
	// Request is the start of its first request.
	Request string
}

// Sessions lists the workspace's stored conversations, the latest first.
func (a *Agent) Sessions() ([]StoredSession, error) {
	summaries, err := session.List(a.sessionsDir())
	sessions := make([]StoredSession, len(summaries))
	for i, summary := range summaries {
		sessions[i] = StoredSession(summary)
	}
	return sessions, err
}

// WriteLog prints, for people, everything that happened in a session of any
// workspace, also what was compacted or undone. An empty id means the current
// conversation or, if that has not begun, the workspace's latest.
func (a *Agent) WriteLog(w io.Writer, id string) error {
	if id == "" && a.conversation.log.Revision() > 0 {
		return session.WriteText(w, a.conversation.log)
	}
	dir := a.sessionsDir()
	var err error
	if id == "" {
		id, err = session.Latest(dir)
	} else {
		dir, err = session.Locate(a.dirs.State, id)
	}
	if err != nil {
		return err
	}
	log, err := session.Read(dir, id)
	if err != nil {
		return err
	}
	return session.WriteText(w, log)
}

// WriteMarkdown exports the conversation for people.
func (a *Agent) WriteMarkdown(w io.Writer) error {
	return session.WriteMarkdown(w, a.conversation.log.Redacted())
}

// WriteJSON exports the conversation for programs.
func (a *Agent) WriteJSON(w io.Writer) error {
	return session.WriteJSON(w, a.conversation.log.Redacted())
}

// Note is something that the model has recorded about the workspace.
type Note struct {
	Time              time.Time
	Category, Content string
}

var errNoNotes = errors.New("notes are turned off")

// Notes lists the workspace's notes, oldest first. If one of their files is
// damaged, it returns the other notes along with the error.
func (a *Agent) Notes() ([]Note, error) {
	if a.project.Notes == nil {
		return nil, errNoNotes
	}
	stored, err := a.project.Notes.List()
	notes := make([]Note, len(stored))
	for i, note := range stored {
		notes[i] = Note{note.Time, note.Category, note.Content}
	}
	return notes, err
}

// DeleteNote removes note n of [Agent.Notes], counting from 1.
func (a *Agent) DeleteNote(n int) error {
	if a.project.Notes == nil {
		return errNoNotes
	}
	return a.project.Notes.Delete(n)
}
