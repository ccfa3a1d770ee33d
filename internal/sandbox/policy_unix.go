//go:build unix

package sandbox

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

type access int

const (
	hidden access = iota
	readOnly
	writable
)

// rule sets the access to a path, free of links, and to all under it.
type rule struct {
	path   string
	access access
	info   fs.FileInfo // nil if the path does not exist
}

// rules run from the outermost path to the innermost, so the last match wins.
type rules []rule

func (rs rules) accessTo(path string) access {
	for _, r := range slices.Backward(rs) {
		if within(path, r.path) {
			return r.access
		}
	}
	return readOnly
}

// with returns the rules and more. Of two for one path, the stricter stays.
func (rs rules) with(more ...rule) rules {
	all := slices.Concat(rs, more)
	slices.SortFunc(all, func(a, b rule) int { return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.access, b.access)) })
	return slices.CompactFunc(all, func(a, b rule) bool { return a.path == b.path })
}

// existing leaves out the paths that do not exist: to mount on one would create it.
func (rs rules) existing() rules {
	return slices.DeleteFunc(slices.Clone(rs), func(r rule) bool { return r.info == nil })
}

// withLocks returns the rules with some writable paths made read-only, but for
// the unlocked ones in them. No link is followed, since it may be a command's.
func (rs rules) withLocks(locked, unlocked []string) rules {
	known := resolver{}
	var more rules
	add := func(path string, access access) {
		if r := known.rule(path, access); r.path == path && r.info != nil && rs.accessTo(path) == writable {
			more = append(more, r)
		}
	}
	for _, path := range locked {
		add(path, readOnly)
	}
	for _, path := range unlocked {
		if withinAny(path, locked) {
			add(path, writable)
		}
	}
	return rs.with(more...)
}

// anchors returns the writable folders above protected paths. Renaming one
// would carry the protection away and free the path.
func (rs rules) anchors() (anchors rules) {
	for _, r := range rs {
		if r.access == writable || r.info == nil {
			continue
		}
		for dir := filepath.Dir(r.path); dir != "/" && rs.accessTo(dir) == writable; dir = filepath.Dir(dir) {
			anchors = append(anchors, resolver{}.rule(dir, writable))
		}
	}
	return anchors.with()
}

// resolver follows links, also above a path that does not exist. It remembers
// folders, since most paths share theirs.
type resolver map[string]rule

func (known resolver) rule(path string, access access) rule {
	r, ok := known[path]
	if !ok {
		r.path = path
		mayExist := true
		if dir := filepath.Dir(path); dir != path {
			parent := known.rule(dir, access)
			r.path, mayExist = filepath.Join(parent.path, filepath.Base(path)), parent.info != nil
		}
		if mayExist {
			r.info, _ = os.Lstat(r.path)
		}
		if r.info != nil && r.info.Mode()&fs.ModeSymlink != 0 {
			if target, err := filepath.EvalSymlinks(r.path); err == nil {
				r.path = target
			} else if target, err := os.Readlink(r.path); err == nil {
				r.path = from(filepath.Dir(r.path), target)
			}
			r.info, _ = os.Stat(r.path)
		}
		known[path] = r
	}
	r.access = access
	return r
}

func resolve(path string) string { return resolver{}.rule(path, readOnly).path }

// policy is what a session's options come to on this machine.
type policy struct {
	Options
	dir, tmp, pipes, empty, cache string
	// gitDirs are the git folder of the workspace and the one that it shares with other worktrees.
	gitDirs []string
	// grants are resolved once, so that no command can redirect one with a link.
	grants           rules
	hidden, readOnly []string
	// path is PATH without the folders where a command could plant a program.
	path []string
}

func newPolicy(options Options, dir string) *policy {
	p := &policy{Options: options, dir: resolve(dir)}
	p.hidden, p.readOnly = Protected(options)
	p.Workspace = resolve(options.Workspace)
	p.tmp, p.pipes, p.empty = filepath.Join(p.dir, "tmp"), filepath.Join(p.dir, "pipes"), filepath.Join(p.dir, "empty")
	p.CacheDir = resolve(cmp.Or(p.CacheDir, p.dir))
	p.cache = filepath.Join(p.CacheDir, buildFolder)
	p.gitDirs = findGitDirs(p.Workspace)

	known := resolver{}
	grant := func(access access, unless []string, paths ...string) {
		for _, path := range paths {
			r := known.rule(path, access)
			if !slices.ContainsFunc(unless, func(dir string) bool { return within(r.path, known.rule(dir, hidden).path) }) {
				p.grants = p.grants.with(r)
			}
		}
	}
	grant(writable, slices.Concat(p.hidden, p.readOnly), append([]string{p.Workspace}, p.gitDirs...)...)
	grant(writable, p.expand(p.Own), p.expand(p.Writable)...)
	grant(writable, nil, p.tmp, p.cache)
	if p.grants.accessTo(p.Workspace) != writable {
		grant(readOnly, p.hidden, p.Workspace)
	}
	for _, path := range p.expand(p.Readable) {
		switch {
		case withinAny(path, p.hidden): // a part of a hidden folder opens by its name, never through a link
			grant(readOnly, nil, path)
		case p.grants.accessTo(resolve(path)) != writable:
			grant(readOnly, p.hidden, path)
		}
	}
	for _, dir := range append(filepath.SplitList(os.Getenv("PATH")), "/usr/bin", "/bin", "/usr/sbin", "/sbin") {
		if filepath.IsAbs(dir) && (p.grants.accessTo(known.rule(dir, readOnly).path) != writable || p.Workspace == "/") {
			p.path = append(p.path, dir)
		}
	}
	return p
}

func (p *policy) makeFolders() error {
	return cmp.Or(os.Mkdir(p.tmp, 0o700), os.Mkdir(p.pipes, 0o700), os.WriteFile(p.empty, nil, 0o400))
}

// rules returns the policy for the disk as it is now.
func (p *policy) rules() rules {
	known := resolver{}
	var all rules
	for _, grant := range p.grants {
		if now := known.rule(grant.path, grant.access); now.path == grant.path {
			all = append(all, now)
		}
	}
	for _, path := range p.hidden {
		all = append(all, known.rule(path, hidden))
	}
	all = all.with()
	var locked rules
	for _, path := range p.readOnly {
		if r := known.rule(path, readOnly); all.accessTo(r.path) == writable {
			locked = append(locked, r)
		}
	}
	return all.with(locked...)
}

// program finds a program that is safe to run outside the sandbox.
func (p *policy) program(names ...string) (string, error) {
	for _, name := range names {
		for _, dir := range p.path {
			if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("%s is not installed", names[0])
}
