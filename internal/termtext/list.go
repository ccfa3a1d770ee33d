package termtext

import (
	"fmt"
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

// Paths names the first few paths, and counts the rest.
func Paths(paths []string) string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = Name(path)
	}
	return List(names, 8)
}

// Name keeps a file's name on one line, by quoting one with control characters or stray bytes.
func Name(name string) string {
	if quoted := strconv.Quote(name); strings.Contains(quoted, `\`) {
		return quoted
	}
	return name
}
