package undo

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
)

// plan lists the changes to make, leaving out those that could do harm, and the
// changes whose present content will be gone or out of reach afterwards.
func (r *restorer) plan() (changes, displaced []change, err error) {
	movesHistory := r.holdChangedRepositories()
	var newObjects []change
	for _, c := range r.changes.sorted() {
		switch {
		case !c.moved():
		case c.role() == object && c.to == nil: // it stays, as the user's commits may need it by now
			newObjects = append(newObjects, c)
		case c.users:
			r.kept = append(r.kept, c)
		default:
			changes = append(changes, c)
		}
	}
	changes = r.spareWhatWasMade(r.leaveFilesInUse(changes))
	// Git prunes the objects that no ref leads to any more.
	displaced = slices.DeleteFunc(slices.Concat(changes, newObjects), func(c change) bool {
		return r.held[c.repo] || c.role() == object && !movesHistory[c.repo] || sameContent(c.from, c.to)
	})

	// History needs its objects, even those that the user has pruned since.
	needed := newChangeSet(r.changes.pack)
	for path, repo := range r.changes.repos {
		if repo.from = nil; movesHistory[path] && !r.held[path] {
			err = errors.Join(err, needed.compare(repo))
		}
	}
	for path, c := range needed.byPath {
		if !r.changes.byPath[path].moved() && c.role() == object && !c.lost() && r.look(c) == nil {
			changes = append(changes, c)
		}
	}
	slices.SortFunc(changes, byPath)
	return changes, displaced, err
}

// holdChangedRepositories holds back each git folder whose history is no longer
// what the step left. It returns those whose history the step moved.
func (r *restorer) holdChangedRepositories() (movesHistory map[string]bool) {
	movesHistory = map[string]bool{}
	for _, c := range r.changes.sorted() {
		switch {
		case r.held[c.repo]:
		case c.role().isHistory() && !c.from.isDir() && !c.to.isDir():
			movesHistory[c.repo] = movesHistory[c.repo] || c.moved()
			if c.lost() {
				r.held[c.repo], r.unsaved = true, append(r.unsaved, c)
			} else if r.touched(c) {
				r.held[c.repo], r.kept = true, append(r.kept, c)
			}
		case c.removesRepository() && r.usedSince(c):
			r.held[c.repo], r.kept = true, append(r.kept, c)
		}
	}
	return movesHistory
}

func (c change) removesRepository() bool {
	return c.role() == objectStore && c.from != nil && c.to == nil
}

// usedSince reports whether a repository that is to be removed holds anything
// that the step did not leave there. objects is its object folder.
func (r *restorer) usedSince(objects change) (used bool) {
	_ = filepath.WalkDir(filepath.Dir(objects.path), func(path string, file fs.DirEntry, _ error) error {
		if roleOf(objects.repo, path) == objectStore {
			return fs.SkipDir
		}
		if file == nil || file.IsDir() || file.Name() == scratch {
			return nil // what cannot be listed cannot be removed either
		}
		c, known := r.changes.byPath[path]
		if !known { // as the config and hooks are, which the sandbox keeps a command from removing
			c, _ = r.changes.below(r.changes.repos[objects.repo], filepath.ToSlash(path[len(objects.repo)+1:]))
		}
		used = used || r.touched(c)
		return nil
	})
	return used
}

// leaveFilesInUse takes out the files that a process holds open, and all of a
// database unless all of it can come back.
func (r *restorer) leaveFilesInUse(changes []change) []change {
	folders := databaseFolders{}
	open := folders.inUseAmong(changes)
	parts := map[string][]change{}
	for _, c := range r.changes.byPath {
		parts[folders.databaseOf(c)] = append(parts[folders.databaseOf(c)], c)
	}
	reasons := map[string]*[]change{}
	return slices.DeleteFunc(changes, func(c change) bool {
		database := folders.databaseOf(c)
		if database == "" {
			return false
		}
		reason, judged := reasons[database]
		if open[database] && !same(r.inspect(c), c.to) {
			reason = &r.open
		} else if !judged {
			reason = r.reasonToLeave(append(parts[database], r.unrecordedParts(c)...))
			reasons[database] = reason
		}
		if reason != nil {
			*reason = append(*reason, c)
		}
		return reason != nil
	})
}

// unrecordedParts returns the side files of a database that the step knows nothing of.
func (r *restorer) unrecordedParts(c change) (parts []change) {
	for _, path := range withSideFiles(mainFile(c.path)) {
		part := change{root: c.root, path: path}
		if _, known := r.changes.byPath[path]; !known && r.look(part).isFile() {
			parts = append(parts, part)
		}
	}
	return parts
}

// reasonToLeave returns the list that the parts of a database belong in if any
// of them cannot come back, or else nil.
func (r *restorer) reasonToLeave(parts []change) *[]change {
	switch {
	case len(parts) == 1:
	case slices.ContainsFunc(parts, change.lost):
		return &r.unsaved
	case slices.ContainsFunc(parts, r.touched):
		return &r.kept
	}
	return nil
}

// spareWhatWasMade takes out the removal of files and repositories if anything
// cannot come back, since one of them may be its archive or its new name.
func (r *restorer) spareWhatWasMade(changes []change) []change {
	removes := func(c change) bool {
		return c.removesRepository() || c.repo == "" && c.from.hasContent() && !c.lost() && (c.to == nil || c.to.isDir())
	}
	if !slices.ContainsFunc(changes, removes) || !slices.ContainsFunc(slices.Concat(changes, r.unsaved), r.cannotComeBack) {
		return changes
	}
	return slices.DeleteFunc(changes, func(c change) bool {
		if !removes(c) || r.look(c) == nil {
			return false
		}
		if r.spared = append(r.spared, c); c.repo != "" {
			r.held[c.repo] = true
		}
		return true
	})
}

func (r *restorer) cannotComeBack(c change) bool {
	if !c.to.hasContent() {
		return c.to.unsaved() && c.to.Gap != rebuildable && (c.to.Gap == overLimit && c.to.isDir() || !sameContent(c.from, c.to))
	}
	content, err := r.changes.pack.open(c.to)
	if err == nil {
		content.Close()
	}
	return err != nil
}
