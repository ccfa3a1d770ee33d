package undo

import (
	"os/exec"
	"slices"
	"strings"
)

// inUse returns those of some files that a process holds open for writing. Readers
// do not count here, since a watcher holds every file that it watches.
func inUse(paths []string) map[string]bool {
	open := map[string]bool{}
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !look(path).isFile() })
	for some := range slices.Chunk(paths, 500) {
		// The status is 1 unless all are open.
		fields, _ := exec.Command("/usr/sbin/lsof", append([]string{"-w", "-F0an", "--"}, some...)...).Output()
		access := ""
		for field := range strings.SplitSeq(string(fields), "\x00") {
			if mode, isAccess := strings.CutPrefix(field, "a"); isAccess {
				access = mode
			} else if path, isName := strings.CutPrefix(field, "n"); isName && (access == "w" || access == "u") {
				open[path] = true
			}
		}
	}
	return open
}
