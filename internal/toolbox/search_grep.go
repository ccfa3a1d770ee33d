package toolbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"miniagentic/internal/edit"
	"miniagentic/internal/search"
	"miniagentic/tool"
	"miniagentic/workspace"
)

type grepArgs struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path,omitempty"`
	Glob    string `json:"glob,omitempty"`
}

// Grep returns the tool that searches inside files.
func (f *Files) Grep() tool.Tool {
	return tool.New("grep", "Search the text in files by regex", tool.Reads, f.grep)
}

func (f *Files) grep(ctx context.Context, args grepArgs) (tool.Result, error) {
	if args.Pattern == "" {
		return tool.Result{}, errors.New("the pattern is empty; give the text to look for, or use find to list files")
	}
	pattern, err := search.Compile(args.Pattern)
	if err != nil {
		return tool.Result{}, err
	}
	area, err := f.openArea(args.Path)
	if err != nil {
		return tool.Result{}, err
	}
	defer area.Close()
	if glob := f.tidyGlob(args.Glob); glob != "" {
		if !strings.ContainsAny(glob, search.Wildcards+"!") { // a file, a folder or an extension
			glob = strings.Trim(strings.TrimPrefix(glob, "./"), "/")
			glob = fmt.Sprintf("{%s,%[1]s/**,*.%s}", glob, strings.TrimPrefix(glob, "."))
		}
		area.globs = append(area.globs, area.Glob(glob))
	}
	secretStart := workspace.IsSecret(area.name) // it may be a link to a file of any name
	query := search.Query{
		Pattern:  pattern,
		Include:  area.includes,
		Binary:   edit.IsBinary,
		Withhold: f.opts.Disclose != nil,
		Stats:    new(search.Stats),
		Secret: func(path string, head []byte) bool {
			return workspace.IsSecret(path) || workspace.IsPrivateKey(head) || secretStart && path == area.Start().Path
		},
	}
	found, err := grepArea(ctx, area, query, "")
	if errors.Is(err, search.ErrWithheld) {
		if err := f.opts.Disclose(ctx, area.name); err != nil {
			return tool.Result{}, &fs.PathError{Op: "grep", Path: area.name, Err: err}
		}
		query.Withhold = false
		found, err = grepArea(ctx, area, query, "")
	}
	if err == nil && found.lines.empty() {
		found, err = grepInstead(ctx, area, query, args.Pattern, found)
	}
	if err != nil {
		return tool.Result{}, err
	}
	found.lines.notePassedOver("secret files were left out; give one as path to ask the user", found.withheld)
	found.lines.notePassedOver("could not be read", found.unreadable)
	return tool.Result{Text: found.lines.String(), Secrets: found.secrets}, nil
}

// grepFindings is what one pass over the files found.
type grepFindings struct {
	lines                         resultLines
	secrets, withheld, unreadable []string
}

// grepArea collects matches up to the limit, with heading above the first.
func grepArea(ctx context.Context, area *searchArea, query search.Query, heading string) (*grepFindings, error) {
	found := &grepFindings{lines: resultLines{limit: tool.ScopeOf(ctx).Limit}}
	for match := range area.Grep(ctx, query) {
		path := area.locate(match.Path)
		label := entryLabel(path, 0)
		switch {
		case match.Err != nil && match.Path == area.Start().Path:
			if inner, ok := errors.AsType[*fs.PathError](match.Err); ok {
				match.Err = inner.Err
			}
			return nil, &fs.PathError{Op: "grep", Path: area.name, Err: match.Err}
		case errors.Is(match.Err, search.ErrWithheld):
			found.withheld = append(found.withheld, label)
		case match.Err != nil:
			found.unreadable = append(found.unreadable, label)
		case !found.lines.add(fmt.Sprintf("%s%s:%d:%s", heading, label, match.Line, strings.Map(keepInLine, match.Text))):
			found.lines.note(fmt.Sprintf("[cut: narrow the pattern, path or glob for the rest, from %s:%d on]", label, match.Line))
			return found, nil
		default:
			heading = ""
			if match.Secret && !slices.Contains(found.secrets, path) {
				found.secrets = append(found.secrets, path)
			}
		}
	}
	return found, ctx.Err()
}

func keepInLine(r rune) rune {
	if breaksLine(r) {
		return '\uFFFD'
	}
	return r
}

// grepInstead follows a search that found nothing with a looser one, where
// that is cheap, or else with advice.
func grepInstead(ctx context.Context, area *searchArea, query search.Query, text string, none *grepFindings) (*grepFindings, error) {
	const cheapFiles, cheapBytes = 1000, 4 << 20
	advice := "Try a shorter pattern, or start it with (?i) to ignore case."
	switch files := query.Stats.Files.Load(); {
	case files == 0:
		advice = "No text file was searched: check path and glob."
	case strings.Contains(text, "\n") || strings.Contains(text, `\n`):
		advice = "A pattern matches within one line."
	case files <= cheapFiles && query.Stats.Bytes.Load() <= cheapBytes:
		var err error
		if query.Pattern, err = search.Loosely(text); err != nil {
			return nil, err
		}
		found, err := grepArea(ctx, area, query, "No exact matches. Ignoring case and regex syntax:\n")
		if err != nil || !found.lines.empty() {
			return found, err
		}
		advice = "Try a shorter pattern, or find to search file names."
	case strings.ContainsAny(text, "([|$"):
		advice = `The pattern is a regex: write \( \[ \$ for those characters, and a|b for either.`
	}
	none.lines.note("No matches. " + advice + " " + ignoredHint)
	return none, nil
}
