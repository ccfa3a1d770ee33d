package toolbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"miniagentic/internal/search"
)

// searchArea is the part of the disk that a call's path names.
type searchArea struct {
	*search.Tree
	name    string              // as the workspace reports it
	outside string              // the tree's root, if that is not the workspace
	globs   []func(string) bool // a file must pass them all
}

// openArea opens a folder or a file, or a glob such as src/*.go in their place.
func (f *Files) openArea(name string) (*searchArea, error) {
	name = cmp.Or(name, ".")
	info, err := f.ws.Stat(name)
	glob := ""
	if err != nil && strings.ContainsAny(name, search.Wildcards) {
		name, glob = doublestar.SplitPattern(filepath.ToSlash(name))
		info, err = f.ws.Stat(name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; leave out path to look in the whole workspace", err)
	} else if err != nil {
		return nil, err
	}
	area := &searchArea{}
	if area.name, err = f.ws.Resolve(name); err != nil {
		return nil, err
	}
	start, err := f.ws.Target(name)
	if err != nil {
		return nil, err
	}
	switch {
	case !filepath.IsAbs(start):
	case info.IsDir():
		area.outside, start = start, "."
	default:
		area.outside, start = path.Split(start)
	}
	root := filepath.Clean(cmp.Or(area.outside, f.ws.Dir()))
	if area.Tree, err = search.Open(root, path.Clean(start), f.ws.IsHidden); err != nil {
		return nil, err
	}
	if glob != "" {
		area.globs = append(area.globs, area.Glob(glob))
	}
	return area, nil
}

func (a *searchArea) includes(path string) bool {
	return !slices.ContainsFunc(a.globs, func(matches func(string) bool) bool { return !matches(path) })
}

// locate turns a path of the tree into one that the other tools accept.
func (a *searchArea) locate(rel string) string {
	if a.outside != "" {
		return path.Join(a.outside, rel)
	}
	return rel
}

// label is how a result names an entry.
func (a *searchArea) label(entry search.Entry) string {
	return entryLabel(a.locate(entry.Path), entry.Type)
}

// entryLabel ends a folder's name with a slash, and quotes a name that could
// pass for more than one line.
func entryLabel(name string, mode fs.FileMode) string {
	if mode.IsDir() {
		name += "/"
	}
	if !utf8.ValidString(name) || strings.ContainsFunc(name, breaksLine) {
		return strconv.Quote(name)
	}
	return name
}

func breaksLine(r rune) bool {
	return unicode.IsControl(r) && r != '\t' || r == '\u2028' || r == '\u2029'
}

// tidyGlob reads a glob as it was meant: "*.go, *.py" is a list, and an
// absolute one starts in the workspace.
func (f *Files) tidyGlob(glob string) string {
	glob = filepath.ToSlash(strings.TrimSpace(glob))
	if rest, ok := strings.CutPrefix(glob, filepath.ToSlash(f.ws.Dir())+"/"); ok {
		return "./" + rest
	}
	if list := strings.NewReplacer(", *", ",*", " *", ",*", "|*", ",*").Replace(glob); strings.HasPrefix(list, "*") &&
		strings.Contains(list, ",*") && !strings.Contains(list, "{") {
		return "{" + list + "}"
	}
	return glob
}

// ignoredHint ends the report of a search that found nothing.
const ignoredHint = "What git ignores is searched only when given as path."
