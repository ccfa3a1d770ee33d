// Package session keeps a conversation as an append-only log of changes, one
// JSON object a line, so that a killed process loses no finished round.
package session

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"time"

	"miniagentic/internal/home"
	"miniagentic/llm"
)

// Header is what a request holds besides its messages, and where it went.
type Header struct {
	System          string
	Tools           []llm.ToolSpec
	Provider, Model string
}

// Session is one conversation and all that it has been. It is safe for concurrent use.
//
// Secrets are redacted from what is written, not from the live conversation: a
// model that saw a file with its key redacted might write it back that way.
type Session struct {
	id, workspace string
	redact        redactor

	mu       sync.Mutex
	file     *file // nil if nothing is stored
	closed   bool
	entries  []entry
	saved    int // how many entries the file holds
	revision int
	header   *header
	messages []llm.Message
	steps    steps
	usage    llm.Usage
}

// New starts a session whose file appears in dir with the first Record.
// If dir is empty it is kept in memory only.
func New(dir, workspace string, secrets []string) *Session {
	var id [6]byte
	_, _ = rand.Read(id[:]) // never fails
	s := &Session{id: hex.EncodeToString(id[:]), workspace: workspace, redact: newRedactor(secrets)}
	s.entries = []entry{{Version: home.Version, Workspace: workspace, Time: now()}}
	if dir != "" {
		s.file = &file{path: filepath.Join(dir, s.id+extension)}
	}
	return s
}

// Open resumes the session in dir with the given id, or unique start of one.
// Nobody else can open it until Close or the end of this process.
func Open(dir, id string, secrets []string) (*Session, error) {
	path, err := find(id, dir)
	if err != nil {
		return nil, err
	}
	file := &file{path: path}
	if err := file.open(); err != nil {
		return nil, err
	}
	s, size, err := load(path)
	if err == nil {
		err = file.resume(size)
	}
	if err != nil {
		return nil, errors.Join(err, file.close())
	}
	s.file, s.redact = file, newRedactor(secrets)
	return s, nil
}

// Read returns a session as it stands, even one in use. It takes no records.
func Read(dir, id string) (*Session, error) {
	path, err := find(id, dir)
	if err != nil {
		return nil, err
	}
	s, _, err := load(path)
	if err != nil {
		return nil, err
	}
	s.closed = true
	return s, nil
}

// ID returns the session's name.
func (s *Session) ID() string { return s.id }

// Header returns the latest header.
func (s *Session) Header() Header {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.header.unpack()
}

// SetHeader records h, unless it is the latest header already.
func (s *Session) SetHeader(h Header) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	packed := pack(h)
	if reflect.DeepEqual(packed, s.header) {
		return nil
	}
	return s.add(entry{Header: packed})
}

// Record applies a change and writes it. If the write fails, the change is
// applied all the same, and is written with the next one.
func (s *Session) Record(change llm.Change) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	change.Add = slices.Clone(change.Add)
	return s.add(entry{Change: &change})
}

// AddUsage counts the tokens of one more model request.
func (s *Session) AddUsage(usage llm.Usage) error {
	if usage == (llm.Usage{}) {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.add(entry{Usage: &usage})
}

// Usage returns the tokens used since the session began.
func (s *Session) Usage() llm.Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.usage
}

// Messages returns the conversation, which must not be modified. After a kill,
// its last calls may have no result: see llm.Unanswered.
func (s *Session) Messages() []llm.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.messages)
}

// AddSecrets redacts more secrets from what is written from now on. It must not
// be called while the session is otherwise in use.
func (s *Session) AddSecrets(secrets []string) {
	s.redact = append(s.redact, newRedactor(secrets)...).sorted()
}

// Redact returns text without the session's secrets.
func (s *Session) Redact(text string) string { return s.redact.text(text) }

// Redacted returns the conversation without its secrets, for export.
func (s *Session) Redacted() []llm.Message { return s.redact.messages(s.Messages()) }

// Revision returns the number of changes so far.
func (s *Session) Revision() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.revision
}

// at returns the conversation as it was after the given number of changes.
func (s *Session) at(revision int) []llm.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	var past Session
	for _, e := range s.entries {
		if past.revision >= revision {
			break
		}
		_ = past.apply(e) // it was accepted before
	}
	return past.messages
}

// Close writes what is still unwritten, and lets others open the session.
func (s *Session) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	wasClosed := s.closed
	s.closed = true
	if wasClosed || s.file == nil {
		return nil
	}
	return errors.Join(s.save(), s.file.close())
}

func (s *Session) add(e entry) error {
	if s.closed {
		return fmt.Errorf("session %s is not open for writing", s.id)
	}
	e.Time = now()
	if err := s.apply(e); err != nil {
		return err
	}
	s.entries = append(s.entries, e)
	return s.save()
}

func (s *Session) apply(e entry) error {
	switch {
	case e.Change != nil:
		if e.Change.Keep < 0 || e.Change.Keep > len(s.messages) {
			return fmt.Errorf("a change keeps %d messages of %d", e.Change.Keep, len(s.messages))
		}
		s.messages = e.Change.Apply(s.messages)
		s.revision++
	case e.Step != nil:
		return s.steps.apply(*e.Step, s.revision)
	case e.Header != nil:
		s.header = e.Header
	case e.Usage != nil:
		s.usage = s.usage.Add(*e.Usage)
	}
	return nil
}

// save writes the entries that the file lacks. A session in which nothing was said leaves no file.
func (s *Session) save() error {
	if s.file == nil || s.revision == 0 || s.saved == len(s.entries) {
		return nil
	}
	lines, err := encode(s.entries[s.saved:], s.redact)
	if err == nil {
		err = s.file.append(lines)
	}
	if err != nil {
		if s.closed {
			return fmt.Errorf("the end of the session was not saved: %w", err)
		}
		return fmt.Errorf("cannot save the session: %w; put that right before you leave, and nothing is lost", err)
	}
	s.saved = len(s.entries)
	return nil
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }
