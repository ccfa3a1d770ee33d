package undo

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"miniagentic/internal/termtext"
)

// Recoverable is a path of which copies are kept.
type Recoverable struct {
	// Path is relative to the workspace. A git folder stands for its history.
	Path string
	// Time and Size are those of the newest copy.
	Time time.Time
	Size int64
	// Copies counts the different contents.
	Copies int
}

// Recovered is a copy that was put back. As differs from Path if that was taken.
type Recovered struct{ Path, As string }

// Recoverable lists what [Store.Recover] can put back, newest first.
func (s *Store) Recoverable() (all []Recoverable, err error) {
	type content struct {
		path string
		sum  sum
	}
	row, seen := map[string]int{}, map[content]bool{}
	err = s.eachMoment(func(b batch, m moment) error {
		for _, file := range m.Files {
			id := content{string(file.Path), file.Node.Sum}
			if roleOf(string(file.Repo), id.path) > setting {
				id = content{string(file.Repo), sum{uint64(b.made.UnixNano())}}
			}
			if _, listed := row[id.path]; !listed {
				row[id.path], all = len(all), append(all, Recoverable{Path: s.relative(id.path), Time: b.made})
			}
			entry := &all[row[id.path]]
			if !seen[id] {
				seen[id] = true
				entry.Copies++
			}
			if entry.Copies == 1 && (id.path != string(file.Path) || entry.Size == 0) {
				entry.Size += file.Node.Stamp.Size
			}
		}
		return nil
	})
	return all, err
}

// Recover puts back the newest copy of a file, or of each file in a folder,
// that is not there already. It overwrites nothing: a copy whose place is taken
// goes beside it. The path is absolute, or relative to the workspace.
func (s *Store) Recover(path string) (recovered []Recovered, err error) {
	r := recovery{Store: s, done: map[string]bool{}, living: map[text]bool{}}
	err = s.eachMoment(func(b batch, m moment) error {
		if r.wanted == "" {
			if !filepath.IsAbs(path) {
				path = filepath.Join(s.workspace, path)
			}
			r.wanted = filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
		}
		return r.take(b, m)
	})
	switch err = errors.Join(err, r.failed); {
	case err != nil || len(r.recovered) > 0:
		return r.recovered, err
	case r.found:
		return nil, fmt.Errorf("every copy of %s is back already", termtext.Name(s.relative(path)))
	}
	return nil, fmt.Errorf("no copy of %s is kept", termtext.Name(s.relative(path)))
}

// eachMoment goes through all that is kept, newest first.
func (s *Store) eachMoment(do func(batch, moment) error) error {
	err := s.ifStored(func(sh *shelf) error {
		sh.dropExpired()
		for _, b := range slices.Backward(sh.batches()) {
			moments, err := readLines[moment](filepath.Join(b.dir, keptList))
			if err != nil && !errors.Is(err, fs.ErrNotExist) { // a kill may have come before the list
				return err
			}
			for _, m := range slices.Backward(moments) {
				if err := do(b, m); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if errors.Is(err, ErrNothing) {
		return nil
	}
	return err
}

// recovery is one call of Recover.
type recovery struct {
	*Store
	wanted string
	done   map[string]bool // by main file
	living map[text]bool   // whether a git folder was a repository when this began

	found     bool
	recovered []Recovered
	failed    error
}

func (r *recovery) take(b batch, m moment) error {
	groups := map[string][]keptFile{}
	for _, file := range m.Files {
		if main := mainFile(string(file.Path)); !r.done[main] && r.wants(file, m.Untrusted) {
			groups[main] = append(groups[main], file)
		}
	}
	if len(groups) == 0 {
		return nil
	}
	p, err := openPack(b.dir)
	if err != nil {
		return err
	}
	defer p.close()
	r.found = true
	for _, main := range slices.Sorted(maps.Keys(groups)) {
		if err := r.putBack(p, main, groups[main]); err != nil {
			r.failed = cmp.Or(r.failed, fmt.Errorf("%s: %w", termtext.Name(r.relative(main)), err))
		}
	}
	return nil
}

// wants takes from a folder neither what the sandbox took back, nor more of a
// living repository than its refs and their objects.
func (r *recovery) wants(file keptFile, untrusted bool) bool {
	path := string(file.Path)
	if mainFile(path) == mainFile(r.wanted) {
		return true
	}
	return !untrusted && within(r.wanted, path) && (!r.isLiving(file.Repo) || isRef(file) || roleOf(string(file.Repo), path) == object)
}

func (r *recovery) isLiving(repo text) bool {
	if _, known := r.living[repo]; !known {
		r.living[repo] = repo != "" && look(filepath.Join(string(repo), "HEAD")) != nil
	}
	return r.living[repo]
}

func isRef(file keptFile) bool {
	return file.Repo != "" && within(filepath.Join(string(file.Repo), "refs"), string(file.Path))
}

// putBack writes a file, with its side files, under the first name that is free
// for them all. It does nothing if it finds them under an earlier one.
func (r *recovery) putBack(p *pack, main string, files []keptFile) error {
	root := string(files[0].Root)
	dir := usableFolder(root, filepath.Dir(main))
	// A ref without a file may still exist, among the packed ones, and must not be moved.
	attempt := 0
	if isRef(files[0]) && r.isLiving(files[0].Repo) {
		attempt = 1
	}
	var name string
	placeOf := func(file keptFile) string { return name + strings.TrimPrefix(string(file.Path), main) }
	for ; ; attempt++ {
		name = beside(filepath.Join(dir, filepath.Base(main)), attempt)
		if !slices.ContainsFunc(files, func(file keptFile) bool { return !p.isAt(file.Node, placeOf(file)) }) {
			return nil
		}
		if !slices.ContainsFunc(withSideFiles(name), func(path string) bool { return look(path) != nil }) {
			break
		}
	}
	if repo := string(files[0].Repo); main == filepath.Join(repo, "HEAD") {
		_ = makeFolders(root, filepath.Join(repo, "refs")) // git needs it, even empty
	}
	if err := makeFolders(root, dir); err != nil {
		return err
	}
	for _, file := range files {
		if err := writeFile(change{root: root, path: placeOf(file), repo: string(file.Repo), to: file.Node}, p); err != nil {
			return err
		}
		r.recovered = append(r.recovered, Recovered{r.relative(string(file.Path)), r.relative(placeOf(file))})
	}
	r.done[main] = true
	return nil
}

// beside returns path itself, then path.recovered, path.recovered2 and so on.
func beside(path string, attempt int) string {
	switch attempt {
	case 0:
		return path
	case 1:
		return path + ".recovered"
	}
	return fmt.Sprint(path, ".recovered", attempt)
}

// usableFolder returns dir, or a folder beside it where a file or link has taken its place.
func usableFolder(root, dir string) string {
	if dir == root {
		return dir
	}
	dir = filepath.Join(usableFolder(root, filepath.Dir(dir)), filepath.Base(dir))
	for attempt := 0; ; attempt++ {
		if n := look(beside(dir, attempt)); n == nil || n.isDir() {
			return beside(dir, attempt)
		}
	}
}

func makeFolders(root, dir string) error {
	if err := os.MkdirAll(root, 0o777); err != nil {
		return err
	}
	return inside(root, dir, func(in *os.Root, rel string) error { return in.MkdirAll(rel, 0o777) })
}

// isAt reports whether path has the content that was saved for n.
func (p *pack) isAt(n *node, path string) bool {
	switch now := look(path); {
	case now == nil || now.Mode.Type() != n.Mode.Type():
		return false
	case now.isFile():
		return p.holdsAt(n, path)
	}
	target, err := os.Readlink(path)
	return err == nil && p.holds(n, strings.NewReader(target))
}
