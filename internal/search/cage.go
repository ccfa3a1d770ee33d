package search

import (
	"io"
	"os"
	"syscall"
)

// readFlags never wait, even if a pipe has taken a file's place.
const readFlags = os.O_RDONLY | syscall.O_NONBLOCK

// cage opens paths below a root, and none outside it even while links change.
type cage struct {
	root *os.Root
	// shortcut is the root again, where the system can do in one call what
	// os.Root does in two for each element of a path.
	shortcut *os.File
}

func openCage(dir string) (*cage, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	return &cage{root, openShortcut(root)}, nil
}

func (c *cage) close() {
	c.root.Close()
	if c.shortcut != nil {
		c.shortcut.Close()
	}
}

func (c *cage) openFolder(path string) (*os.File, error) {
	if c.shortcut != nil {
		return openFolderBeneath(c.shortcut, path)
	}
	return c.root.OpenFile(path, readFlags, 0)
}

func (c *cage) openFile(path string) (io.ReadCloser, error) {
	if c.shortcut != nil {
		return openFileBeneath(c.shortcut, path)
	}
	if info, err := c.root.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errNotText
	}
	return c.root.OpenFile(path, readFlags, 0)
}
