package toolbox

import (
	"encoding/json"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"miniagentic/llm"
	"miniagentic/workspace"
)

// maxChoices bounds a list of choices, since a grammar grows slow with its size.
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
	switch {
	case visited > maxChoices:
		return nil
	case len(paths) == 0:
		return llm.Narrowing{}
	}
	return llm.Narrowing{{"path": oneOf(paths...)}}
}

// possibleEdits holds edit to the files that the model has seen or written, and
// to one whole way of naming the place.
func (f *Files) possibleEdits() llm.Narrowing {
	const text, number = `{"type":"string","minLength":1}`, `{"type":"integer"}`
	f.seen.mu.Lock()
	defer f.seen.mu.Unlock()
	paths, path := slices.DeleteFunc(slices.Sorted(maps.Keys(f.seen.files)), filepath.IsAbs), text
	if len(paths) == 0 {
		return llm.Narrowing{}
	} else if len(paths) <= maxChoices {
		path = oneOf(paths...)
	}
	return llm.Narrowing{
		{"path": path, "old": text, "start_line": llm.Absent, "end_line": llm.Absent},
		{"path": path, "old": llm.Absent, "start_line": number, "end_line": number},
	}
}

// wholeFileVerbs ask for a command. Made to read first, a model makes up its outcome.
var wholeFileVerbs = []string{"run", "execute", "rename", "move", "copy", "delete", "lance", "exécute", "renomme", "supprime"}

// Opening returns the call to start with if a request names a file that the
// model has not seen: reading it. Left free, small models answer from
// imagination or try to overwrite the file.
func (f *Files) Opening(request string) map[string]llm.Narrowing {
	const sentences = 500 // bytes; what follows is likely pasted
	var named []string
	for word := range strings.FieldsFuncSeq(request[:min(len(request), sentences)], endsPath) {
		if named == nil && slices.Contains(wholeFileVerbs, strings.ToLower(word)) {
			return nil
		}
		if word = strings.TrimRight(word, "."); !strings.ContainsAny(word, "./") {
			continue
		}
		p, err := f.resolve(word)
		if _, seen := f.seen.of(p.target); err != nil || seen || workspace.IsSecret(p.name) || workspace.IsSecret(p.target) {
			continue
		}
		if info, err := f.ws.Stat(p.name); err == nil && info.Mode().IsRegular() {
			named = append(named, p.name)
		}
	}
	if named == nil {
		return nil
	}
	return map[string]llm.Narrowing{"read": {{"path": oneOf(named...)}}}
}

func endsPath(c rune) bool {
	return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("._-/", c)
}

// relativePaths keeps write from the made-up absolute paths that small models favour.
func relativePaths() llm.Narrowing {
	return llm.Narrowing{{"path": `{"type":"string","pattern":"^[^/~\"\\\\][^\"\\\\]*$"}`}}
}

func oneOf(texts ...string) string {
	list, _ := json.Marshal(texts) // strings always encode
	return `{"enum":` + string(list) + "}"
}
