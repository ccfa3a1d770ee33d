// Package notes keeps what the model wants to remember about a workspace from
// one session to the next.
package notes

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"miniagentic/internal/home"
)

// maxNote is the most bytes in a note.
const maxNote = 16 << 10

// Note is one thing remembered.
type Note struct {
	Time     time.Time `json:"time"`
	Category string    `json:"category"`
	Content  string    `json:"content"`

	// imported identifies a note of Mini-Agent's, and is empty for our own.
	imported string
}

// String returns the note as an item of a list.
func (n Note) String() string {
	return strings.ReplaceAll("["+n.Category+"] "+n.Content, "\n", "\n  ")
}

// Reader reads a workspace's files through its cage.
type Reader interface {
	ReadFile(path string, limit int64) ([]byte, error)
}

// Store is a workspace's notes. Several processes may use it at once.
type Store struct {
	dir       string
	workspace Reader
}

// stored is the content of notes.json.
type stored struct {
	Notes []Note `json:"notes"`
	// Hidden identifies the notes of Mini-Agent's that the user deleted.
	Hidden []string `json:"hidden,omitempty"`
}

// Open returns the notes in a workspace's state folder, together with those
// that Mini-Agent left in the workspace.
func Open(dir string, workspace Reader) *Store { return &Store{dir, workspace} }

// Add records a note. Recording one again only makes it the newest.
func (s *Store) Add(category, content string) error {
	note := Note{Time: time.Now().UTC(), Category: categoryOf(category), Content: strings.TrimSpace(content)}
	if note.Content == "" {
		return errors.New("the note is empty; give it some content")
	}
	if size := len(note.Category) + len(note.Content); size > maxNote {
		return fmt.Errorf("the note has %d bytes, and the limit is %d; shorten it", size, maxNote)
	}
	return s.update(func(own *stored) error {
		own.Notes = append(slices.DeleteFunc(own.Notes, note.saysTheSame), note)
		return nil
	})
}

// List returns the notes, oldest first. If a file is damaged it returns the
// other's notes along with the error.
func (s *Store) List() ([]Note, error) {
	var own stored
	err := home.Load(s.path(), &own)
	if err != nil {
		own = stored{}
	}
	all, importErr := s.merge(own)
	return all, errors.Join(err, importErr)
}

// Delete removes note n of List, counting from 1. One of Mini-Agent's is hidden
// instead, since its file is never written.
func (s *Store) Delete(n int) error {
	return s.update(func(own *stored) error {
		all, _ := s.merge(*own) // numbered as List shows them, damage or not
		if n < 1 || n > len(all) {
			return fmt.Errorf("there is no note %d among %d; /notes lists them", n, len(all))
		}
		if note := all[n-1]; note.imported != "" {
			own.Hidden = append(own.Hidden, note.imported)
		} else {
			own.Notes = slices.DeleteFunc(own.Notes, note.saysTheSame)
		}
		return nil
	})
}

// Prompt returns a section for the system prompt of at most limit bytes, or ""
// if no note fits. Like List, it may return both text and an error.
func (s *Store) Prompt(limit int) (string, error) {
	const title = "Notes from earlier sessions:\n"
	all, err := s.List()
	text, _ := Newest(all, limit-len(title))
	if text == "" {
		return "", err
	}
	return title + text, err
}

// Newest lists the newest notes that fit in limit bytes, oldest first, and counts the others.
func Newest(all []Note, limit int) (text string, omitted int) {
	var lines []string
	for _, note := range slices.Backward(all) {
		if line := "- " + note.String(); len(line) <= limit {
			lines = append(lines, line)
			limit -= len(line) + 1
		}
	}
	slices.Reverse(lines)
	return strings.Join(lines, "\n"), len(all) - len(lines)
}

func (s *Store) merge(own stored) ([]Note, error) {
	all, err := readMiniAgent(s.workspace)
	all = slices.DeleteFunc(all, func(n Note) bool { return slices.Contains(own.Hidden, n.imported) })
	all = append(all, own.Notes...)
	slices.SortStableFunc(all, func(a, b Note) int { return a.Time.Compare(b.Time) })
	return all, err
}

// update changes the file under a lock, so that no process overwrites another's note.
func (s *Store) update(change func(*stored) error) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(s.dir, "notes.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	var own stored
	if err := home.Load(s.path(), &own); err != nil {
		return err
	}
	if err := change(&own); err != nil {
		return err
	}
	if err := home.Save(s.path(), own); err != nil {
		return fmt.Errorf("cannot save the notes, which stay as they were: %w", err)
	}
	return nil
}

func (s *Store) path() string { return filepath.Join(s.dir, "notes.json") }

func (n Note) saysTheSame(other Note) bool {
	return n.Category == other.Category && n.Content == other.Content
}

func categoryOf(text string) string {
	return cmp.Or(strings.Join(strings.Fields(text), " "), "general")
}
