//go:build unix

package sandbox

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// The folders in CacheDir. Commands can write only to the first.
const (
	buildFolder  = "build"
	layersFolder = "layers"
	asideFolder  = "taken-back"
)

const maxCacheBytes = 8 << 30

// lease is a session's share in CacheDir, which keeps others from trimming it.
// The time of its file is that of the last trim.
type lease struct{ *flock.Flock }

func takeLease(cacheDir string) lease {
	l := lease{flock.New(filepath.Join(cacheDir, "lease"))}
	_, _ = os.MkdirAll(cacheDir, 0o700), l.RLock() // where locks do not work, nobody trims
	return l
}

// release trims the caches, if that is a day overdue and no other session uses them.
func (l lease) release(limit int64) {
	if l.Flock == nil {
		return
	}
	_ = l.Close()
	defer l.Close()
	if info, err := os.Stat(l.Path()); err != nil || time.Since(info.ModTime()) < 24*time.Hour {
		return
	}
	if alone, _ := l.TryLock(); alone && os.Chtimes(l.Path(), time.Time{}, time.Now()) == nil {
		trim(filepath.Dir(l.Path()), limit)
	}
}

// trim removes the largest caches until the rest fit. Each goes whole, since
// only its own tool knows which of its files belong together.
func trim(cacheDir string, limit int64) {
	sizes, total := map[string]int64{}, int64(0)
	for _, folder := range []string{buildFolder, layersFolder} {
		entries, _ := os.ReadDir(filepath.Join(cacheDir, folder))
		for _, entry := range entries {
			cache := filepath.Join(cacheDir, folder, entry.Name())
			walk(cache, func(_ string, info fs.FileInfo) { sizes[cache] += info.Size() })
			total += sizes[cache]
		}
	}
	for _, cache := range slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Compare(sizes[b], sizes[a]) }) {
		// Moved away first, so that a kill leaves no half of a cache in use.
		if trash := cache + ".trash"; total > limit && removeAll(trash) == nil && os.Rename(cache, trash) == nil {
			_ = removeAll(trash) // what is left counts again next time
			total -= sizes[cache]
		}
	}
}

// removeAll also removes folders that are read-only, as Go's modules are.
func removeAll(top string) error {
	walk(top, func(path string, info fs.FileInfo) {
		if info.IsDir() && info.Mode()&0o700 != 0o700 {
			_ = os.Chmod(path, 0o700) // the removal fails likewise
		}
	})
	return os.RemoveAll(top)
}

// walk visits a folder before it lists it, and follows no link.
func walk(top string, visit func(string, fs.FileInfo)) {
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				visit(path, info)
			}
		}
		return nil
	})
}
