package toolbox

import (
	"context"
	"errors"
	"fmt"

	"miniagentic/internal/edit"
	"miniagentic/tool"
)

// maxEditLines is how many lines of its own change a model is shown.
const maxEditLines = 30

type editArgs struct {
	Path      string `json:"path"`
	Old       string `json:"old,omitempty" jsonschema:"exact text to replace"`
	StartLine int    `json:"start_line,omitempty"`
	EndLine   int    `json:"end_line,omitempty"`
	New       string `json:"new"`
}

// Edit returns the tool that changes a part of a file.
func (f *Files) Edit() tool.Tool {
	return tool.New("edit", "Change part of a file: new replaces old, or else lines start_line to end_line.", tool.Writes, f.edit)
}

func (f *Files) edit(ctx context.Context, args editArgs) (result tool.Result, err error) {
	f.changing.Lock()
	defer f.changing.Unlock()
	d, err := f.load(args.Path)
	if err != nil {
		return result, err
	}
	if d.stamp == "" {
		return result, f.missing(d.filePath)
	}
	// Even whether a snippet matches tells something of a secret.
	if result.Secrets, err = f.disclose(ctx, d.filePath, []byte(d.Text[:min(len(d.Text), edit.HeadSize)])); err != nil {
		return result, err
	}
	change := edit.Change{Old: args.Old, Start: args.StartLine, End: args.EndLine, New: args.New}
	if err := f.checkLineNumbers(d, max(change.Start, change.End)); err != nil {
		if change.Old == "" {
			return tool.Result{}, err
		}
		change.Start, change.End = 0, 0
	}

	limit := tool.ScopeOf(ctx).Limit
	after, err := d.Apply(change)
	if refusal, ok := errors.AsType[*edit.Refusal](err); ok {
		refusal.Lines = firstLines(refusal.Lines, limit/2-len(refusal.Reason)) // JSON will lengthen them
		if result.Secrets != nil {
			refusal.Lines = "" // an error cannot be marked as quoting a secret
		}
		return tool.Result{}, d.errorf("%w", refusal)
	}
	if after.Text == d.Text {
		return tool.Result{}, d.errorf("nothing changed: new is the same as the text that it replaces. Put the corrected text in new")
	}
	broken := f.breakage(ctx, d, after)
	if broken != "" {
		// Models often leave out the indentation, and here the syntax can tell.
		change.Align = true
		if aligned, err := d.Apply(change); err == nil && aligned.Text != after.Text && aligned.Text != d.Text && f.breakage(ctx, d, aligned) == "" {
			after, broken = aligned, ""
		}
	}

	difference, err := f.save(ctx, d, after, false, &result)
	if err != nil {
		return tool.Result{}, err
	}
	result.Text = editReport(d.name, after.Text, difference, syntaxWarning(broken), limit)
	return result, nil
}

// checkLineNumbers refuses numbers up to last if they may no longer mean what the model saw.
func (f *Files) checkLineNumbers(d *draft, last int) error {
	switch seen, known := f.Seen.Of(d.target); {
	case !known || last == 0:
	case seen.Version != d.version:
		return d.errorf(changedOnDisk)
	case seen.MovedFrom > 0 && last >= seen.MovedFrom:
		return d.errorf("nothing changed: your earlier change renumbered the lines from %d on. "+
			"Give old instead of line numbers, or read the file again first", seen.MovedFrom)
	}
	return nil
}

// editReport shows the changed lines of text, between their neighbours.
func editReport(name, text string, difference edit.Difference, warning string, limit int) string {
	heading := fmt.Sprintf("Edited %s. It now reads:\n", name)
	if text == "" {
		return fmt.Sprintf("Edited %s. It is now empty.", name)
	}
	first, last := max(1, difference.First-2), difference.First+difference.Added+1
	lines := firstLines(edit.Quote(text, first, min(last, first+maxEditLines)), limit-len(heading)-len(warning)-readFooter)
	if next := first + edit.CountLines(lines); next < difference.First+difference.Added {
		lines += fmt.Sprintf("\n[the change goes on; to see it, read with start_line %d]", next)
	}
	return heading + lines + warning
}

func syntaxWarning(breakage string) string {
	if breakage == "" {
		return ""
	}
	return "\nThe file now has a syntax error. Fix it next: " + breakage
}
