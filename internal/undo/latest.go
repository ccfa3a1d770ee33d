package undo

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// latest is the newest capture of each root, from which the next one starts.
type latest struct {
	Roots map[text]*node
	pack  string
	dirty bool
}

func (s *Store) latestIn(p *pack) *latest {
	if s.latest == nil || s.latest.pack != p.dir {
		s.latest = &latest{}
		data, _ := os.ReadFile(filepath.Join(p.dir, "latest")) // without it, everything is read again
		if json.Unmarshal(data, s.latest) != nil || s.latest.Roots == nil {
			s.latest = &latest{Roots: map[text]*node{}}
		}
		s.latest.pack = p.dir
	}
	return s.latest
}

func (l *latest) update(marks []mark) {
	for _, m := range marks {
		if old := l.Roots[m.Root]; m.Path == m.Root && m.Node != nil {
			l.Roots[m.Root], l.dirty = m.Node, l.dirty || old == nil || old.state != m.Node.state
		}
	}
}

func (l *latest) bytes() (total int64) {
	for _, root := range l.Roots {
		total += root.Bytes
	}
	return total
}

func (l *latest) save() error {
	if !l.dirty {
		return nil
	}
	l.dirty = false
	data, err := json.Marshal(l)
	// Replacing a file makes some file systems wait for the disk; creating one does not.
	path := filepath.Join(l.pack, "latest")
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) && err != nil {
		return err
	}
	return cmp.Or(err, os.WriteFile(path, data, 0o600))
}
