package undo

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/windows"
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

// bornBefore cannot tell here: an unpacked or copied file may be given an old birth time.
func bornBefore(string, time.Time) bool { return false }

func clone(*os.File, string) bool { return false }

// freeSpace returns the bytes that are left on the disk that holds dir.
func freeSpace(dir string) (int64, error) {
	var free uint64
	name, err := windows.UTF16PtrFromString(dir)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	}
	return int64(free), err
}
