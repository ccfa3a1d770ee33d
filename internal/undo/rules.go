package undo

import (
	"os"
	"sync"

	"miniagentic/internal/ignore"
)

// ignoreRules holds git's ignore rules as a step found them. They do not decide
// what is saved, only what is saved last.
type ignoreRules struct {
	mu       sync.Mutex
	byFolder map[string]*ignore.Rules
	ignored  map[string]bool // the outermost ignored folders
}

func newIgnoreRules() *ignoreRules {
	return &ignoreRules{byFolder: map[string]*ignore.Rules{}, ignored: map[string]bool{}}
}

// in returns the rules in force in a folder that has just been listed.
func (r *ignoreRules) in(v *visit, dir *os.File) *ignore.Rules {
	r.mu.Lock()
	defer r.mu.Unlock()
	rules, ok := r.byFolder[v.path]
	if ok {
		return rules
	}
	switch rules = v.rules; {
	case v.rel == ".":
		rules = ignore.ForRoot(v.path)
	case find(v.now.kids, ".git") != nil:
		rules = rules.EnterRepository(v.rel)
	}
	var text []byte
	if file := find(v.now.kids, ignore.File); file.isFile() && file.Stamp.Size <= ignore.MaxFileSize {
		text, _ = readContent(dir, v.path, file) // git, too, goes on without it
	}
	r.byFolder[v.path] = rules.Enter(v.rel, text)
	return r.byFolder[v.path]
}

func (r *ignoreRules) noteIgnored(folder string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ignored[folder] = true
}
