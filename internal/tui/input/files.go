package input

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"miniagentic/internal/home"
	"miniagentic/internal/search"
	"miniagentic/internal/termtext"
)

const (
	maxIndexed = 500_000
	maxChoices = 50
)

// Index is a folder's paths, ready for matching. Those of folders end in a slash.
type Index []indexed

type indexed struct{ path, lower, lowerName string }

func (index Index) with(path string, isDir bool) Index {
	if termtext.Clean(path) != path || strings.ContainsAny(path, "\n\t") {
		return index // it could not be typed either
	}
	nameAt := strings.LastIndexByte(strings.ToLower(path), '/') + 1
	if isDir {
		path += "/"
	}
	lower := strings.ToLower(path)
	return append(index, indexed{path, lower, lower[nameAt:]})
}

// Scan indexes what git does not ignore in dir. It passes on the index each
// time that it has grown fourfold, and once it is whole.
func Scan(ctx context.Context, dir string, found func(index Index, whole bool)) {
	tree, err := search.Open(dir, ".", func(string) bool { return false })
	if err != nil {
		found(nil, true)
		return
	}
	defer tree.Close()
	var index Index
	milestone := 2000
	for entry := range tree.Walk(ctx) { //nolint:errcheck // a folder that cannot be read is still offered
		if entry.Path != "." {
			index = index.with(entry.Path, entry.Type.IsDir())
		}
		if len(index) == maxIndexed {
			break
		} else if len(index) == milestone {
			found(index, false)
			milestone *= 4
		}
	}
	found(index, true)
}

// outside indexes the folder that a path such as ../x or ~/y is being typed in.
func outside(typed, workspace string) (index Index, isOutside bool) {
	dir := typed[:strings.LastIndexByte(typed, '/')+1]
	place := home.Expand(dir)
	if strings.HasPrefix(dir, "../") || strings.HasPrefix(dir, "./") {
		place = filepath.Join(workspace, dir)
	}
	if !filepath.IsAbs(place) {
		return nil, false
	}
	entries, _ := os.ReadDir(place) // a folder that cannot be read offers nothing
	for _, entry := range entries {
		index = index.with(dir+entry.Name(), entry.IsDir())
	}
	return index, true
}

// match returns the paths that hold the letters of query in order, the closest first.
func (index Index) match(query string, dirsOnly bool) []string {
	query = strings.ToLower(query)
	letters := strings.Split(query, "")
	var paths []string
	var costs []int
	for _, entry := range index {
		if dirsOnly && !strings.HasSuffix(entry.path, "/") || !holdsInOrder(entry.lower, letters) {
			continue
		}
		cost := entry.distance(query, letters)<<12 + len(entry.path)
		if len(costs) == maxChoices && cost >= costs[maxChoices-1] {
			continue
		}
		at, _ := slices.BinarySearch(costs, cost+1)
		kept := min(len(costs)+1, maxChoices)
		paths, costs = slices.Insert(paths, at, entry.path)[:kept], slices.Insert(costs, at, cost)[:kept]
	}
	return paths
}

func (entry indexed) distance(query string, letters []string) int {
	rest, isPrefix := strings.CutPrefix(entry.lower, query)
	switch {
	case isPrefix && len(rest) <= len(entry.lowerName): // as a shell would complete it
		return 0
	case strings.HasPrefix(entry.lowerName, query):
		return 1
	case strings.Contains(entry.lowerName, query):
		return 2
	case strings.Contains(entry.lower, query):
		return 3
	case holdsInOrder(entry.lowerName, letters):
		return 4
	}
	return 5
}

func holdsInOrder(text string, letters []string) bool {
	for _, letter := range letters {
		at := strings.Index(text, letter)
		if at < 0 {
			return false
		}
		text = text[at+len(letter):]
	}
	return true
}
