package undo

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// record is one line of a step's journal.
type record struct {
	Label text      `json:",omitzero"`
	Note  text      `json:",omitzero"`
	Time  time.Time `json:",omitzero"`

	// Before is written ahead of a write or command, and After, with the same
	// Key and paths, behind it. The key is the written path, or "" for a command.
	Key    text   `json:",omitzero"`
	Before []mark `json:",omitzero"`
	After  []mark `json:",omitzero"`
	// Until is set if After was captured late. What changed past it is the user's.
	Until time.Time `json:",omitzero"`
	// Ignored names the outermost ignored folders that no earlier line has.
	Ignored []text `json:",omitzero"`
	// Unattended marks the first line of a sequel, and an After that ends a time
	// in which either a job or the user may have been at work.
	Unattended bool `json:",omitzero"`

	// Owed is a mode that a folder must get when restoring ends, or resumes
	// after a kill. Paid says that all folders have theirs.
	Owed *mark `json:",omitzero"`
	Paid bool  `json:",omitzero"`
}

// mark is the capture of one path in a root: the workspace, or a git folder
// outside it. If the path is the root itself, it is that of the whole tree.
type mark struct {
	Root, Path text
	Node       *node `json:",omitzero"`
}

// text is a string that keeps its bytes in JSON, even if they are not UTF-8.
type text string

func (t text) MarshalText() ([]byte, error) {
	quoted := strconv.Quote(string(t))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

func (t *text) UnmarshalText(data []byte) error {
	unquoted, err := strconv.Unquote(`"` + string(data) + `"`)
	*t = text(unquoted)
	return err
}

// appendLine adds a value as JSON. It starts with the line break, which sets a torn line apart.
func appendLine(path string, value any) error {
	line, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return appendBytes(path, append([]byte{'\n'}, line...))
}

func appendBytes(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// readLines returns what appendLine wrote.
func readLines[T any](path string) (values []T, err error) {
	data, err := os.ReadFile(path)
	for line := range bytes.Lines(data) {
		// Nothing was done on the strength of a line that a kill cut short.
		if value := new(T); json.Unmarshal(line, value) == nil {
			values = append(values, *value)
		}
	}
	return values, err
}

// journal is what a step's records add up to.
type journal struct {
	entry   Entry
	spans   []span
	pending map[text][]mark // captured before, and not yet after
	owed    []mark
	ignored map[string]bool

	isSequel, unattended bool
}

// span is one write or command, or the time between two while a job runs.
type span struct {
	before, after []mark
	until         time.Time
	unattended    bool
}

func newJournal() *journal { return &journal{pending: map[text][]mark{}, ignored: map[string]bool{}} }

func readJournal(path string) (*journal, error) {
	records, err := readLines[record](path)
	j := newJournal()
	for _, r := range records {
		j.add(r)
	}
	return j, err
}

func (j *journal) add(r record) {
	for _, folder := range r.Ignored {
		j.ignored[string(folder)] = true
	}
	switch {
	case r.Before != nil:
		j.pending[r.Key] = r.Before
	case r.After != nil && len(r.After) == len(j.pending[r.Key]):
		j.spans = append(j.spans, span{j.pending[r.Key], r.After, r.Until, r.Unattended})
		delete(j.pending, r.Key)
	case r.Owed != nil:
		j.owed = append(j.owed, *r.Owed)
	case r.Paid:
		j.owed = nil
	case !r.Time.IsZero():
		j.entry = Entry{string(r.Label), string(r.Note), r.Time}
		j.isSequel, j.unattended = r.Unattended, r.Unattended
	}
}

// inIgnoredFolder reports whether path is an ignored folder, or lies in one.
func (j *journal) inIgnoredFolder(path string) bool {
	dir := filepath.Dir(path)
	return dir != path && (j.ignored[path] || j.inIgnoredFolder(dir))
}
