package console

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/dustin/go-humanize"

	"miniagentic"
	"miniagentic/internal/home"
	"miniagentic/internal/termtext"
)

func (c *Console) undo(out call) error {
	reverted, err := c.Agent.Undo()
	return describeRevert(out, "undo", "Undid", reverted, err)
}

func (c *Console) redo(out call) error {
	reverted, err := c.Agent.Redo()
	if err := describeRevert(out, "redo", "Redid", reverted, err); err != nil || reverted.Conversation {
		return err
	}
	_, err = fmt.Fprintln(out, "Only files came back; the conversation is as it was.")
	return err
}

// describeRevert says what was done. Its error is also for what was left undone.
func describeRevert(w io.Writer, verb, past string, reverted miniagentic.Reverted, err error) error {
	if errors.Is(err, miniagentic.ErrNothingToUndo) {
		return fmt.Errorf("there is nothing to %s", verb)
	}
	switch {
	case err == nil && !reverted.Complete():
		past, err = past+" in part", fmt.Errorf("%s could not do all; /recover lists the versions that it has kept", verb)
	case err != nil && len(reverted.Restored) > 0:
		past += " in part"
	case err != nil:
		return err
	}
	most := 8
	say := func(what string, paths []string) {
		if len(paths) > 0 {
			fmt.Fprintf(w, "%s: %s\n", what, termtext.PathsUpTo(most, paths))
		}
	}
	fmt.Fprintf(w, "%s: %s\n", past, Brief(reverted.Request, 70))
	say("Restored", slices.DeleteFunc(slices.Clone(reverted.Restored), func(path string) bool {
		_, removed := slices.BinarySearch(reverted.Removed, path)
		return removed
	}))
	say("Removed", reverted.Removed)
	if reverted.Git {
		fmt.Fprintln(w, "Put git's history and settings as they were.")
	}
	most = 100 // the user has to look at each of these
	say("Left alone, because changed since", reverted.Kept)
	say("Left alone, because open in a program", reverted.Open)
	say("Not restored, because there was no copy", reverted.Unsaved)
	say("Not removed, because something else could not come back", reverted.Spared)
	return err
}

func (c *Console) diff(out call) error {
	err := c.Agent.Diff(out)
	if errors.Is(err, miniagentic.ErrNothingToUndo) {
		_, err = fmt.Fprintln(out, "No changes.")
	}
	return err
}

func (c *Console) recoverPath(out call) error {
	if out.arg == "" {
		kept, err := c.Agent.Recoverable()
		if err != nil {
			return err
		}
		return writeList(out, recoverableRows(kept), "Nothing is kept. What undo removes or overwrites is listed here for 30 days.")
	}
	recovered, err := c.Agent.Recover(c.pathIn(out.arg))
	var inPlace []string
	for _, file := range recovered {
		if file.As == file.Path {
			inPlace = append(inPlace, file.Path)
		} else {
			fmt.Fprintf(out, "Recovered %s as %s\n", termtext.Name(file.Path), termtext.Name(file.As))
		}
	}
	if len(inPlace) > 0 {
		fmt.Fprintln(out, "Recovered", termtext.Paths(inPlace))
	}
	return err
}

// recoverableRows gives a row to each file, but only one to a folder with many.
func recoverableRows(kept []miniagentic.Recoverable) (rows [][]any) {
	const many = 30
	topOf := func(file miniagentic.Recoverable) string { return termtext.TopFolder(file.Path) }
	files, sizes := map[string]int{}, map[string]int64{}
	for _, file := range kept {
		files[topOf(file)]++
		sizes[topOf(file)] += file.Size
	}
	for _, file := range kept {
		name, size, count := file.Path, file.Size, Count(file.Copies, "version")
		if top := topOf(file); files[top] > many {
			name, size, count, files[top] = top+"/", sizes[top], Count(files[top], "file"), 0
		} else if files[top] == 0 {
			continue
		}
		rows = append(rows, []any{file.Time.Format("2006-01-02 15:04"), humanize.Bytes(uint64(size)), count, termtext.Name(name)})
	}
	return rows
}

func (c *Console) unlock(out call) error {
	if out.arg == "" {
		return ErrUsage
	}
	path := c.pathIn(out.arg)
	if err := c.Agent.Unlock(path); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "In this session, commands may change %s even where undo has no copy.\n", termtext.Name(path))
	return err
}

// pathIn reads an argument that is one path.
func (c *Console) pathIn(arg string) string {
	return home.Expand(unquote(DropMentions(arg, c.Agent.Workspace())))
}
