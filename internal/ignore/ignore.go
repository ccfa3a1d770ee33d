// Package ignore answers which files git would ignore, without running git.
package ignore

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/git-pkgs/gitignore"
)

// File is the name of the file that holds a folder's rules.
const File = ".gitignore"

// Rules are the ignore rules in force in one folder of a walk. They never
// change, so the branches of a parallel walk can share them. Paths are
// relative to the walk's root and use slashes. A nil *Rules ignores nothing.
type Rules struct {
	root string // absolute
	last *layer
}

// ForRoot returns the rules that reach absDir from outside: the user's global
// excludes, the repository's own, and the .gitignore files between the top of
// the repository and absDir. That of absDir itself is left to Enter.
func ForRoot(absDir string) *Rules {
	top, gitDir := findRepository(absDir)
	below, err := filepath.Rel(top, absDir)
	if err != nil || below == "." {
		return (&Rules{root: absDir}).withExcludes(".", gitDir)
	}
	rules, dir := (&Rules{root: top}).withExcludes(".", gitDir), "."
	for name := range strings.SplitSeq(filepath.ToSlash(below), "/") {
		rules = rules.Enter(dir, readFile(filepath.Join(top, dir, File)))
		dir = path.Join(dir, name)
		if rules.Ignored(dir, true) {
			// A project in a folder that a repository ignores, such as a
			// home folder under version control, is no part of it.
			return (&Rules{root: absDir}).withExcludes(".", "")
		}
	}
	for l := rules.last; l != nil; l = l.outer {
		l.above, l.dir = strings.TrimPrefix(dir+"/", l.dir), ""
	}
	return &Rules{root: absDir, last: rules.last}
}

// Enter returns the rules in force in relDir ("." for the root), given the
// content of its .gitignore.
func (r *Rules) Enter(relDir string, gitignore []byte) *Rules {
	if r == nil || len(gitignore) == 0 {
		return r
	}
	return &Rules{root: r.root, last: newLayer(r.last, relDir, string(gitignore))}
}

// EnterRepository returns the rules that reach relDir when it has a .git of
// its own, where those of the folders above it end. Call Enter next.
func (r *Rules) EnterRepository(relDir string) *Rules {
	if r == nil || relDir == "." {
		return r
	}
	return (&Rules{root: r.root}).withExcludes(relDir, gitDirOf(filepath.Join(r.root, relDir)))
}

func (r *Rules) withExcludes(relDir, gitDir string) *Rules {
	r = r.Enter(relDir, readFile(globalExcludes(gitDir)))
	if gitDir == "" {
		return r
	}
	return r.Enter(relDir, readFile(filepath.Join(gitDir, "info", "exclude")))
}

// Ignored reports whether the rules name rel, an entry of the folder that they
// are in force in. It does not look at rel's parents: a walk has done so.
func (r *Rules) Ignored(rel string, isDir bool) bool {
	if r == nil {
		return false
	}
	for l := r.last; l != nil; l = l.outer {
		if line := l.lastMatch(rel, isDir); line > 0 {
			return !l.negated[line-1]
		}
	}
	return false
}

// layer is the rules of one file.
type layer struct {
	outer *layer
	dir   string // the file's folder below the root, with a final slash
	above string // or else the way from that folder down to the root

	// Most patterns concern only a name, which is much cheaper to match.
	names, paths gitignore.Matcher
	negated      []bool // by line
}

func newLayer(outer *layer, relDir, text string) *layer {
	l := &layer{outer: outer}
	if relDir != "." {
		l.dir = relDir + "/"
	}
	var names, paths []byte
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		pattern, negated := strings.CutPrefix(strings.TrimRight(line, "\r\n"), "!")
		l.negated = append(l.negated, negated)
		// A Matcher stops at an ignored parent, which another layer may have
		// let back in. Given nothing but negations, it judges the path alone.
		switch {
		case line[0] == '#':
		case strings.Contains(strings.TrimSuffix(strings.TrimRight(pattern, " "), "/"), "/"):
			paths = append(paths, "!"+pattern...)
		default:
			names = append(names, "!"+pattern...)
		}
		names, paths = append(names, '\n'), append(paths, '\n')
	}
	l.names.AddPatterns(names, "")
	l.paths.AddPatterns(paths, "")
	return l
}

// lastMatch returns the number of the last line that matches rel, or 0.
func (l *layer) lastMatch(rel string, isDir bool) int {
	rel, inside := strings.CutPrefix(rel, l.dir)
	if !inside {
		return 0
	}
	name := strings.LastIndexByte(rel, '/') + 1
	if isDir {
		rel += "/"
	}
	return max(l.names.MatchDetail(rel[name:]).Line, l.paths.MatchDetail(l.above+rel).Line)
}
