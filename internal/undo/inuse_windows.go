package undo

import (
	"errors"

	"golang.org/x/sys/windows"
)

// inUse returns those of some files that a process holds open, which are those
// that cannot be opened for this one alone.
func inUse(paths []string) map[string]bool {
	open := map[string]bool{}
	for _, path := range paths {
		name, err := windows.UTF16PtrFromString(path)
		if err != nil {
			continue
		}
		file, err := windows.CreateFile(name, windows.GENERIC_READ, 0, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_OPEN_REPARSE_POINT, 0)
		if err == nil {
			_ = windows.CloseHandle(file)
		} else if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
			open[path] = true
		}
	}
	return open
}
