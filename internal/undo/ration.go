package undo

import (
	"cmp"
	"maps"
	"slices"
)

// overfullShare is the part of the room that goes to a folder that does not fit.
// The sandbox will lock much of it anyway, so to copy more would only fill the disk.
const overfullShare = 8

// ration shares out the room that the capture has left. An unread file for which
// there is none gets a gap. The smallest groups come first, so that a folder of
// data does not crowd out the code or a build's output.
func (s *scan) ration(folders []*visit) {
	var total int64
	if eachCopy(folders, func(_ *visit, n *node) { total += n.Stamp.Size }); total <= s.room {
		s.room -= total
		return
	}
	refuse := func(n *node) {
		if n.unread {
			n.Gap = overLimit
		}
	}
	groups, sizes := map[string][]*node{}, map[string]int64{}
	eachCopy(folders, func(v *visit, n *node) {
		if n.Stamp.Size > s.room {
			refuse(n)
			return
		}
		groups[v.group] = append(groups[v.group], n)
		sizes[v.group] += n.Stamp.Size
	})
	smaller := func(a, b string) int { return cmp.Or(cmp.Compare(sizes[a], sizes[b]), cmp.Compare(a, b)) }
	for _, group := range slices.SortedFunc(maps.Keys(groups), smaller) {
		files, share := groups[group], s.room
		if sizes[group] > share {
			share /= overfullShare
			slices.SortStableFunc(files, func(a, b *node) int { return cmp.Compare(a.Stamp.Size, b.Stamp.Size) })
		}
		for _, n := range files {
			if n.Stamp.Size > share {
				refuse(n)
				continue
			}
			share, s.room = share-n.Stamp.Size, s.room-n.Stamp.Size
		}
	}
}

// eachCopy goes through the files in some folders that take room, or are about to.
func eachCopy(folders []*visit, do func(*visit, *node)) {
	for _, v := range folders {
		for i := range v.now.kids {
			if n := &v.now.kids[i]; n.isFile() && (n.unread || n.Bytes > 0 && n.Blob.Offset != cloned) {
				do(v, n)
			}
		}
	}
}

// takeDiskSpace reports whether the disk and the step can spare size more bytes.
// The store is pruned only between steps, so one step must not outgrow it.
func (s *scan) takeDiskSpace(size int64) bool {
	s.measureDisk.Do(func() {
		spare := s.store.limits.store - s.copied.Load()
		if free, err := freeSpace(s.pack.dir); err == nil { // or else a write finds out
			spare = min(spare, free-s.store.limits.leaveFree)
		}
		s.spare.Store(spare)
	})
	if s.spare.Add(-size) < 0 {
		s.spare.Add(size)
		return false
	}
	s.copied.Add(size)
	return true
}
