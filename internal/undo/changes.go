package undo

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// change is what a step did to one path.
type change struct {
	root, path string
	repo       string // the git folder that path lies in, or is
	from, to   *node
	// users marks what was only seen long after a kill, and is not the step's.
	users bool
	// sole marks a file that was moved in from a place that undo does not cover.
	// It cannot go back there, so to remove it would lose it.
	sole bool
	// output marks what commands alone have changed in an ignored folder.
	output bool
}

func (c change) role() role { return roleOf(c.repo, c.path) }

// isOfFile reports whether a change is to a file or link outside git's folders.
func (c change) isOfFile() bool { return c.repo == "" && !c.from.isDir() && !c.to.isDir() }

// moved is false for a witness, and for what a step changed and changed back.
func (c change) moved() bool {
	switch {
	case !same(c.from, c.to):
		return true
	case !c.from.isDir() || !c.to.unsaved() || c.to.isExempt():
		return false
	}
	// Of a folder that was not listed, only its own stamp tells.
	return !c.from.unsaved() || c.from.Gap == overLimit && !c.from.Stamp.sameFile(c.to.Stamp)
}

// lost reports whether a change needs or would destroy a file with no saved copy.
func (c change) lost() bool {
	return !sameContent(c.from, c.to) && (c.sole || c.from.unsaved() && !c.from.isDir() || c.to.unsaved() && !c.to.isDir())
}

// isOfUnsavedFolder reports whether a folder that changed was not listed, before or after.
func (c change) isOfUnsavedFolder() bool {
	return c.from.isDir() && c.from.unsaved() || c.to.isDir() && c.to.unsaved()
}

func (c change) reversed() change {
	c.from, c.to = c.to, c.from
	return c
}

// changeSet is the net effect of a step.
type changeSet struct {
	pack   *pack
	byPath map[string]change
	// repos holds, by path, each git folder that changed, with all below it.
	repos map[string]change
	// spans holds the changes of each write or command, oldest first.
	spans []*changeSet
}

func newChangeSet(p *pack) *changeSet {
	return &changeSet{pack: p, byPath: map[string]change{}, repos: map[string]change{}}
}

func (j *journal) changes(p *pack) (*changeSet, error) {
	all := newChangeSet(p)
	sole, written := map[uint64]bool{}, map[text]bool{}
	for _, span := range j.spans {
		for _, m := range span.before {
			written[m.Path] = true
		}
		next, err := span.changes(p)
		if err != nil {
			return nil, err
		}
		if span.unattended {
			next.dropDoubtful()
		}
		next.markSole(sole)
		all.merge(next)
	}
	for path, c := range all.byPath {
		c.output = !written[text(path)] && j.inIgnoredFolder(path)
		all.byPath[path] = p.withRescued(c)
	}
	return all, nil
}

func (s span) changes(p *pack) (*changeSet, error) {
	changes := newChangeSet(p)
	for i, before := range s.before {
		c := change{root: string(before.Root), path: string(before.Path), from: before.Node, to: s.after[i].Node}
		if err := changes.compare(c); err != nil {
			return nil, err
		}
	}
	if !s.until.IsZero() {
		changes.disown(s.until.UnixNano())
	}
	return changes, nil
}

func identical(a, b *node) bool { return a == b || a != nil && b != nil && a.state == b.state }

// compare adds the differences at and below c.path.
func (s *changeSet) compare(c change) error {
	if identical(c.from, c.to) {
		return nil
	}
	if c.repo == "" && (c.from != nil && c.from.Git || c.to != nil && c.to.Git) {
		c.repo = c.path
		s.repos[c.path] = c
	}
	// A file that gave way to its equal may have moved elsewhere, which markSole needs to know.
	if c.moved() || (c.repo == "" || c.role() == setting) && !c.from.isDir() && c.from.Stamp.Inode != c.to.Stamp.Inode {
		s.byPath[c.path] = c
	}
	if c.from.isDir() && c.to.isDir() && (c.from.unsaved() || c.to.unsaved()) {
		return nil
	}
	from, err := s.pack.children(c.from)
	if err != nil {
		return err
	}
	to, err := s.pack.children(c.to)
	for err == nil && len(from)+len(to) > 0 {
		kid, name := change{root: c.root, repo: c.repo}, ""
		if len(to) == 0 || len(from) > 0 && from[0].name <= to[0].name {
			kid.from, name, from = &from[0], from[0].name, from[1:]
		}
		if len(to) > 0 && (kid.from == nil || to[0].name == name) {
			kid.to, name, to = &to[0], to[0].name, to[1:]
		}
		if kid.to == nil && kid.from.isExempt() && slices.Contains(cacheFolders, name) {
			continue
		}
		kid.path = filepath.Join(c.path, name)
		switch err = s.compare(kid); {
		case err != nil || !kid.moved():
		case kid.repo == "":
			err = s.witnessDatabase(c, name)
		case kid.role() == index:
			// An index is only right for the commit and branch that it was made on.
			err = s.witness(c, "HEAD", "logs/HEAD", "reftable/tables.list")
		case kid.from == nil && within(filepath.Join(c.repo, "refs", "heads"), kid.path):
			// A new branch must stay once the user has switched to it.
			err = s.witness(s.repos[c.repo], "HEAD")
		}
	}
	return err
}

// witness adds files of a git folder even if they did not change, so that
// history is restored only while the user has not changed them either.
func (s *changeSet) witness(folder change, files ...string) error {
	for _, file := range files {
		c, err := s.below(folder, file)
		if err != nil {
			return err
		}
		if !c.from.isDir() && !c.to.isDir() {
			s.byPath[c.path] = c
		}
	}
	return nil
}

// below returns what became of a path in a folder, given with slashes.
func (s *changeSet) below(folder change, path string) (c change, err error) {
	c, names := folder, strings.Split(path, "/")
	c.path = filepath.Join(folder.path, path)
	if c.from, err = s.pack.lookup(folder.from, names...); err == nil {
		c.to, err = s.pack.lookup(folder.to, names...)
	}
	return c, err
}

// markSole finds the older files that arrived without leaving a saved path. It
// adds their inodes to those known from earlier commands.
func (s *changeSet) markSole(known map[uint64]bool) {
	left := map[uint64]bool{}
	for _, c := range s.byPath {
		if c.from != nil && !c.from.unsaved() {
			left[c.from.Stamp.Inode] = true
		}
	}
	for path, c := range s.byPath {
		if c.to != nil && c.to.Older && (known[c.to.Stamp.Inode] || !left[c.to.Stamp.Inode]) {
			c.sole, known[c.to.Stamp.Inode] = true, true
			s.byPath[path] = c
		}
	}
}

// disown marks what was last changed after the step's process had died.
func (s *changeSet) disown(until int64) {
	for path, c := range s.byPath {
		// An index that moved with HEAD may since have been merely refreshed.
		if c.role() == index && s.byPath[filepath.Join(filepath.Dir(path), "logs", "HEAD")].moved() {
			continue
		}
		c.users = c.to != nil && c.to.Stamp.Changed > until && c.moved() && !c.to.Linked
		s.byPath[path] = c
	}
}

// merge adds a later write or command. Where the user changed a path in
// between, undo goes back no further than to the user's version, and the same
// holds for the whole of a repository's history and of a database.
func (s *changeSet) merge(next *changeSet) {
	s.spans = append(s.spans, next)
	interrupted := map[string]bool{}
	for path, c := range next.byPath {
		switch earlier, ok := s.byPath[path]; {
		case !ok || same(earlier.to, c.from):
		case c.role().isHistory():
			interrupted[c.repo] = true
		case c.isOfFile():
			for _, part := range withSideFiles(mainFile(path)) {
				delete(s.byPath, part)
			}
		}
	}
	if len(interrupted) > 0 {
		maps.DeleteFunc(s.byPath, func(_ string, c change) bool { return interrupted[c.repo] })
	}
	for path, c := range next.byPath {
		if earlier, ok := s.byPath[path]; ok && same(earlier.to, c.from) {
			c.from, c.sole = earlier.from, c.sole || earlier.sole && c.to != nil
		}
		s.byPath[path] = c
	}
	for path, c := range next.repos {
		if earlier, ok := s.repos[path]; ok && !interrupted[path] {
			c.from = earlier.from
		}
		s.repos[path] = c
	}
}

// sorted lists the changes, each folder ahead of what it holds.
func (s *changeSet) sorted() []change { return slices.SortedFunc(maps.Values(s.byPath), byPath) }

func byPath(a, b change) int { return strings.Compare(a.path, b.path) }

// worthUndoing leaves out what undo would leave in place anyway: new git
// objects and new rebuildable folders.
func (s *changeSet) worthUndoing() []change {
	return slices.DeleteFunc(s.sorted(), func(c change) bool {
		return !c.moved() || c.users || c.from == nil && (c.role() == object || c.to.isExempt())
	})
}

// passing lists, for each write or command, the files that it replaced and that
// undo does not go back to. The user may have written any of them.
func (s *changeSet) passing() (lists [][]change) {
	for _, span := range s.spans {
		lists = append(lists, slices.DeleteFunc(span.sorted(), func(c change) bool {
			comesBack := !c.moved() || sameContent(c.from, s.byPath[c.path].from)
			return c.repo != "" || comesBack && !span.hasSideFiles(c.path)
		}))
	}
	return lists
}

// reverse turns the changes into those that take the step back.
func (s *changeSet) reverse() {
	for _, changes := range []map[string]change{s.byPath, s.repos} {
		for path, c := range changes {
			changes[path] = c.reversed()
		}
	}
}
