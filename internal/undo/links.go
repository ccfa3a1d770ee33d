package undo

import (
	"context"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
)

// Link gives unsaved files a second name in the store until the step has ended,
// so that they can come back if a command deletes or replaces them. That is no
// help against a write in place, and is for when nothing can prevent one.
//
// The names do not stay, because a file with two is not quite the same: gzip
// refuses it, and to delete it frees no space.
func (st *Step) Link(unsaved []Unsaved) error {
	if len(unsaved) == 0 || st.journal == nil {
		return nil
	}
	return st.store.explain(st.store.locked(context.Background(), func(sh *shelf) error {
		dir := sh.linksOf(st.item)
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		for _, file := range unsaved {
			if file.inode != 0 && !st.linked[file.inode] {
				st.linked[file.inode] = true
				_ = os.Link(file.Path, linkIn(dir, file.inode)) // the user has been told that it is not covered
			}
		}
		return nil
	}))
}

func (sh *shelf) linksOf(step item) string { return sh.path(step) + ".links" }

func (sh *shelf) hasLinks(step item) bool {
	_, err := os.Stat(sh.linksOf(step))
	return err == nil
}

func linkIn(dir string, inode uint64) string { return filepath.Join(dir, fmt.Sprint(inode)) }

// asLinked returns an unsaved file as it would be if the pack had a name for it.
func asLinked(n *node) *node {
	linked := *n
	linked.Gap, linked.Linked, linked.Blob = 0, true, blob{CRC: crc32.ChecksumIEEE(fmt.Append(nil, n.Stamp.Modified))}
	return &linked
}

func isUntouched(path string, n *node) bool {
	found, _, err := lstat(nil, path)
	return err == nil && found.Stamp.sameFile(n.Stamp)
}

// rescue moves into the pack the linked files that a command has deleted or replaced.
func (sh *shelf) rescue(step item, changes *changeSet) error {
	moved := map[uint64]bool{}
	for _, c := range changes.byPath {
		if c.to != nil {
			moved[c.to.Stamp.Inode] = true
		}
	}
	var rescued []change
	for _, c := range changes.sorted() {
		if !c.from.isFile() || !c.from.unsaved() || moved[c.from.Stamp.Inode] {
			continue
		}
		link := linkIn(sh.linksOf(step), c.from.Stamp.Inode)
		if isUntouched(link, c.from) && os.Rename(link, changes.pack.pathOf(asLinked(c.from))) == nil {
			c.from = asLinked(c.from)
			rescued = append(rescued, c)
		}
	}
	// They may be more than the store holds, which would soon drop their step.
	return sh.keep(forFullTime, changes.pack, rescued)
}

// withRescued gives a change the content that rescue has saved for it, if any.
func (p *pack) withRescued(c change) change {
	if c.from.isFile() && c.from.unsaved() && !sameContent(c.from, c.to) && isUntouched(p.pathOf(asLinked(c.from)), c.from) {
		c.from = asLinked(c.from)
	}
	return c
}
