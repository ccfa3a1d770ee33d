package undo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"miniagentic/internal/termtext"
)

// KeepFor is how long [Store.Recover] has what undo removed or overwrote.
const KeepFor = 30 * 24 * time.Hour

// A batch is a pack of files that were kept together, with a list of them. It
// depends on no step, and is named after its time.
const (
	keptFolder = "kept"
	keptList   = "list"
)

// The ending of a batch's name says whether it may be dropped early.
const (
	forFullTime = ""
	besideJob   = ".job"
)

// moment is a line of a batch's list: files that existed at the same time.
type moment struct {
	Files []keptFile
	// Untrusted marks what the sandbox took back, which must be asked for by name.
	Untrusted bool `json:",omitzero"`
}

type keptFile struct {
	mark
	Repo text `json:",omitzero"`
}

// Keep makes a file that the sandbox has taken away recoverable. The path is
// absolute, and data is the file's content or a link's target.
func (s *Store) Keep(path string, mode fs.FileMode, data []byte) error {
	return s.explain(s.locked(context.Background(), func(sh *shelf) error {
		return sh.addBatch(forFullTime, func(batch *pack) ([]moment, error) {
			n := &node{Mode: mode, UID: uint32(os.Getuid()), GID: uint32(os.Getgid()), Stamp: stamp{Size: int64(len(data))}, Sum: sumOf(data), Blob: batch.add(data)}
			root := sh.workspace
			if !within(root, path) {
				root = filepath.Dir(path)
			}
			return []moment{{Files: []keptFile{{mark: mark{text(root), text(path), n}}}, Untrusted: true}}, nil
		})
	}))
}

// keep makes the earlier side of some changes recoverable. Each list is of one
// moment, and the oldest comes first.
func (sh *shelf) keep(ending string, source *pack, lists ...[]change) error {
	worthKeeping := false
	for _, changes := range lists {
		for _, c := range changes {
			worthKeeping = worthKeeping || c.from.hasContent()
		}
	}
	if !worthKeeping {
		return nil
	}
	return sh.addBatch(ending, func(batch *pack) ([]moment, error) {
		moments := make([]moment, len(lists))
		for i, changes := range lists {
			for _, c := range changes {
				if !c.from.hasContent() {
					continue
				}
				n, err := batch.adopt(source, c.from)
				if errors.Is(err, errDamaged) { // undo may be about to remove the only good copy
					n, err = sh.saveAnew(batch, c.path)
				}
				if err != nil {
					return nil, fmt.Errorf("cannot keep a copy of %s: %w", termtext.Name(sh.relative(c.path)), err)
				}
				if n.hasContent() {
					moments[i].Files = append(moments[i].Files, keptFile{mark{text(c.root), text(c.path), n}, text(c.repo)})
				}
			}
		}
		return moments, nil
	})
}

func (sh *shelf) saveAnew(batch *pack, path string) (*node, error) {
	n := (&scan{ctx: context.Background(), store: sh.Store, pack: batch, start: time.Now(), copied: new(atomic.Int64)}).single(path)
	if n.unsaved() {
		return nil, errDamaged
	}
	return n, nil
}

// adopt copies content from another pack, and returns its node in this one.
func (p *pack) adopt(source *pack, n *node) (*node, error) {
	content, err := source.open(n)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	adopted := &node{state: n.state}
	if !n.hasOwnFile() {
		data, err := io.ReadAll(content)
		adopted.Blob = p.add(data)
		return adopted, err
	}
	if err = os.Link(source.pathOf(n), p.pathOf(n)); errors.Is(err, fs.ErrExist) {
		err = nil
	} else if err != nil {
		_, err = writeNew(context.Background(), p.pathOf(n), content)
	}
	return adopted, err
}

func (sh *shelf) addBatch(ending string, fill func(*pack) ([]moment, error)) (err error) {
	made := time.Now().UnixNano()
	if all := sh.batches(); len(all) > 0 {
		made = max(made, all[len(all)-1].made.UnixNano()+1)
	}
	dir := filepath.Join(sh.dir, keptFolder, fmt.Sprintf("%020d%s", made, ending))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			os.RemoveAll(dir)
		}
	}()
	p, err := openPack(dir)
	if err != nil {
		return err
	}
	defer p.close()
	moments, err := fill(p)
	if err == nil {
		err = p.commit()
	}
	for _, m := range moments {
		if err == nil && len(m.Files) > 0 {
			err = appendLine(filepath.Join(dir, keptList), m)
		}
	}
	return err
}

type batch struct {
	dir  string
	made time.Time
}

// batches lists the batches, oldest first.
func (sh *shelf) batches() (all []batch) {
	folders, _ := os.ReadDir(filepath.Join(sh.dir, keptFolder)) // there may be none yet
	for _, folder := range folders {
		if nanoseconds, err := strconv.ParseInt(strings.TrimSuffix(folder.Name(), besideJob), 10, 64); err == nil {
			all = append(all, batch{filepath.Join(sh.dir, keptFolder, folder.Name()), time.Unix(0, nanoseconds)})
		}
	}
	return all
}

func (sh *shelf) dropExpired() {
	for _, b := range sh.batches() {
		if time.Since(b.made) > KeepFor {
			os.RemoveAll(b.dir) // what cannot be removed is tried again
		}
	}
}
