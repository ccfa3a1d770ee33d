// Package record is the one account of what a model has seen in a conversation,
// and of what a request has changed. Tools write it, and steering reads it.
package record

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"sync"
)

// Seen holds what the model knows of each file, by its path with links
// resolved. It keeps the model from overwriting text that it has not read.
// The zero value is ready, and safe for concurrent use.
type Seen struct {
	mu    sync.Mutex
	files map[string]Knowledge
}

// Knowledge is what the model knows of one file.
type Knowledge struct {
	// Version identifies the content that it knows about.
	Version uint64
	// Whole is true if it has read or written every line.
	Whole bool
	// MovedFrom is the first line that its own changes have renumbered since it read, or 0.
	MovedFrom int

	shown []Lines
	calls []string // the ids of the calls through which it knows
}

// Lines is a range of lines, counted from 1.
type Lines struct{ First, Last int }

// FirstUnseen returns the first line that the model has not been shown.
func (k Knowledge) FirstUnseen() int {
	next := 1
	for _, lines := range k.shown {
		if lines.First <= next {
			next = max(next, lines.Last+1)
		}
	}
	return next
}

var versionSeed = sync.OnceValue(maphash.MakeSeed)

// VersionOf identifies a content. Times would not do: they miss a quick change, and count a mere touch.
func VersionOf(data []byte) uint64 { return maphash.Bytes(versionSeed(), data) }

// NewVersionHash returns a hash whose sum is [VersionOf] what is written to it.
func NewVersionHash() *maphash.Hash {
	var hash maphash.Hash
	hash.SetSeed(versionSeed())
	return &hash
}

// Of returns what the model knows of a file, if anything.
func (s *Seen) Of(path string) (Knowledge, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	file, known := s.files[path]
	return file, known
}

// Paths lists the files that the model has read or written.
func (s *Seen) Paths() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.files))
}

// Forget clears everything, for a new conversation or after an undo.
func (s *Seen) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files = nil
}

// Retain forgets the text of each file that the model knew through a call
// which it can no longer read in the history.
func (s *Seen) Retain(readable func(callID string) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for path, file := range s.files {
		if slices.ContainsFunc(file.calls, func(id string) bool { return !readable(id) }) {
			s.files[path] = Knowledge{Version: file.Version, MovedFrom: file.MovedFrom}
		}
	}
}

// NoteRead records that a call showed some lines of a file that has total lines.
func (s *Seen) NoteRead(path, callID string, version uint64, lines Lines, total int) {
	s.update(path, callID, func(file *Knowledge, _ bool) {
		if file.Version != version {
			*file = Knowledge{Version: version}
		}
		file.shown = append(slices.Clone(file.shown), lines)
		slices.SortFunc(file.shown, func(a, b Lines) int { return cmp.Compare(a.First, b.First) })
		file.Whole = file.Whole || file.FirstUnseen() > total
		if lines.Last >= min(file.MovedFrom, total) {
			file.MovedFrom = 0
		}
	})
}

// Write describes a change that the model made to a file.
type Write struct {
	// From and To are the versions before and after.
	From, To uint64
	// Whole says that the model wrote all of the new text.
	Whole bool
	// MovedFrom is the first line that was renumbered, or 0.
	MovedFrom int
}

// NoteWrite records that a call changed a file.
func (s *Seen) NoteWrite(path, callID string, write Write) {
	s.update(path, callID, func(file *Knowledge, known bool) {
		if known && file.Version != write.From {
			if !write.Whole {
				return // someone else's change is still unseen
			}
			*file = Knowledge{}
		}
		file.Version, file.Whole = write.To, file.Whole || write.Whole
		if write.MovedFrom > 0 {
			file.shown, file.MovedFrom = nil, min(cmp.Or(file.MovedFrom, write.MovedFrom), write.MovedFrom)
		}
	})
}

func (s *Seen) update(path, callID string, change func(file *Knowledge, known bool)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.files == nil {
		s.files = map[string]Knowledge{}
	}
	file, known := s.files[path]
	change(&file, known)
	file.calls = append(slices.Clip(file.calls), callID)
	s.files[path] = file
}
