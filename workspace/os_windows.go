package workspace

import (
	"io/fs"
	"os"
	"syscall"
)

const nonBlocking = 0 // pipes do not live in folders here

func hasHardLinks(file *os.File, _ fs.FileInfo) bool {
	var info syscall.ByHandleFileInformation
	return syscall.GetFileInformationByHandle(syscall.Handle(file.Fd()), &info) == nil && info.NumberOfLinks > 1
}

// keepOwner has nothing to do: a new file inherits its folder's access list.
func keepOwner(*os.File, fs.FileInfo) error { return nil }
