//go:build unix

package undo

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"miniagentic/internal/testenv"
)

// BenchmarkCapture uses repositories with ten files of 2 KB to a folder. The
// small one keeps its objects loose, which is the slower case.
func BenchmarkCapture(b *testing.B) {
	testenv.Program(b, "git")
	for _, files := range []int{500, 50_000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			w := newWorld(b, "printf 'build/\n*.o\n' > .gitignore")
			for i := range files {
				path := w.file(fmt.Sprintf("p%d/q%d/f%d.go", i/250, i/10, i))
				w.must(os.MkdirAll(filepath.Dir(path), 0o755))
				w.must(os.WriteFile(path, []byte(strings.Repeat(fmt.Sprintf("%7d\n", i), 256)), 0o644))
			}
			time.Sleep(time.Second) // or git itself would not trust the files' times
			if w.sh("git init -q"); files > 500 {
				w.sh("git config core.bigFileThreshold 1") // straight into a pack
			}
			w.sh("git add .; git -c gc.auto=0 commit -qm first")
			request := func() {
				step := w.Begin("", "")
				w.around(step, func() {})
				w.end(step)
			}
			b.Run("git status", func(b *testing.B) {
				for b.Loop() {
					w.sh("exec git status -s")
				}
			})
			b.Run("first", func(b *testing.B) {
				for b.Loop() {
					w.must(os.RemoveAll(w.opts.Dir))
					request()
				}
			})
			b.Run("later process", func(b *testing.B) {
				for b.Loop() {
					w.restart()
					request()
				}
			})
			for name, command := range map[string]func(){
				"command":         func() {},
				"command editing": func() { w.must(os.WriteFile(w.file("p0/q0/f0.go"), []byte(time.Now().String()), 0o644)) },
			} {
				b.Run(name, func(b *testing.B) {
					step := w.Begin("", "")
					for b.Loop() {
						w.around(step, command)
					}
					w.end(step)
				})
			}
			b.Run("request with one write", func(b *testing.B) {
				for b.Loop() {
					step := w.Begin("", "")
					w.write(step, "p0/q0/f0.go", time.Now().String())
					w.end(step)
				}
			})
		})
	}
}
