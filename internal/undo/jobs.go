package undo

import (
	"context"
	"os"
	"path/filepath"
	"slices"
)

// While a background job runs, the workspace may change at any moment. A step
// then follows it without a pause, each capture ending one span and starting
// the next, and its sequel goes on from the end of the request.

// FollowJobs is called in place of AfterCommand, for a job that runs already.
func (st *Step) FollowJobs() { st.following = st.journal != nil && st.journal.pending[""] != nil }

// Sequel returns a step for the time after this one. What it records is taken
// back together with this one. It does no I/O.
func (st *Step) Sequel() *Step {
	sequel := st.store.Begin("", "")
	sequel.entry, sequel.unattended = st.entry, true
	return sequel
}

// BlameJob says that all that a sequel has seen is a job's doing. Otherwise the
// user has most likely been at work, and only what was deleted counts.
func (st *Step) BlameJob() {
	if st.journal != nil {
		st.journal.unattended = false
	}
}

// HandOver is like End, but has a sequel go on from the step's last capture.
func (st *Step) HandOver(sequel *Step) (Outcome, error) {
	if st.following {
		st.sequel = sequel
	}
	return st.End()
}

// startSequel gives the sequel the step's last capture and its links.
func (st *Step) startSequel(sh *shelf, p *pack) error {
	next := st.sequel
	if err := next.open(sh); err != nil {
		return err
	}
	_ = os.Rename(sh.linksOf(st.item), sh.linksOf(next.item)) // there are rarely any
	next.following = true
	s, err := next.newScan(context.Background(), sh)
	if err != nil {
		return err
	}
	marks := st.journal.spans[len(st.journal.spans)-1].after
	if s.pack != p { // a newer pack has been started meanwhile
		if marks, err = next.captureAll(s); err != nil {
			return err
		}
	}
	return next.startSpan(sh, s.pack, "", marks)
}

// prequel finds the step that a sequel continues, if that is still the last.
func (st *Step) prequel(sh *shelf, p *pack) (item, bool) {
	steps := sh.all(done, restoring, undone)
	if len(steps) == 0 || !st.journal.isSequel {
		return item{}, false
	}
	last := steps[len(steps)-1]
	j, err := readJournal(sh.path(last))
	its, _ := sh.packOf(last)
	return last, err == nil && last.kind == done && its == p && j.entry.Time.Equal(st.journal.entry.Time)
}

// dropDoubtful takes out the changes that the user may have made between two
// requests, and returns them. Deletions stay, since to reverse one harms nobody,
// unless they are part of the work of git or of a database.
func (s *changeSet) dropDoubtful() (doubtful []change) {
	isDeleted := func(path string) bool { c, known := s.byPath[path]; return known && c.from != nil && c.to == nil }
	switched := false
	for repo := range s.repos {
		head := filepath.Join(repo, "HEAD")
		if !isDeleted(head) {
			switched = switched || s.byPath[head].moved()
			delete(s.repos, repo)
		}
	}
	for _, c := range s.sorted() {
		if _, destroyed := s.repos[c.repo]; switched || c.repo != "" && !destroyed || !isDeleted(c.path) || !isDeleted(mainFile(c.path)) {
			doubtful = append(doubtful, c)
		}
	}
	for _, c := range doubtful {
		delete(s.byPath, c.path)
	}
	return doubtful
}

// keepDoubtful makes recoverable what a job may have overwritten between two
// requests, or deleted in a git folder. A server may rewrite its output all day,
// so the oldest of these copies give way once they outgrow a capture.
func (sh *shelf) keepDoubtful(changes *changeSet) error {
	doubtful := slices.DeleteFunc(changes.dropDoubtful(), func(c change) bool { return c.repo != "" && c.to != nil })
	if len(doubtful) == 0 {
		return nil
	}
	if err := sh.keep(besideJob, changes.pack, doubtful); err != nil {
		return err
	}
	var newer int64
	for _, b := range slices.Backward(sh.batches()) {
		if filepath.Ext(b.dir) != besideJob {
			continue
		}
		if newer > sh.limits.capture {
			os.RemoveAll(b.dir) // what cannot be removed is tried again
		}
		newer += diskUse(b.dir)
	}
	return nil
}
