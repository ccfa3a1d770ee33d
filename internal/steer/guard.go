package steer

import (
	"context"
	"maps"
	"slices"
	"strings"

	"miniagentic/internal/code"
	"miniagentic/internal/steer/locate"
	"miniagentic/tool"
)

// guardTests keeps a copy of the failing tests, if the request is to get them to pass as they are.
func (t *task) guardTests(e evidence) {
	if !t.check.owed || t.request.MayChangeTests {
		return
	}
	if t.guarded == nil {
		t.guarded = map[string]*locate.File{}
	}
	for _, test := range e.Tests {
		if t.guarded[test.File.Path] == nil {
			t.guarded[test.File.Path] = test.File
		}
	}
}

// restoreTests puts back any guarded test that a call has changed, by whatever
// means, and says so in the call's result. New tests may be added.
func (t *task) restoreTests(ctx context.Context, result *tool.Result) {
	if slices.Contains(result.Changed, ".git") { // another branch has other tests
		t.guarded = nil
	}
	if t.guarded == nil {
		return
	}
	for _, change := range t.project.Files.Changed.All() { // the tests' helpers and data, and the tests that pass
		if code.IsTest(change.Path) && change.Before != nil && t.guarded[change.Path] == nil {
			t.guarded[change.Path] = locate.Parse(change.Path, change.Before)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.guarded)) {
		original := t.guarded[name]
		data, readable := t.content(name)
		if original == nil || !readable || onlyAddsTests(original, locate.Parse(name, data)) {
			continue
		}
		// Without an undo store, what a command has changed is not known.
		if mayBeUnlisted := result.Exit != nil && t.project.Undo == nil; !slices.Contains(result.Changed, name) && !mayBeUnlisted {
			t.guarded[name] = locate.Parse(name, data) // the user's own change
			continue
		}
		if err := t.restore(ctx, map[string][]byte{name: original.Data}); err != nil {
			t.notify(err.Error())
			continue
		}
		note := "The change to " + name + " was taken back: the tests are to pass as they are. Change the code that they test. If a test is itself wrong, say so."
		if result.Exit == nil {
			result.Text, result.Diff = note, ""
		} else {
			result.Text += "\n[" + note + "]"
		}
		result.Failed, result.Changed = true, slices.DeleteFunc(result.Changed, func(path string) bool { return path == name })
	}
}

// onlyAddsTests reports whether a file differs from what it was by nothing but
// new tests and imports.
func onlyAddsTests(before, after *locate.File) bool {
	if after == nil {
		return false
	}
	rest := after.Text
	for _, d := range after.Definitions {
		isOld := func(old code.Definition) bool { return old.Name == d.Name && old.Owner == d.Owner }
		isTest := strings.HasPrefix(strings.ToLower(d.Name), "test")
		switch i := slices.IndexFunc(before.Definitions, isOld); {
		case i < 0 && isTest:
			rest = strings.Replace(rest, d.Text, "", 1)
		case i >= 0 && d.Kind == code.Function && !strings.Contains(before.Text, strings.TrimSpace(d.Text)):
			return false
		}
	}
	significant := func(text string) string {
		imports := code.Imports(before.Path, text)
		var lines []string
		for line := range strings.Lines(text) {
			if line = strings.TrimRight(line, " \t\r\n"); line != "" && !strings.Contains(imports, line) {
				lines = append(lines, line+"\n")
			}
		}
		return strings.Join(lines, "")
	}
	added, isKept := strings.CutPrefix(significant(rest), significant(before.Text))
	return isKept && (added == "" || slices.ContainsFunc([]string{"assert", "it(", "test(", "describe(", "class Test"}, func(start string) bool {
		return strings.HasPrefix(added, start)
	}))
}
