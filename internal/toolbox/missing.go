package toolbox

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"miniagentic/internal/edit"
)

// maxLookedAt bounds the search for near names, which must stay quick in any tree.
const maxLookedAt = 5000

// missing is the error for a file that does not exist. It suggests near ones.
func (f *Files) missing(p filePath) error {
	if near := f.nearPaths(p.name); len(near) > 0 {
		return p.errorf("%w; did you mean %s?", fs.ErrNotExist, strings.Join(near, " or "))
	}
	return p.errorf("%w; look for it with find, or create it with write", fs.ErrNotExist)
}

// nearPaths returns the paths most like name, from its own folder and then from the top down.
func (f *Files) nearPaths(name string) []string {
	stem := func(name string) string { return "/" + strings.TrimSuffix(path.Base(name), path.Ext(name)) + "/" }
	likeStem, likePath := edit.Likeness(stem(name)), edit.Likeness(name)
	scores := map[string]float64{}
	var near []string
	folders, looked := slices.Compact([]string{path.Dir(name), "."}), 0
	for i := 0; i < len(folders) && looked < maxLookedAt; i++ {
		for _, entry := range f.namesIn(folders[i], maxLookedAt) {
			looked++
			found := path.Join(folders[i], entry)
			if !strings.HasSuffix(entry, "/") {
				if score := likeStem(stem(entry)); score >= 0.4 && found != name {
					near, scores[found] = append(near, found), score+likePath(found)
				}
			} else if entry[0] != '.' && entry != "node_modules/" && found != folders[0] {
				folders = append(folders, found)
			}
		}
	}
	slices.SortStableFunc(near, func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
	near = slices.DeleteFunc(near, func(found string) bool { return scores[found] < 0.7 })
	return near[:min(len(near), 3)]
}

// namesIn returns at most so many names in a folder, sorted. Those of folders end in a slash.
func (f *Files) namesIn(dir string, most int) (names []string) {
	folder, err := f.ws.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	entries, _ := folder.ReadDir(most)
	for _, entry := range entries {
		switch name := entry.Name(); {
		case f.ws.IsHidden(f.ws.Abs(path.Join(dir, name))):
		case entry.IsDir():
			names = append(names, name+"/")
		default:
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
