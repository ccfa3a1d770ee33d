package undo

import (
	"bytes"
	"os"
	"path/filepath"
	"sync"
)

// trackedFolders knows the folders with a file that git tracks, or has tracked
// at some time in the step. Such a folder is neither ignored nor rebuildable.
type trackedFolders struct {
	mu      sync.Mutex
	indexes map[string]stamp // as last read, by worktree
	folders map[string]bool
}

func (t *trackedFolders) has(folder string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	for dir := folder; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			t.read(dir)
			break
		}
	}
	return t.folders[folder]
}

func (t *trackedFolders) read(worktree string) {
	gitDir := realPath(ownGitFolder(worktree))
	file := look(filepath.Join(gitDir, "index"))
	if !file.isFile() || file.Stamp == t.indexes[worktree] || file.Stamp.Size > defaultLimits.large {
		return
	}
	if t.indexes == nil {
		t.indexes, t.folders = map[string]stamp{}, map[string]bool{}
	}
	t.indexes[worktree] = file.Stamp
	data, _ := readContent(nil, gitDir, file) // unreadable, it tracks nothing
	var last []byte
	readIndex(data, func(name []byte) {
		parent := name[:bytes.LastIndexByte(name, '/')+1]
		if bytes.Equal(parent, last) {
			return
		}
		last = append(last[:0], parent...)
		for dir := filepath.Join(worktree, string(parent)); len(dir) > len(worktree) && !t.folders[dir]; dir = filepath.Dir(dir) {
			t.folders[dir] = true
		}
	})
}
