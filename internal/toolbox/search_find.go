package toolbox

import (
	"context"
	"path"
	"regexp"
	"strings"

	"miniagentic/internal/search"
	"miniagentic/tool"
)

type findArgs struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path,omitempty"`
}

// Find returns the tool that finds files by name.
func (f *Files) Find() tool.Tool {
	return tool.New("find", "Find files by name or glob, e.g. *.py", tool.Reads, f.find)
}

func (f *Files) find(ctx context.Context, args findArgs) (tool.Result, error) {
	area, err := f.openArea(args.Path)
	if err != nil {
		return tool.Result{}, err
	}
	defer area.Close()
	result, err := f.findIn(ctx, area, args.Pattern)
	if err != nil || !strings.HasPrefix(result.Text, noMatch) || strings.ContainsAny(args.Pattern, search.Wildcards+"./") {
		return result, err
	}
	// Models look for a function or a setting with find, and give up when it fails.
	if lines, err := f.grep(ctx, grepArgs{Pattern: regexp.QuoteMeta(args.Pattern), Path: args.Path}); err == nil && !strings.HasPrefix(lines.Text, "No ") {
		if strings.HasPrefix(result.Text, noSuchFile) {
			result.Text = noMatch
		}
		lines.Text = result.Text + "\nThese lines hold that text:\n" + lines.Text
		return lines, nil
	}
	return result, ctx.Err()
}

const (
	noMatch    = "No file matches."
	noSuchFile = noMatch + " Try a part of the name, or grep to search inside files. " + ignoredHint
)

func (f *Files) findIn(ctx context.Context, area *searchArea, pattern string) (tool.Result, error) {
	pattern = f.tidyGlob(pattern)
	if pattern == "" || pattern == "." {
		pattern = "*"
	}
	var (
		matches = area.Glob(pattern)
		name    = path.Base(pattern)
		// A wildcard asks for files; a plain name may as well be a folder's.
		onlyFolders = strings.HasSuffix(pattern, "/")
		alsoFolders = onlyFolders || !strings.ContainsAny(name, search.Wildcards)
		stem        = strings.ToLower(strings.Trim(name, "*"))

		found               = resultLines{limit: tool.ScopeOf(ctx).Limit}
		similar, unreadable []string
	)
	for entry, err := range area.Walk(ctx) {
		isDir := entry.Type.IsDir()
		if err != nil {
			unreadable = append(unreadable, area.label(entry))
		}
		switch {
		case isDir && entry.Path == area.Start().Path, !area.includes(entry.Path):
		case (isDir && alsoFolders || !isDir && !onlyFolders) && matches(entry.Path):
			found.add(area.label(entry))
		case found.empty() && len(similar) < maxSimilar && stem != "" && strings.Contains(strings.ToLower(entry.Name()), stem):
			similar = append(similar, area.label(entry))
		}
		if found.full {
			found.note("[cut: more files match; narrow the pattern or give a path]")
			break
		}
	}
	if found.empty() {
		f.findInstead(area, &found, pattern, similar)
	}
	found.notePassedOver("could not be read", unreadable)
	return tool.Result{Text: found.String()}, ctx.Err()
}

const maxSimilar = 20

// findInstead says what comes closest when no path matches.
func (f *Files) findInstead(area *searchArea, found *resultLines, pattern string, similar []string) {
	// A file that is asked for by its path is found even if it is ignored.
	exact := path.Join(area.name, strings.TrimPrefix(pattern, "**/"))
	if info, err := f.ws.Stat(exact); err == nil && exact != area.name {
		found.add(entryLabel(exact, info.Mode()))
		return
	}
	if len(similar) == 0 {
		found.note(noSuchFile)
		return
	}
	found.add(noMatch + " Similar names:")
	for _, label := range similar {
		found.add(label)
	}
}
