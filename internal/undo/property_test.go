//go:build unix

package undo

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"miniagentic/internal/testenv"
)

// Few names and contents, so that changes collide.
var (
	somePath = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a.b", "c"}), 1, 3), func(names []string) string { return filepath.Join(names...) })
	someText = rapid.SampledFrom([]string{"", "x", "y", "\x00\xff\r\n"})
	someMode = rapid.SampledFrom([]fs.FileMode{0o500, 0o555, 0o700, 0o755, 0o777})
)

// mutate makes a few random changes. Those that the tree does not allow just fail.
func mutate(t *rapid.T, w *world) {
	for range rapid.IntRange(1, 8).Draw(t, "changes") {
		path := w.file(somePath.Draw(t, "path"))
		if realPath(filepath.Dir(path)) != filepath.Dir(path) {
			continue
		}
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		switch rapid.IntRange(0, 6).Draw(t, "kind") {
		case 0, 1:
			_ = os.WriteFile(path, []byte(someText.Draw(t, "text")), 0o644)
		case 2:
			_ = os.RemoveAll(path)
		case 3:
			_ = os.Remove(path)
			_ = os.Mkdir(path, 0o750)
		case 4:
			_ = os.RemoveAll(path)
			_ = os.Symlink(somePath.Draw(t, "target"), path)
		case 5:
			_ = os.Chmod(path, someMode.Draw(t, "mode"))
		case 6:
			_ = os.Rename(path, w.file(somePath.Draw(t, "to")))
		}
	}
}

// randomRequest reports whether it left a step.
func randomRequest(t *rapid.T, w *world) bool {
	before := w.picture()
	step := w.Begin("", "")
	for range rapid.IntRange(1, 3).Draw(t, "calls") {
		if rapid.Bool().Draw(t, "command") {
			w.around(step, func() { mutate(t, w) })
		} else if name := somePath.Draw(t, "written"); realPath(w.file(name)) == w.file(name) && !isLink(w.file(name)) {
			w.must(step.BeforeWrite(name))
			_ = os.MkdirAll(filepath.Dir(w.file(name)), 0o755)
			_ = os.WriteFile(w.file(name), []byte(someText.Draw(t, "text")), 0o644)
			step.AfterWrite(name)
		}
	}
	changed := len(w.end(step)) > 0
	w.equal("a change was recorded", changed, !cmp.Equal(before, w.picture()))
	return changed
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

func randomWorlds(t *testing.T, check func(*rapid.T, *world)) {
	base := t.TempDir()
	testenv.Property(t, func(t *rapid.T) {
		w := worldIn(t, base)
		defer w.discard()
		mutate(t, w)
		mutate(t, w)
		check(t, w)
	})
}

func TestUndoAndRedoRetraceRandomRequests(t *testing.T) {
	randomWorlds(t, func(t *rapid.T, w *world) {
		pictures := []map[string]string{w.picture()}
		for range rapid.IntRange(1, 3).Draw(t, "requests") {
			if randomRequest(t, w) {
				pictures = append(pictures, w.picture())
			}
			if rapid.Bool().Draw(t, "restart") {
				w.restart()
			}
		}
		for i := len(pictures) - 2; i >= 0; i-- {
			w.list("kept by undo", w.undo().Kept)
			w.equal("after undo", w.picture(), pictures[i])
		}
		for _, want := range pictures[1:] {
			w.list("kept by redo", w.redo().Kept)
			w.equal("after redo", w.picture(), want)
		}
	})
}

func TestRandomLaterEditsSurviveUndo(t *testing.T) {
	randomWorlds(t, func(t *rapid.T, w *world) {
		before := w.picture()
		if !randomRequest(t, w) {
			return
		}
		after := w.picture()
		mutate(t, w)
		edited := w.picture()
		w.undo()
		now := w.picture()
		all := maps.Clone(before)
		maps.Copy(all, after)
		maps.Copy(all, edited)
		for path := range all {
			related := false // to another path that the user changed
			for other := range all {
				related = related || edited[other] != after[other] && (strings.HasPrefix(other, path+"/") || strings.HasPrefix(path, other+"/"))
			}
			if edited[path] != after[path] {
				w.equal("the user's "+path, now[path], edited[path])
			} else if !related && len(now[filepath.Dir(path)]) > 0 && now[filepath.Dir(path)][0] == 'd' {
				w.equal("the request's "+path, now[path], before[path])
			}
		}
	})
}
