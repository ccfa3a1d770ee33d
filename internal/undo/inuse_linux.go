package undo

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// inUse returns those of some files that a process holds open. Of other users'
// processes only the locks show, which is enough for a database.
func inUse(paths []string) map[string]bool {
	byID, names := map[string][]string{}, map[string]bool{}
	for _, path := range paths {
		if id, ok := fileID(path, unix.Lstat); ok {
			byID[id], names[filepath.Base(path)] = append(byID[id], path), true
		}
	}
	if len(byID) == 0 {
		return nil
	}
	locks, _ := os.ReadFile("/proc/locks") // without /proc, nothing is known to be open
	ids := strings.Fields(string(locks))
	for _, process := range namesIn("/proc") {
		if process[0] < '0' || process[0] > '9' {
			continue
		}
		for _, number := range namesIn("/proc/" + process + "/fd") {
			// The name comes first, since to stat a file on a dead network drive would hang.
			link := "/proc/" + process + "/fd/" + number
			if target, _ := os.Readlink(link); names[filepath.Base(target)] && readsOrWrites(link) {
				id, _ := fileID(link, unix.Stat)
				ids = append(ids, id)
			}
		}
	}
	open := map[string]bool{}
	for _, id := range ids {
		for _, path := range byID[id] {
			open[path] = true
		}
	}
	return open
}

// fileID names a regular file as /proc/locks does.
func fileID(path string, stat func(string, *unix.Stat_t) error) (id string, ok bool) {
	var st unix.Stat_t
	if stat(path, &st) != nil || st.Mode&unix.S_IFMT != unix.S_IFREG {
		return "", false
	}
	return fmt.Sprintf("%02x:%02x:%d", unix.Major(st.Dev), unix.Minor(st.Dev), st.Ino), true
}

// readsOrWrites is false for a descriptor that only names a file, as those of the sandbox do.
func readsOrWrites(descriptor string) bool {
	info, err := os.Lstat(descriptor)
	return err == nil && info.Mode().Perm() != 0
}

func namesIn(path string) []string {
	dir, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0) // a process may end meanwhile
	return names
}
