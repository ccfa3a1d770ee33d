//go:build unix

package workspace

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestPipeIsRefusedWithoutWaiting(t *testing.T) {
	w, _ := fixture(t, nil, nil)
	must(t, syscall.Mkfifo(w.Abs("pipe"), 0o644))
	if _, err := w.Open("pipe"); !errors.Is(err, errSpecial) {
		t.Errorf("Open: %v", err)
	}
	if err := w.WriteFile("pipe", nil); !errors.Is(err, errSpecial) {
		t.Errorf("WriteFile: %v", err)
	}
	if _, err := w.Open("pipe/x"); err == nil {
		t.Error("opened a file in a pipe")
	}
	if _, err := Open(w.Abs("pipe"), Options{}); err == nil {
		t.Error("opened a pipe as a workspace")
	}
}

func TestWriteKeepsModeAndOwner(t *testing.T) {
	w, _ := fixture(t, map[string]string{"ws/file": "before"}, nil)
	if os.Getuid() == 0 {
		must(t, os.Chown(w.Abs("file"), 1234, 5678))
	}
	must(t, os.Chmod(w.Abs("file"), 0o767))
	describe := func() [3]uint32 {
		info, err := w.Stat("file")
		must(t, err)
		return [3]uint32{uint32(info.Mode()), info.Sys().(*syscall.Stat_t).Uid, info.Sys().(*syscall.Stat_t).Gid}
	}
	before := describe()
	must(t, w.WriteFile("file", []byte("after")))
	if after := describe(); after != before {
		t.Errorf("mode, user and group went from %v to %v", before, after)
	}
}

func TestWriteInReadOnlyFolder(t *testing.T) {
	w, _ := fixture(t, map[string]string{"ws/a/file": "before"}, nil)
	must(t, os.Chmod(w.Abs("a"), 0o555))
	t.Cleanup(func() { must(t, os.Chmod(w.Abs("a"), 0o755)) })
	must(t, w.WriteFile("a/file", []byte("after")))
	wantContent(t, w.Abs("a/file"), "after")

	// Root can replace the file even there.
	must(t, os.Link(w.Abs("a/file"), w.Abs("twin")))
	if err := w.WriteFile("a/file", []byte("again")); os.Getuid() != 0 && !errors.Is(err, errHardLinked) {
		t.Errorf("got %v", err)
	}
	wantContent(t, w.Abs("twin"), "after")
}

// A limit on file size stops a write midway, as a full disk does.
func TestFailedWriteDamagesNothing(t *testing.T) {
	large := strings.Repeat("before", 1<<19)
	w, _ := fixture(t, map[string]string{"ws/plain": "before", "ws/large": large}, nil)
	root, err := os.OpenRoot(w.Dir())
	must(t, err)
	defer root.Close()
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	t.Cleanup(func() { must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)) })
	for _, name := range []string{"plain", "large", "new"} {
		if err := w.WriteFile(name, make([]byte, 2<<20)); !errors.Is(err, syscall.EFBIG) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	for _, name := range []string{"plain", "large"} {
		if err := overwrite(root, name, make([]byte, 2<<20)); !errors.Is(err, syscall.EFBIG) {
			t.Errorf("%s in place: got %v", name, err)
		}
	}
	wantContent(t, w.Abs("plain"), "before")
	wantContent(t, w.Abs("large"), large)
	if entries, _ := os.ReadDir(w.Dir()); len(entries) != 2 {
		t.Errorf("the folder holds %v", entries)
	}
}
