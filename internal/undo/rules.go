package undo

import (
	"os"
	"sync"

	"miniagentic/internal/ignore"
)

// frozenRules keeps the ignore rules as a step found them, so that a request
// that edits .gitignore does not change what undo covers.
type frozenRules struct {
	mu       sync.Mutex
	byFolder map[string]*ignore.Rules
	replaced map[string][]byte // by folder, the .gitignore that a file tool wrote over
}

// in returns the rules in force in a folder that has just been listed.
func (f *frozenRules) in(v visit, dir *os.File) *ignore.Rules {
	f.mu.Lock()
	defer f.mu.Unlock()
	rules, ok := f.byFolder[v.path]
	if ok {
		return rules
	}
	switch rules = v.rules; {
	case v.rel == ".":
		rules = ignore.ForRoot(v.path)
	case find(v.now.kids, ".git") != nil:
		rules = rules.EnterRepository(v.rel)
	}
	text, ok := f.replaced[v.path]
	if file := find(v.now.kids, ignore.File); !ok && file.isFile() && file.Stamp.Size <= ignore.MaxFileSize {
		text, _ = readContent(dir, v.path, file) // git, too, goes on without it
	}
	f.byFolder[v.path] = rules.Enter(v.rel, text)
	return f.byFolder[v.path]
}
