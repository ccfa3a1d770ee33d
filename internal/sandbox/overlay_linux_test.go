package sandbox

import (
	"strings"
	"testing"
)

func TestGoStartsFromTheUsersCaches(t *testing.T) {
	f := newFixture(t, "bwrap")
	f.write("~/.cache/go-build/entry", "built\n")
	f.write("~/go/pkg/mod/module", "downloaded\n")
	if !f.session().runner.backend.(*bwrap).overlay {
		t.Skip("this bubblewrap or file system has no overlays")
	}
	if got := f.succeeds(`cat $GOCACHE/entry $GOMODCACHE/module; echo changed >$GOCACHE/entry; rm $GOMODCACHE/module`); got != "built\ndownloaded\n" {
		t.Errorf("the caches hold %q", got)
	}
	if got := f.read("~/.cache/go-build/entry") + f.read("~/go/pkg/mod/module"); got != "built\ndownloaded\n" {
		t.Errorf("the user's caches became %q", got)
	}

	// A second box has a layer of its own, and passes on what it downloads.
	const download = `mkdir -p $GOMODCACHE/cache/download $GOPATH/pkg/sumdb && echo new >$GOMODCACHE/cache/download/zip && cat $GOCACHE/entry`
	if _, got := f.try(Command{Line: download, Network: true}); got != "built\n" {
		t.Errorf("with the network: %q", got)
	}
	if got := f.succeeds(`cat ${GOPROXY#file://}/zip $GOCACHE/entry`); got != "new\nchanged\n" {
		t.Errorf("after a download: %q", got)
	}
}

func TestBubblewrapWithoutOverlays(t *testing.T) {
	f := newFixture(t, "bwrap")
	f.write("~/.cache/go-build/entry", "built\n")
	f.session()
	f.runner.closeBoxes()
	b := f.runner.backend.(*bwrap)
	f.write("~/old-bwrap", "#!/bin/sh\ncase \"$*\" in *--overlay-src*) echo Unknown option >&2; exit 1; esac\nexec "+b.program+` "$@"`)
	b.program = f.path("~/old-bwrap")
	if got := f.succeeds("echo $GOCACHE"); !strings.HasPrefix(got, f.CacheDir) || b.overlay {
		t.Errorf("GOCACHE is %s; overlays are still tried: %v", got, b.overlay)
	}
}
