// Package search lists, finds and greps the files below a folder. It obeys
// git's ignore rules, follows no link, and gives its results in the same order
// every time. Results come as sequences: leave the loop and the work stops.
// They also end when their context does, so check its error afterwards.
package search

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"miniagentic/internal/ignore"
)

// Entry is a file, folder or link.
type Entry struct {
	// Path is relative to the root, with slashes.
	Path string
	Type fs.FileMode
}

// Name returns the last element of the path.
func (e Entry) Name() string { return e.Path[strings.LastIndexByte(e.Path, '/')+1:] }

// Tree is a folder to search, or a single file.
type Tree struct {
	cage   *cage
	prefix string // the root's absolute path, with a final separator
	hidden func(abs string) bool
	start  Entry
	rules  *ignore.Rules // those that reach the start
}

// Open prepares to search start, a clean path below the folder root that has
// slashes and no links. Nothing outside root is opened, but for the ignore
// rules above it. Entries for which hidden is true are left out.
func Open(root, start string, hidden func(abs string) bool) (*Tree, error) {
	cage, err := openCage(root)
	if err != nil {
		return nil, err
	}
	info, err := cage.root.Lstat(start)
	if err != nil {
		cage.close()
		return nil, err
	}
	const separator = string(filepath.Separator)
	t := &Tree{cage: cage, prefix: strings.TrimSuffix(root, separator) + separator, hidden: hidden, start: Entry{start, info.Mode().Type()}}
	if info.IsDir() {
		t.rules = t.rulesAbove(start)
	}
	return t, nil
}

// Close releases the root.
func (t *Tree) Close() { t.cage.close() }

// Start returns the folder or file that is searched.
func (t *Tree) Start() Entry { return t.start }

// rulesAbove returns the ignore rules that reach dir. Whoever names an ignored
// folder, or one whose whole content is ignored, wants to see it: there are none.
func (t *Tree) rulesAbove(dir string) *ignore.Rules {
	if dir == "." {
		return ignore.ForRoot(filepath.Clean(t.prefix))
	}
	parent := path.Dir(dir)
	rules := t.enter(t.rulesAbove(parent), parent)
	const anyName = "\x00" // which only a wildcard matches
	if rules.Ignored(dir, true) || t.enter(rules, dir).Ignored(dir+"/"+anyName, true) {
		return nil
	}
	return rules
}

// enter returns the rules in force inside dir.
func (t *Tree) enter(rules *ignore.Rules, dir string) *ignore.Rules {
	if _, err := t.cage.root.Lstat(path.Join(dir, ".git")); err == nil {
		rules = rules.EnterRepository(dir)
	}
	file, err := t.cage.openFile(path.Join(dir, ignore.File))
	if err != nil {
		return rules
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, ignore.MaxFileSize)) // git, too, goes on without it
	return rules.Enter(dir, text)
}

// List returns the entries of the start folder by name, ignored ones included.
func (t *Tree) List(ctx context.Context) ([]Entry, error) {
	if !t.start.Type.IsDir() {
		return []Entry{t.start}, nil
	}
	return t.read(ctx, t.start.Path, math.MaxInt)
}

// read returns a folder's entries by name. It gives up after about most of them.
func (t *Tree) read(ctx context.Context, dir string, most int) ([]Entry, error) {
	folder, err := t.cage.openFolder(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	prefix := t.prefix
	if dir != "." {
		prefix += dir + "/"
	}
	var entries []Entry
	for len(entries) < most && ctx.Err() == nil {
		some, err := folder.ReadDir(512)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		entries = slices.Grow(entries, len(some))
		for _, entry := range some {
			if abs := prefix + entry.Name(); !t.hidden(filepath.FromSlash(abs)) {
				entries = append(entries, Entry{Path: abs[len(t.prefix):], Type: entry.Type()})
			}
		}
	}
	compared, cancelled := 0, false
	slices.SortFunc(entries, func(a, b Entry) int {
		if compared++; cancelled || compared%4096 == 0 && ctx.Err() != nil {
			cancelled = true
			return 0 // a million names take a second to sort, unless all are equal
		}
		return strings.Compare(a.Path, b.Path)
	})
	return entries, ctx.Err()
}

// children is read without .git and whatever is ignored. Given the rules that
// reach dir, it also returns those in force inside.
func (t *Tree) children(ctx context.Context, dir string, rules *ignore.Rules, most int) ([]Entry, *ignore.Rules, error) {
	entries, err := t.read(ctx, dir, most)
	if err != nil {
		return nil, nil, err
	}
	if len(entries) >= most || holds(entries, ignore.File) || holds(entries, ".git") {
		rules = t.enter(rules, dir)
	}
	kept := entries[:0]
	for _, entry := range entries {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		if entry.Name() != ".git" && !rules.Ignored(entry.Path, entry.Type.IsDir()) {
			kept = append(kept, entry)
		}
	}
	return kept, rules, nil
}

func holds(sorted []Entry, name string) bool {
	_, found := slices.BinarySearchFunc(sorted, name, func(e Entry, name string) int { return strings.Compare(e.Name(), name) })
	return found
}
