package toolbox

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"slices"
	"sync"

	"miniagentic/internal/edit"
)

// sighting is what the model knows of one file.
type sighting struct {
	version uint64 // of the content that it knows about
	whole   bool   // it has seen or written every line
	shown   []lineSpan
	// movedFrom is the first line that its own changes have renumbered since it read, or 0.
	movedFrom int
}

type lineSpan struct{ first, last int }

// firstUnseen returns the first line that the model has not been shown.
func (s sighting) firstUnseen() int {
	next := 1
	for _, span := range s.shown {
		if span.first <= next {
			next = max(next, span.last+1)
		}
	}
	return next
}

// sightings keeps a model from overwriting what it has not seen.
type sightings struct {
	// changing is held from loading a file to saving it, so that no change undoes another.
	changing sync.Mutex

	mu    sync.Mutex
	files map[string]sighting // by target
}

var versionSeed = sync.OnceValue(maphash.MakeSeed)

// versionOf identifies a content. Times would not do: they miss a quick change, and count a mere touch.
func versionOf(data []byte) uint64 { return maphash.Bytes(versionSeed(), data) }

// Forget clears what the model has seen, for a new conversation or after an undo.
func (f *Files) Forget() {
	f.seen.mu.Lock()
	defer f.seen.mu.Unlock()
	f.seen.files = nil
}

func (s *sightings) of(target string) (sighting, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	file, known := s.files[target]
	return file, known
}

func (s *sightings) update(target string, change func(file *sighting, known bool)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.files == nil {
		s.files = map[string]sighting{}
	}
	file, known := s.files[target]
	change(&file, known)
	s.files[target] = file
}

// noteRead records that the model was shown a span of a file of total lines.
func (s *sightings) noteRead(target string, version uint64, span lineSpan, total int) {
	s.update(target, func(file *sighting, _ bool) {
		if file.version != version {
			*file = sighting{version: version}
		}
		file.shown = append(slices.Clone(file.shown), span)
		slices.SortFunc(file.shown, func(a, b lineSpan) int { return cmp.Compare(a.first, b.first) })
		file.whole = file.whole || file.firstUnseen() > total
		if span.last >= min(file.movedFrom, total) {
			file.movedFrom = 0
		}
	})
}

// noteChange records that the model changed a draft's file to a new version.
func (s *sightings) noteChange(d *draft, version uint64, difference edit.Difference, whole bool) {
	s.update(d.target, func(file *sighting, known bool) {
		if known && file.version != d.version {
			if !whole {
				return // someone else's change is still unseen
			}
			*file = sighting{}
		}
		file.version, file.whole = version, file.whole || whole
		if difference.Added == difference.Removed || d.Text == "" {
			return
		}
		file.shown = nil
		file.movedFrom = min(cmp.Or(file.movedFrom, difference.First), difference.First)
	})
}

// fileState is a [tool.Tool.Fingerprint] for a call that depends on the file at its path.
func (f *Files) fileState(args json.RawMessage) string {
	return f.stamp(pathIn(args))
}

// knownState adds what the model knows of the file: a call refused for want of a read is no repeat after one.
func (f *Files) knownState(args json.RawMessage) string {
	target, _ := f.ws.Target(pathIn(args))
	file, _ := f.seen.of(target)
	return fmt.Sprint(f.stamp(target), file.version, file.whole, file.firstUnseen(), file.movedFrom)
}

func pathIn(args json.RawMessage) string {
	var in struct{ Path string }
	_ = json.Unmarshal(args, &in) // the call itself reports bad arguments
	return in.Path
}
