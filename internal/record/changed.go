package record

import (
	"bytes"
	"slices"
	"sync"
)

// Changed holds the files that the current request has changed, by file tools
// and by commands. The zero value is ready, and safe for concurrent use.
type Changed struct {
	mu    sync.Mutex
	files []Change
}

// Change is the net effect of a request on one file.
type Change struct {
	Path string
	// Before and After are the file's content, or nil where it did not exist.
	Before, After []byte
	// ByCommand is true if a command had a part in it. The contents are then unknown.
	ByCommand bool
}

// Reversed returns the change that takes c back.
func (c Change) Reversed() Change { return Change{Path: c.Path, Before: c.After, After: c.Before} }

// Same reports whether two contents are equal. No file is not the same as an empty one.
func Same(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

// Note adds a change. A file that is back as the request found it leaves the record.
func (c *Changed) Note(change Change) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.files, func(earlier Change) bool { return earlier.Path == change.Path })
	switch {
	case i < 0:
		c.files = append(c.files, change)
	case c.files[i].ByCommand || !Same(c.files[i].After, change.Before):
		c.files[i] = Change{Path: change.Path, ByCommand: true}
	case Same(c.files[i].Before, change.After):
		c.files = slices.Delete(c.files, i, i+1)
	default:
		c.files[i].After = change.After
	}
}

// NoteCommand adds the paths that a command has changed.
func (c *Changed) NoteCommand(paths []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	at := make(map[string]int, len(c.files)) // a command can change many thousands
	for i, file := range c.files {
		at[file.Path] = i
	}
	for _, path := range paths {
		if i, known := at[path]; known {
			c.files[i] = Change{Path: path, ByCommand: true}
		} else {
			c.files = append(c.files, Change{Path: path, ByCommand: true})
		}
	}
}

// All returns the changes, in the order in which the files were first changed.
func (c *Changed) All() []Change {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.files)
}

// Paths lists the changed files in the same order.
func (c *Changed) Paths() (paths []string) {
	for _, file := range c.All() {
		paths = append(paths, file.Path)
	}
	return paths
}

// Reset empties the record for the next request.
func (c *Changed) Reset() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.files = nil
}
