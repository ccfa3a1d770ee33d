package search

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Wildcards are the characters that make a glob more than a name.
const Wildcards = "*?[{"

// Glob returns a test of paths. A pattern matches the end of a path, so "*.py"
// and "cmd/*.go" match at any depth, unless it starts with "./" or "/", which
// stand for the start or the root. "!" turns it around. Every pattern also matches
// its own text, as in "app/[id].tsx".
func (t *Tree) Glob(pattern string) func(path string) bool {
	if rest, negated := strings.CutPrefix(pattern, "!"); negated {
		matches, inside := t.Glob(rest), t.Glob(rest+"/**")
		return func(path string) bool { return !matches(path) && !inside(path) }
	}
	if !doublestar.ValidatePattern(pattern) {
		return func(path string) bool { return hasTail(path, pattern) }
	}
	if rest, anchored := strings.CutPrefix(strings.TrimPrefix(pattern, "."), "/"); anchored {
		start, rest := t.start.Path+"/", path.Clean(rest)
		return func(path string) bool {
			below := strings.TrimPrefix(path, start)
			return below == rest || doublestar.MatchUnvalidated(rest, below) || doublestar.MatchUnvalidated(rest, path)
		}
	}
	pattern = path.Clean(strings.TrimPrefix(pattern, "**/"))
	if !strings.Contains(pattern, "/") {
		suffix := pattern[strings.LastIndexAny(pattern, `*?]}\`)+1:] // a quick way to say no
		return func(path string) bool {
			name := Entry{Path: path}.Name()
			return strings.HasSuffix(name, suffix) && (name == pattern || doublestar.MatchUnvalidated(pattern, name))
		}
	}
	anywhere := "**/" + pattern
	return func(path string) bool { return hasTail(path, pattern) || doublestar.MatchUnvalidated(anywhere, path) }
}

// hasTail reports whether path ends with the whole elements of tail.
func hasTail(path, tail string) bool {
	head, ok := strings.CutSuffix(path, tail)
	return ok && (head == "" || strings.HasSuffix(head, "/"))
}
