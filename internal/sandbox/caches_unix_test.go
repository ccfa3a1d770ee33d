//go:build unix

package sandbox

import (
	"fmt"
	"os"
	"testing"
)

func TestCachesAreTrimmed(t *testing.T) {
	f := newFixture(t, "none")
	cache := f.CacheDir
	f.user("mkdir -p " + cache + "; cd " + cache + `
		mkdir -p build/large/module build/small layers/0 ~/outside; touch ~/outside/file
		for file in build/large/module/a build/large/module/b layers/0/a; do head -c 1000000 /dev/zero >$file; done
		ln -s ~/outside build/large/link; chmod 555 build/large/module`)
	const limit = 1_500_000
	expect := func(when string, want bool) {
		t.Helper()
		if got := exists(cache + "/build/large"); got != want {
			t.Fatalf("%s, the largest cache exists: %v", when, got)
		}
	}
	takeLease(cache).release(limit)
	expect("on the first day", true)

	f.user("touch -t 202001010000 " + cache + "/lease")
	other := takeLease(cache)
	takeLease(cache).release(limit)
	expect("while another session runs", true)
	other.release(limit)
	expect("after the last session", false)
	if left := f.user("cd " + cache + "; echo build/* layers/*; ls ~/outside"); left != "build/small layers/0\nfile\n" {
		t.Errorf("left: %q", left)
	}
}

func TestOldestCopiesAreDropped(t *testing.T) {
	dir := t.TempDir()
	for i := range maxAside + 2 {
		keepAside(dir, fmt.Sprintf("%04d", i), "text")
	}
	if copies, _ := os.ReadDir(dir); len(copies) != maxAside || copies[0].Name() != "0002" {
		t.Errorf("%d copies, from %v", len(copies), copies[0])
	}
}

func TestTheCacheFolderIsClosedInAHomeWorkspace(t *testing.T) {
	each(t, confining(), func(f *fixture) {
		f.Workspace, f.CacheDir = f.Home, f.Home+"/.cache/agent"
		f.succeeds(`mkdir -p "$PIP_CACHE_DIR"`)
		f.fails("mkdir -p ~/.cache/agent/layers/0", "mv ~/.cache/agent ~/.cache/moved")
	})
}
