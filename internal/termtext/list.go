package termtext

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// List joins the first few names, and counts the rest.
func List(names []string, few int) string {
	if len(names) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}

// Paths names a few paths, and counts the rest.
func Paths(paths []string) string { return PathsUpTo(8, paths) }

// PathsUpTo names some paths, and counts the rest. If they do not all fit, those
// in crowded folders come last, so that a build's output does not hide an edit.
func PathsUpTo(most int, paths []string) string {
	paths = slices.Clone(paths)
	if len(paths) > most {
		crowd := map[string]int{}
		for _, path := range paths {
			crowd[TopFolder(path)]++
		}
		slices.SortStableFunc(paths, func(a, b string) int { return max(crowd[TopFolder(a)], most) - max(crowd[TopFolder(b)], most) })
	}
	for i, path := range paths[:min(most, len(paths))] {
		paths[i] = Name(path)
	}
	return List(paths, most)
}

// TopFolder returns the first name of a path with slashes.
func TopFolder(path string) string {
	top, _, _ := strings.Cut(path, "/")
	return top
}

// Name keeps a file's name on one line, by quoting one with control characters or stray bytes.
func Name(name string) string {
	if quoted := strconv.Quote(name); strings.Contains(quoted, `\`) {
		return quoted
	}
	return name
}
