//go:build unix

package sandbox

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestLockedPaths(t *testing.T) {
	each(t, slices.DeleteFunc(confining(), func(backend string) bool { return !CanLock(backend) }), func(f *fixture) {
		f.user("mkdir -p a/data/open ~/outside; echo precious >a/data/f; echo precious >big; ln -s ~/outside a/data/link")
		f.succeeds("true")
		f.Lock([]string{f.path("a/data"), f.path("big")})
		f.Unlock("a/data/open")
		f.Unlock("a/data/link")
		for _, line := range []string{"echo >a/data/f", "rm -f big 2>/dev/null", "mv a b", "rm -r a/data/f", "touch a/data/link/f"} {
			if exit, _ := f.try(Command{Line: line}); exit.Code == 0 || !exit.Locked || !strings.Contains(exit.Note, "a/data, big") {
				f.Errorf("%s: %+v", line, exit)
			}
		}
		f.succeeds("grep precious a/data/f && grep precious big && touch new a/new a/data/open/new")
		f.Lock(nil)
		f.succeeds("rm -r a big")
	})
}

func TestManyLocksBecomeFew(t *testing.T) {
	numbered := func(format string, count int) (paths []string) {
		for i := range count {
			paths = append(paths, fmt.Sprintf(format, i))
		}
		return paths
	}
	for _, test := range [][2][]string{
		{numbered("/w/data/%d", maxLocks), numbered("/w/data/%d", maxLocks)},
		{append(numbered("/w/data/%d/f", maxLocks), "/w/big"), {"/w/big", "/w/data"}},
		{numbered("/w/%d", maxLocksAtTop), numbered("/w/%d", maxLocksAtTop)},
		{numbered("/w/%d", maxLocksAtTop+1), {"/w"}},
	} {
		if got := coarsen(test[0], "/w"); !slices.Equal(got, test[1]) {
			t.Errorf("%d paths like %s became %q", len(test[0]), test[0][0], got)
		}
	}
}
