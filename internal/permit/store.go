package permit

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"miniagentic/internal/home"
)

// Store holds what the user has allowed for good in one workspace. Each
// approval is a file of its own, so processes cannot lose each other's.
type Store struct{ dir string }

type approval struct {
	Kind    string `json:"kind"`
	Subject string `json:"subject"`
}

// Open returns the store in a workspace's state folder.
func Open(dir string) *Store { return &Store{dir} }

// Allows reports whether exactly this subject was remembered under this kind.
func (s *Store) Allows(kind, subject string) bool {
	var stored *approval
	return home.Load(s.path(kind, subject), &stored) == nil && stored != nil
}

// Remember allows a subject, such as a command line, a tool's name or a hash of content.
func (s *Store) Remember(kind, subject string) error {
	path := s.path(kind, subject)
	err := home.Load(path, new(approval)) // a newer program's file is not ours to replace
	if err == nil {
		err = home.Save(path, approval{kind, subject})
	}
	if err != nil {
		return fmt.Errorf("cannot remember the approval: %w", err)
	}
	return nil
}

func (s *Store) path(kind, subject string) string {
	return filepath.Join(s.dir, "approved", fmt.Sprintf("%x.json", sha256.Sum256(fmt.Appendf(nil, "%q %q", kind, subject))))
}
