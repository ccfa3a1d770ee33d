// Package undo records what a request changes in a workspace, by file tools
// and by commands, and puts it back.
package undo

import (
	"context"
	"errors"
	"io"
	"time"
)

// ErrNothing means that there is no step to undo, redo or show.
var ErrNothing = errors.New("no recorded change")

// Options says what a Store covers and where it is kept.
type Options struct {
	Dir       string   // this workspace's store, private to the user
	Workspace string   // absolute
	Skip      []string // absolute paths that are never captured
}

// Entry describes a step.
type Entry struct {
	Label string // for people
	Note  string // opaque, for the caller
	Time  time.Time
}

// Report says what Undo or Redo did. Paths are relative to the workspace.
type Report struct {
	Entry
	Restored []string
	Kept     []string // left alone, because the user changed them since
	History  bool     // git history was restored
}

// Store holds the steps of one workspace.
type Store struct{}

// Step records one request or shell line.
type Step struct{}

// Open returns the store. It does no I/O.
func Open(Options) *Store { return &Store{} }

// Close releases the store's files.
func (*Store) Close() error { return nil }

// Begin starts a step. It does no I/O.
func (*Store) Begin(label, note string) *Step { return &Step{} }

// Last describes the step that Undo would take.
func (*Store) Last() (Entry, bool, error) { return Entry{}, false, nil }

// Undo takes back the last step.
func (*Store) Undo() (Report, error) { return Report{}, errors.ErrUnsupported }

// Redo reverses the last Undo.
func (*Store) Redo() (Report, error) { return Report{}, errors.ErrUnsupported }

// Diff writes the last step as a unified diff.
func (*Store) Diff(io.Writer) error { return errors.ErrUnsupported }

// BeforeWrite saves a path that a file tool is about to write or create.
func (*Step) BeforeWrite(path string) error { return nil }

// AfterWrite records what the file tool left.
func (*Step) AfterWrite(path string) {}

// BeforeCommand saves the workspace, and says what it could not save.
func (*Step) BeforeCommand(context.Context) (uncovered []string, err error) { return nil, nil }

// AfterCommand records what the command changed.
func (*Step) AfterCommand() error { return nil }

// End closes the step and lists the paths that it changed.
func (*Step) End() (changed []string, err error) { return nil, nil }
