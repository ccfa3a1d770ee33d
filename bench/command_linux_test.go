package bench

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// BenchmarkCommand times a sandboxed round, undo included, beside an ignored folder.
func BenchmarkCommand(b *testing.B) {
	program := newLab(b).program
	for _, test := range []struct {
		name, folder string
		files, size  int
	}{
		{"alone", "data", 0, 0},
		{"node_modules", "node_modules", 50_000, 100},
		{"100000-files", "data", 100_000, 1000},
		{"1.5GB", "data", 15, 100e6},
		{"5GB-in-50", "data", 50, 100e6},
		{"5GB-in-50000", "data", 50_000, 100e3},
	} {
		b.Run(test.name, func(b *testing.B) {
			l := lab{b, program, b.TempDir(), ""}
			l.check(Repository(l.workspace))
			l.writeIgnored(test.folder, test.files, test.size)
			for _, backend := range []string{"bwrap", "landlock"} {
				b.Run(backend, func(b *testing.B) {
					l.b, l.state = b, b.TempDir()
					l.measureCommands(backend)
				})
			}
		})
	}
}

// writeIgnored puts a hundred files in each subfolder.
func (l lab) writeIgnored(folder string, files, size int) {
	l.check(os.WriteFile(filepath.Join(l.workspace, ".gitignore"), []byte(folder+"/\n"), 0o644))
	content := bytes.Repeat([]byte("x"), size)
	for n := range files {
		path := filepath.Join(l.workspace, folder, fmt.Sprint(n/100), fmt.Sprint(n))
		l.check(os.MkdirAll(filepath.Dir(path), 0o755))
		l.check(os.WriteFile(path, content, 0o644))
	}
	syscall.Sync()
	time.Sleep(100 * time.Millisecond) // undo reads a file again while its time is this recent
}

// measureCommands starts with an empty store, which the later runs then find filled.
func (l lab) measureCommands(backend string) {
	server := l.serve()
	calls := make([]Call, 6)
	for n := range calls {
		path, lastLine := File(n)
		calls[n] = Call{"run", map[string]any{"command": "cat " + path}, lastLine}
	}
	run := func(calls []Call) []time.Duration {
		trial, err := server.Time(l.session(server.URL, "--yes", "--sandbox", backend, "hello"), calls...)
		l.check(err)
		return trial.Waits[1:]
	}
	first := run(calls[:1])
	var again, later []time.Duration
	for l.b.Loop() {
		waits := run(calls)
		again, later = append(again, waits[0]), append(later, waits[1:]...)
	}
	reportMedian(l.b, first, "ms/first")
	reportMedian(l.b, again, "ms/first-of-later-run")
	reportMedian(l.b, later, "ms/later")
	l.b.ReportMetric(l.storedBytes()/1e6, "MB-stored")
	l.b.ReportMetric(0, "ns/op")
}

func (l lab) storedBytes() (total float64) {
	l.check(filepath.WalkDir(l.state, func(_ string, file fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := file.Info()
		if err == nil {
			total += float64(info.Size())
		}
		return err
	}))
	return total
}
