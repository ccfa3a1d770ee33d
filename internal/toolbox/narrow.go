package toolbox

import (
	"encoding/json"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"miniagentic/llm"
)

// maxChoices bounds a list of paths, since a grammar grows slow with its size.
const maxChoices = 100

// existingPaths holds read to the files that there are, where those are few.
func (f *Files) existingPaths() llm.Narrowing {
	var paths []string
	visited := 0
	for _, root := range append(f.ws.Readable(), f.ws.Dir()) {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error { // what cannot be listed is no choice
			switch visited++; {
			case entry == nil:
			case visited > maxChoices || entry.Type() == fs.ModeSymlink:
				visited = maxChoices + 1
				return fs.SkipAll
			case entry.IsDir() && (entry.Name() == ".git" || f.ws.IsHidden(path)):
				return fs.SkipDir
			case !entry.IsDir():
				if name, err := f.ws.Resolve(path); err == nil {
					paths = append(paths, name)
				}
			}
			return nil
		})
	}
	if visited > maxChoices {
		return nil
	}
	return pathAmong(paths)
}

// seenPaths holds edit to the files that the model has looked at or written.
func (f *Files) seenPaths() llm.Narrowing {
	f.seen.mu.Lock()
	defer f.seen.mu.Unlock()
	if len(f.seen.files) > maxChoices {
		return nil
	}
	return pathAmong(slices.DeleteFunc(slices.Sorted(maps.Keys(f.seen.files)), filepath.IsAbs))
}

// relativePaths keeps write from the made-up absolute paths that small models favour.
func relativePaths() llm.Narrowing {
	return llm.Narrowing{"path": `{"type":"string","pattern":"^[^/~\"\\\\][^\"\\\\]*$"}`}
}

func pathAmong(paths []string) llm.Narrowing {
	if len(paths) == 0 {
		return llm.Narrowing{"path": llm.Nothing}
	}
	list, _ := json.Marshal(paths) // strings always encode
	return llm.Narrowing{"path": `{"enum":` + string(list) + "}"}
}
