package undo

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// gitFolder returns the folder with the history of the repository that holds
// dir, or "". That of a linked worktree has the worktree's HEAD and index in it.
func gitFolder(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		folder := ownGitFolder(dir)
		folder = follow(filepath.Join(folder, "commondir"), folder, "", folder)
		if info, err := os.Stat(filepath.Join(folder, "objects")); err == nil && info.IsDir() {
			return realPath(folder)
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// ownGitFolder returns where the HEAD and index of a worktree are.
func ownGitFolder(worktree string) string {
	folder := filepath.Join(worktree, ".git")
	return follow(folder, worktree, "gitdir:", folder)
}

// follow returns the path that a pointer file names, or else the fallback.
func follow(pointer, base, prefix, fallback string) string {
	if info, err := os.Stat(pointer); err != nil || !info.Mode().IsRegular() || info.Size() > 4096 {
		return fallback
	}
	text, _ := os.ReadFile(pointer) // unreadable, it leads to no repository
	path := strings.TrimSpace(strings.TrimPrefix(string(text), prefix))
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

// role is what a path means to git.
type role int

const (
	plain       role = iota // outside git folders
	setting                 // config, hooks and the like, each standing alone
	history                 // refs and their logs, which only make sense together
	index                   // history too, but rewritten by commands that only read
	objectStore             // a folder named objects
	object                  // in there, and never modified by git
)

// roleOf classifies a path by where it lies in its git folder. Submodules,
// linked worktrees and LFS repeat the layout further down.
func roleOf(repo, path string) role {
	if repo == "" {
		return plain
	}
	for name := range strings.SplitSeq(path[len(repo):], separator) {
		switch name {
		case "refs", "logs", "reftable":
			return history
		case "objects":
			_, below, ok := strings.Cut(path[len(repo):], separator+name+separator)
			if !ok {
				return objectStore
			}
			if strings.HasPrefix(below, "info") || strings.Contains(below, "multi-pack-index") {
				return setting
			}
			return object
		}
	}
	switch filepath.Base(path) {
	case "index":
		return index
	case "HEAD", "MERGE_HEAD", "packed-refs", "shallow":
		return history
	}
	return setting
}

func (r role) isHistory() bool { return r == history || r == index }

// staged returns what an index stages, without the cached file times that
// `git status` refreshes. What is not an index is returned as it is.
func staged(data []byte) []byte {
	if entries, ok := readIndex(data, func([]byte) {}); ok {
		return entries
	}
	return data
}

// readIndex returns an index's entries, and calls each with their names.
func readIndex(data []byte, each func(name []byte)) (entries []byte, ok bool) {
	if len(data) >= 12 && string(data[:4]) == "DIRC" {
		for _, hashSize := range [...]int{20, 32} { // the file does not say which
			if entries, ok := indexEntries(data, hashSize, each); ok {
				return entries, true
			}
		}
	}
	return nil, false
}

// indexEntries reads versions 2 to 4, as described in gitformat-index(5).
func indexEntries(data []byte, hashSize int, each func(name []byte)) (entries []byte, ok bool) {
	const modeAt, hashAt, extended, nameMask = 24, 40, 0x4000, 0xfff
	version, count, rest := binary.BigEndian.Uint32(data[4:]), binary.BigEndian.Uint32(data[8:]), data[12:]
	var name []byte
	for range count {
		nameAt := hashAt + hashSize + 2
		if len(rest) < nameAt+2 {
			return nil, false
		}
		flags := binary.BigEndian.Uint16(rest[nameAt-2:])
		if flags&extended != 0 {
			nameAt += 2
		}
		entries = append(append(entries, rest[modeAt:modeAt+4]...), rest[hashAt:nameAt]...)
		keep := 0
		if version == 4 { // a name starts with how much of the previous one to drop
			drop := -1
			for more := true; more && nameAt < len(rest) && drop < len(name); nameAt++ {
				drop, more = (drop+1)<<7|int(rest[nameAt]&0x7f), rest[nameAt]&0x80 != 0
			}
			keep = len(name) - drop
		}
		length := bytes.IndexByte(rest[nameAt:], 0)
		if length < 0 || keep < 0 || keep > len(name) || min(keep+length, nameMask) != int(flags&nameMask) {
			return nil, false
		}
		name = append(name[:keep], rest[nameAt:nameAt+length+1]...)
		entries, name = append(entries, name...), name[:len(name)-1]
		each(name)
		end := nameAt + length + 1
		if version < 4 {
			end = (end + 7) &^ 7
		}
		rest = rest[min(end, len(rest)):]
	}
	// A split index keeps its entries in the file that this extension names.
	if bytes.HasPrefix(rest, []byte("link")) {
		entries = slices.Concat(entries, rest[:min(len(rest), 8+hashSize)])
	}
	return entries, true
}
