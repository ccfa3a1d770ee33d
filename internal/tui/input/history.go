package input

import (
	"slices"
	"strings"

	"miniagentic/internal/home"
	"miniagentic/internal/termtext"
)

const (
	maxHistory    = 1000
	maxStoredLine = 4096
)

// History is the lines entered before, oldest first.
type History []string

// LoadHistory reads the history stored at path.
func LoadHistory(path string) (History, error) {
	var h History
	err := home.Load(path, &h)
	for i, line := range h {
		h[i] = termtext.Clean(line)
	}
	return h, err
}

// Remember adds a line to the history stored at path, unless it is very long
// or, as in a shell, starts with a space.
func Remember(path, line string) error {
	if len(line) > maxStoredLine || strings.HasPrefix(line, " ") {
		return nil
	}
	h, err := LoadHistory(path) // another session may have added to it
	if err != nil {
		return err
	}
	return home.Save(path, h.with(line))
}

func (h History) with(line string) History {
	h = append(slices.DeleteFunc(h, func(old string) bool { return old == line }), line)
	return h[max(0, len(h)-maxHistory):]
}

// suggest returns the rest of the latest one-line entry that starts with typed.
func (h History) suggest(typed string) string {
	for _, line := range slices.Backward(h) {
		if rest, ok := strings.CutPrefix(line, typed); ok && typed != "" && !strings.Contains(line, "\n") {
			return rest
		}
	}
	return ""
}
