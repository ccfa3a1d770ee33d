//go:build unix

package sandbox

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// maxAside is how many copies of what the guard took back are kept.
const maxAside = 200

func (g *guard) asideDir() string { return filepath.Join(g.CacheDir, asideFolder) }

// replace puts want in the place of now. It follows no link out of the writable folder.
func (g *guard) replace(path string, now, want entry) error {
	outermost := slices.IndexFunc(g.grants, func(r rule) bool { return r.access == writable && within(path, r.path) })
	root, err := os.OpenRoot(g.grants[outermost].path)
	if err != nil {
		return err
	}
	defer root.Close()
	name, _ := filepath.Rel(root.Name(), path) // path is inside
	if len(want.data) >= maxSaved {
		return errors.New("it was too large to save")
	}
	if info, err := root.Stat(filepath.Dir(name)); err == nil {
		_ = root.Chmod(filepath.Dir(name), info.Mode()|0o700) // or what follows fails
	}

	stamp := time.Now().Format("20060102-150405.000000")
	switch {
	case now.mode.IsDir():
		err = root.Rename(name, name+".taken-back-"+stamp)
	case now.exists:
		// A copy that cannot be made must not keep the original in force.
		keepAside(g.asideDir(), stamp+"-"+filepath.Base(name), now.data)
		if g.TookBack != nil {
			g.TookBack(path, now.mode, []byte(now.data))
		}
		err = root.Remove(name)
	}
	if err != nil || !want.exists {
		return err
	}
	if want.mode == fs.ModeSymlink {
		return cmp.Or(root.MkdirAll(filepath.Dir(name), 0o755), root.Symlink(want.data, name))
	}
	return cmp.Or(root.MkdirAll(filepath.Dir(name), 0o755), root.WriteFile(name, []byte(want.data), 0o600), root.Chmod(name, want.mode))
}

// keepAside saves a copy in dir, and drops the oldest ones. Names start with their time.
func keepAside(dir, name, data string) {
	if os.MkdirAll(dir, 0o700) != nil || os.WriteFile(filepath.Join(dir, name), []byte(data), 0o600) != nil {
		return
	}
	copies, _ := os.ReadDir(dir)
	for _, old := range copies[:max(len(copies)-maxAside, 0)] {
		_ = os.Remove(filepath.Join(dir, old.Name()))
	}
}
