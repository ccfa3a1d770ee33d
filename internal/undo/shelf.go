package undo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// formatVersion 2 only adds to 1, whose stores are read as they are. They get
// the new number, since an older program would misread what is added.
const formatVersion = 2

// The store's folder holds items named NUMBER.KIND. A step's content lies in
// the last pack before it, and a rename moves it from one kind to another.
const (
	packed    = "pack"
	recording = "open"
	done      = "done"
	restoring = "restoring"
	undone    = "undone"
)

type item struct {
	id   int64
	kind string
}

// shelf is the store's folder, while its lock is held.
type shelf struct {
	*Store
	items []item // oldest first
	packs map[item]*pack
}

// locked runs do with the store to itself, once the steps of processes that
// died have been closed.
func (s *Store) locked(ctx context.Context, do func(*shelf) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.resolve()
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(s.dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	sh := &shelf{Store: s, packs: map[item]*pack{}}
	defer sh.closePacks()
	if err := sh.load(); err != nil {
		return err
	}
	if err := sh.closeAbandoned(); err != nil {
		return err
	}
	return do(sh)
}

func (sh *shelf) load() error {
	path := filepath.Join(sh.dir, "version")
	data, err := os.ReadFile(path)
	if version := strings.TrimSpace(string(data)); version == "" || version == "1" {
		err = os.WriteFile(path, fmt.Appendln(nil, formatVersion), 0o600)
	} else if version != strconv.Itoa(formatVersion) {
		err = fmt.Errorf("the undo store %s has format %.20q, and this program reads %d: update mini-agentic, or delete that folder", sh.dir, version, formatVersion)
	}
	if err != nil {
		return err
	}
	files, err := os.ReadDir(sh.dir)
	for _, file := range files {
		number, kind, _ := strings.Cut(file.Name(), ".")
		if id, err := strconv.ParseInt(number, 10, 64); err == nil && !strings.Contains(kind, ".") {
			sh.items = append(sh.items, item{id, kind})
		}
	}
	return err
}

func (sh *shelf) path(it item) string {
	return filepath.Join(sh.dir, fmt.Sprintf("%020d.%s", it.id, it.kind))
}

// add numbers a new item by the clock, so that no process that outlives a
// deleted store mistakes it for an item that it knew.
func (sh *shelf) add(kind string) item {
	it := item{time.Now().UnixNano(), kind}
	if len(sh.items) > 0 {
		it.id = max(it.id, sh.items[len(sh.items)-1].id+1)
	}
	sh.items = append(sh.items, it)
	return it
}

func (sh *shelf) move(it item, kind string) (item, error) {
	moved := item{it.id, kind}
	sh.items[slices.Index(sh.items, it)] = moved
	return moved, os.Rename(sh.path(it), sh.path(moved))
}

func (sh *shelf) remove(it item) error {
	sh.items = slices.DeleteFunc(sh.items, func(other item) bool { return other == it })
	return errors.Join(os.RemoveAll(sh.path(it)), os.RemoveAll(sh.linksOf(it)))
}

// all lists the items of some kinds, oldest first.
func (sh *shelf) all(kinds ...string) []item {
	return slices.DeleteFunc(slices.Clone(sh.items), func(it item) bool { return !slices.Contains(kinds, it.kind) })
}

func (sh *shelf) addPack() error { return os.Mkdir(sh.path(sh.add(packed)), 0o700) }

func (sh *shelf) packOf(step item) (p *pack, err error) {
	for _, it := range slices.Backward(sh.all(packed)) {
		if it.id > step.id {
			continue
		}
		if sh.packs[it] == nil {
			if p, err = openPack(sh.path(it)); err != nil {
				return nil, err
			}
			sh.packs[it] = p
		}
		return sh.packs[it], nil
	}
	return nil, errDamaged
}

func (sh *shelf) closePacks() {
	for it, p := range sh.packs {
		p.close()
		delete(sh.packs, it)
	}
}

// closeAbandoned ends the steps that no process holds any more.
func (sh *shelf) closeAbandoned() error {
	for _, it := range sh.all(recording) {
		if sh.live[it.id] != nil {
			continue
		}
		step := sh.Begin("", "")
		step.item, step.hold = it, flock.New(sh.path(it)+".lock")
		free, err := step.hold.TryLock()
		if free {
			if step.journal, err = readJournal(sh.path(it)); err == nil {
				_, err = step.end(sh)
			}
			step.release()
		}
		if errors.Is(err, errDamaged) {
			err = sh.remove(it)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// prune keeps the store within its limits, short of dropping the newest step.
// Space comes back a pack at a time, so a pack that is mostly old versions is
// followed by a new one.
func (sh *shelf) prune(current *pack) error {
	live := sh.latestIn(current).bytes()
	sh.closePacks()
	sh.dropExpired()
	if packs := sh.all(packed); sh.path(packs[len(packs)-1]) == current.dir && diskUse(current.dir) > 2*live+sh.limits.store/16 {
		if err := sh.addPack(); err != nil {
			return err
		}
	}
	sizes, total := map[item]int64{}, int64(0)
	for _, it := range sh.all(packed) {
		sizes[it] = diskUse(sh.path(it))
		total += sizes[it]
	}
	// Clones count in full, though they take no room, so the workspace may be larger than the limit.
	for limit := max(sh.limits.store, 4*live); ; {
		steps := sh.all(done, restoring, undone)
		var drop item
		if unused := slices.IndexFunc(sh.items, sh.unusedPack); unused >= 0 {
			drop = sh.items[unused]
		} else if len(steps) > sh.limits.steps || len(steps) > 1 && total > limit {
			drop = steps[0]
		} else {
			return nil
		}
		if err := sh.remove(drop); err != nil {
			return err
		}
		total -= sizes[drop]
	}
}

func (sh *shelf) unusedPack(it item) bool {
	next := slices.Index(sh.items, it) + 1
	return it.kind == packed && next < len(sh.items) && sh.items[next].kind == packed
}
