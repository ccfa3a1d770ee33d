// Package locate finds the definitions that a request and a failure point to,
// without a model and in a repository of any size.
package locate

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"miniagentic/internal/code"
	"miniagentic/internal/edit"
	"miniagentic/internal/search"
	"miniagentic/workspace"
)

const (
	// maxFileSize leaves out what is generated or bundled.
	maxFileSize = 1 << 20
	// maxParsed is how many files are parsed for one clue. A project with no more
	// is parsed whole, and a larger one is searched first.
	maxParsed = 60
)

// File is a text file of the workspace.
type File struct {
	// Path has its links resolved.
	Path string
	// Data is the content as it is stored, or nil if the file is yet to be made.
	Data []byte
	edit.File
	Definitions []code.Definition

	modules map[string]*File // what it imports whole, by name; nil until needed
}

// Line returns the line of that number, counted from 1, or "" if there is none.
func (f *File) Line(number int) string {
	for line := range strings.Lines(f.Text) {
		if number--; number == 0 {
			return line
		}
	}
	return ""
}

// Index reads a workspace's files as they are needed, and remembers them.
// Secret files are never read.
type Index struct {
	ws      *workspace.Workspace
	files   map[string]*File // nil for a path that cannot be used
	sources []string
	listed  bool
	// scripts are the files that the check names.
	scripts []string
}

// NewIndex returns an index of ws. It does no I/O.
func NewIndex(ws *workspace.Workspace) *Index { return &Index{ws: ws, files: map[string]*File{}} }

// File returns the file at a path, or nil if there is no such text file in the workspace.
func (x *Index) File(name string) *File {
	target, err := x.ws.Target(name)
	if err != nil || path.IsAbs(target) || workspace.IsSecret(name) || workspace.IsSecret(target) {
		return nil
	}
	file, known := x.files[target]
	if !known {
		if data, err := x.ws.ReadFile(target, maxFileSize); err == nil && !workspace.IsPrivateKey(data) {
			file = Parse(target, data)
		}
		x.files[target] = file
	}
	return file
}

// Parse returns the file that data is, or nil if it is not text.
func Parse(path string, data []byte) *File {
	decoded, err := edit.Decode(data)
	if err != nil {
		return nil
	}
	return &File{Path: path, Data: data, File: decoded, Definitions: code.Definitions(path, decoded.Text)}
}

// Text is like File, for a caller that needs only the text.
func (x *Index) Text(name string) (string, bool) {
	if file := x.File(name); file != nil {
		return file.Text, true
	}
	return "", false
}

// Sources lists the project's own source files, tests included.
func (x *Index) Sources(ctx context.Context) []string {
	if x.listed {
		return x.sources
	}
	x.listed = true
	x.inTree(func(tree *search.Tree) {
		for entry, err := range tree.Walk(ctx) {
			if err == nil && entry.Type.IsRegular() && IsSource(entry.Path) {
				x.sources = append(x.sources, entry.Path)
			}
		}
	})
	return x.sources
}

// Tests lists the source files that are tests.
func (x *Index) Tests(ctx context.Context) []string {
	return slices.DeleteFunc(slices.Clone(x.Sources(ctx)), func(name string) bool { return !code.IsTest(name) })
}

// isTest also knows a script such as check.py for a test, if the check runs it.
func (x *Index) isTest(name string) bool {
	base := path.Base(name)
	return code.IsTest(name) || slices.Contains(x.scripts, name) && (strings.Contains(base, "check") || strings.Contains(base, "test") || strings.HasPrefix(base, "verify"))
}

// IsSource reports whether a path holds code that is the project's own.
func IsSource(name string) bool {
	if code.Language(name) == "" || strings.HasSuffix(name, ".min.js") {
		return false
	}
	for folder := range strings.SplitSeq(path.Dir(name), "/") {
		if slices.Contains([]string{"node_modules", "vendor", "site-packages", "third_party", "dist", ".venv", ".tox"}, folder) {
			return false
		}
	}
	return true
}

// Named returns the file that a request or a stack trace means by name, which
// may lack its folders. It is nil if there is none, or more than one.
func (x *Index) Named(ctx context.Context, name string) *File {
	if file := x.File(name); file != nil || !IsSource(name) || path.IsAbs(name) {
		return file
	}
	matches := slices.DeleteFunc(slices.Clone(x.Sources(ctx)), func(source string) bool { return !strings.HasSuffix(source, "/"+name) })
	if len(matches) != 1 {
		return nil
	}
	return x.File(matches[0])
}

// Mentioning lists the files among those that include allows which hold one of the names as a word.
func (x *Index) Mentioning(ctx context.Context, include func(path string) bool, names ...string) []string {
	if len(names) == 0 {
		return nil
	}
	return slices.Sorted(maps.Keys(x.grep(ctx, `\b`+anyOf(names)+`\b`, include)))
}

// load parses the files that are likeliest to matter to an expression: all of a
// small project's, and those of a large one in which it matches most often.
func (x *Index) load(ctx context.Context, expr string) {
	names := x.Sources(ctx)
	if len(names) > maxParsed {
		counts := x.grep(ctx, expr, IsSource)
		names = slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	}
	for _, name := range names[:min(len(names), maxParsed)] {
		x.File(name)
	}
}

// loadDefining parses the files that seem to define one of the names.
func (x *Index) loadDefining(ctx context.Context, names []string) {
	const keyword, start = `\b(?:def|class|func|function|fn|type|struct|enum|trait|interface|const|let|var)[ *]+(?:\([^)]*\) )?`, `^\s*(?:[\w<>\[\],*.]+[ .*]+)*`
	if len(names) > 0 {
		name := anyOf(names)
		x.load(ctx, keyword+name+`\b|`+start+name+`(?:\(.*\)[\w ,:<>\[\]]*\{$| ?[=:] ?(?:async )?(?:function|\())|^`+name+` ?[=:(]`)
	}
}

// loaded returns the files that have been parsed, by path.
func (x *Index) loaded() (files []*File) {
	for _, name := range slices.Sorted(maps.Keys(x.files)) {
		if file := x.files[name]; file != nil && IsSource(name) {
			files = append(files, file)
		}
	}
	return files
}

// grep counts the matching lines of each file.
func (x *Index) grep(ctx context.Context, expr string, include func(path string) bool) map[string]int {
	counts := map[string]int{}
	pattern, err := search.Compile(expr)
	if err != nil {
		return counts
	}
	x.inTree(func(tree *search.Tree) {
		for match := range tree.Grep(ctx, search.Query{Pattern: pattern, Include: include, Binary: edit.IsBinary}) {
			if match.Err == nil {
				counts[match.Path]++
			}
		}
	})
	return counts
}

// inTree calls use, unless the workspace cannot be listed. The tools will then say why.
func (x *Index) inTree(use func(*search.Tree)) {
	if tree, err := search.Open(x.ws.Dir(), ".", x.ws.IsHidden); err == nil {
		defer tree.Close()
		use(tree)
	}
}

func anyOf(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = regexp.QuoteMeta(word)
	}
	return "(?:" + strings.Join(quoted, "|") + ")"
}
