//go:build unix

package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// The search for repositories stops here, nearest folders first, so that a home folder stays quick.
const (
	maxFolders = 4000
	maxEntries = 100_000
)

// survey is the repositories that commands can write to.
type survey struct {
	worktrees, gitDirs []string
	complete           bool
}

// folder is what the search remembers of a folder until that changes.
type folder struct {
	changed            unix.Timespec
	children           []string
	entries            int
	isWorktree, isRepo bool
}

type surveyor map[string]folder

func (known surveyor) survey(roots []string, all rules) (found survey) {
	queue, entries, seen := slices.Clone(roots), 0, map[string]bool{}
	for ; len(queue) > 0 && len(seen) < maxFolders && entries < maxEntries; queue = queue[1:] {
		dir := queue[0]
		if seen[dir] || all.accessTo(dir) != writable {
			continue
		}
		seen[dir] = true
		f := known.read(dir)
		if f.isWorktree {
			found.worktrees = append(found.worktrees, dir)
		}
		if f.isRepo {
			found.gitDirs = append(found.gitDirs, dir)
		}
		entries += f.entries
		queue = append(queue, f.children...)
	}
	found.complete = len(queue) == 0
	return found
}

func (known surveyor) read(dir string) folder {
	var stat unix.Stat_t
	if unix.Lstat(dir, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		return folder{}
	}
	if f, ok := known[dir]; ok && f.changed == stat.Ctim {
		return f
	}
	f := folder{changed: stat.Ctim, isWorktree: exists(filepath.Join(dir, ".git")), isRepo: isGitDir(dir)}
	if f.isWorktree {
		f.children = []string{filepath.Join(dir, ".git")}
	}
	if file, err := os.Open(dir); err == nil {
		entries, _ := file.ReadDir(maxEntries)
		_ = file.Close()
		f.entries = len(entries)
		for _, entry := range entries {
			name := entry.Name()
			internal := f.isRepo && (name == "objects" || name == "refs" || name == "logs" || name == "lfs")
			if entry.IsDir() && !internal && name != "node_modules" {
				f.children = append(f.children, filepath.Join(dir, name))
			}
		}
	}
	// The clock of a file system is coarse: a folder that has just changed can change again unseen.
	if time.Since(time.Unix(stat.Ctim.Unix())) > 50*time.Millisecond {
		known[dir] = f
	}
	return f
}
