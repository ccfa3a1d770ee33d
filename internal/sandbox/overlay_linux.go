package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
)

// maxLayers is how many boxes, of all sessions, can have overlays at a time.
const maxLayers = 8

// overlays show commands the user's own Go caches, and keep what they write
// there in a private layer. Each stays at its real path, which is part of the
// key of every compiled package.
type overlays struct{ args, variables []string }

// openOverlaid returns nil if there is no cache to show, or no way to show it.
func (b *bwrap) openOverlaid(ctx context.Context, all rules, network bool) box {
	coverable := func(dir string) bool {
		r := resolver{}.rule(dir, readOnly)
		return filepath.IsAbs(dir) && r.info != nil && all.accessTo(r.path) == readOnly &&
			!slices.ContainsFunc(all, func(inner rule) bool { return within(inner.path, r.path) })
	}
	for n := 0; n < maxLayers && b.overlay && coverable(b.caches.goBuild); n++ {
		l, ok := claimLayer(filepath.Join(b.CacheDir, layersFolder, fmt.Sprint(n)))
		if !ok {
			continue
		}
		l.cover("GOCACHE", b.caches.goBuild)
		// Downloads go to the private module cache, where every other box finds them.
		if !network && coverable(b.caches.goModules) {
			l.cover("GOMODCACHE", b.caches.goModules)
			l.variables = append(l.variables, goProxy(filepath.Join(b.cache, "gomodcache")))
		}
		opened, err := b.launch(ctx, all, network, l.overlays)
		if err == nil {
			return overlaidBox{opened, l}
		}
		l.release()
		// The kernel may still be taking down the layer's last mount.
		b.overlay = ctx.Err() != nil || strings.Contains(err.Error(), "busy")
	}
	return nil
}

// layer is a folder for the overlays of one box at a time.
type layer struct {
	overlays
	dir  string
	lock *flock.Flock
}

func claimLayer(dir string) (l *layer, ok bool) {
	l = &layer{dir: dir, lock: flock.New(dir + "/lock")}
	_ = os.MkdirAll(dir, 0o700) // the lock fails likewise
	ok, _ = l.lock.TryLock()
	return l, ok
}

func (l *layer) cover(variable, dir string) {
	upper, work := filepath.Join(l.dir, variable), filepath.Join(l.dir, "work", variable)
	_, _ = os.MkdirAll(upper, 0o700), os.MkdirAll(work, 0o700) // the mount fails likewise
	l.args = append(l.args, "--overlay-src", dir, "--overlay", upper, work, resolve(dir))
	l.variables = append(l.variables, variable+"="+dir)
}

// release also removes the kernel's work folders, on which the user's rm -r would fail.
func (l *layer) release() { _, _ = removeAll(filepath.Join(l.dir, "work")), l.lock.Close() }

type overlaidBox struct {
	box
	layer *layer
}

func (b overlaidBox) close() {
	b.box.close()
	b.layer.release()
}
