package undo

import (
	"io/fs"
	"os"
	"path/filepath"
)

func pathIn(dir *os.File, name string) string {
	if dir == nil {
		return name
	}
	return filepath.Join(dir.Name(), name)
}

// lstat describes a name in dir, or a path if dir is nil. Windows tells
// neither change time, inode nor number of links without opening the file.
func lstat(dir *os.File, name string) (found state, links int, err error) {
	info, err := os.Lstat(pathIn(dir, name))
	if err != nil {
		return state{}, 0, err
	}
	modified := info.ModTime().UnixNano()
	found = state{Mode: info.Mode(), Stamp: stamp{Size: info.Size(), Modified: modified, Changed: modified}}
	if kind := found.Mode.Type(); kind != 0 && kind != fs.ModeDir && kind != fs.ModeSymlink {
		found.Mode = fs.ModeIrregular
	}
	return found, 1, nil
}

func openAt(dir *os.File, name string) (*os.File, error) {
	return os.Open(pathIn(dir, name))
}
