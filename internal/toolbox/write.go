package toolbox

import (
	"context"
	"fmt"
	"strings"

	"miniagentic/internal/edit"
	"miniagentic/tool"
)

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// Write returns the tool that creates or replaces a file.
func (f *Files) Write() tool.Tool {
	return tool.New("write", "Create a file and its folders, or replace all of one you have read.", tool.Writes, f.write)
}

func (f *Files) write(ctx context.Context, args writeArgs) (result tool.Result, err error) {
	f.changing.Lock()
	defer f.changing.Unlock()
	d, err := f.load(args.Path)
	if err != nil {
		return result, err
	}
	if strings.HasSuffix(args.Path, "/") {
		return result, d.errorf("a path that ends in / names a folder; give a file's name, or use mkdir")
	}
	if err := f.checkSeen(d); err != nil {
		return result, err
	}
	content, remark := args.Content, ""
	if bare, numbered := edit.Unnumber(content); numbered && d.Text == "" {
		// With no old text to go by, only in code is it sure that they are not data.
		if edit.Language(d.name, bare) != "" {
			content = bare
		} else {
			remark = "\nEach line starts with N|. If those are line numbers from read, write it again without them."
		}
	}
	after, err := d.Rewrite(content)
	if err != nil {
		return result, d.errorf("%w", err)
	}
	verb := "Replaced"
	if d.stamp == "" {
		verb = "Created"
	} else if after.Text == d.Text {
		return tool.Result{Text: d.name + " already has this content; nothing changed."}, nil
	}
	broken := f.breakage(ctx, d, after)
	if broken != "" && edit.CountLines(d.Text) > 4*max(edit.CountLines(after.Text), 2) {
		return result, d.errorf("nothing changed: this is a fragment, and write would erase the rest of the file. Use edit to change a part")
	}
	remark += syntaxWarning(broken)
	if _, err := f.save(ctx, d, after, true, &result); err != nil {
		return result, err
	}
	result.Text = fmt.Sprintf("%s %s (%s).%s", verb, d.name, lineCount(after.Text), remark)
	return result, nil
}

// checkSeen refuses to replace text that the model does not know.
func (f *Files) checkSeen(d *draft) error {
	switch seen, known := f.Seen.Of(d.target); {
	case strings.TrimSpace(d.Text) == "":
	case known && seen.Version != d.version:
		return d.errorf(changedOnDisk)
	case seen.Whole:
	case seen.FirstUnseen() > 1:
		return d.errorf("nothing changed: you have not seen all of this file. "+
			"Change a part with edit, or read on from start_line %d and then write", seen.FirstUnseen())
	default:
		return d.errorf("nothing changed: the file exists (%s) and write would erase it. Call read on it now, then edit", lineCount(d.Text))
	}
	return nil
}

func lineCount(text string) string {
	if n := edit.CountLines(text); n != 1 {
		return fmt.Sprintf("%d lines", n)
	}
	return "1 line"
}

type mkdirArgs struct {
	Path string `json:"path"`
}

// Mkdir returns the tool that creates a folder.
func (f *Files) Mkdir() tool.Tool {
	return tool.New("mkdir", "Create an empty folder, never a file.", tool.Writes, f.mkdir)
}

func (f *Files) mkdir(ctx context.Context, args mkdirArgs) (result tool.Result, err error) {
	p, err := f.resolve(args.Path)
	if err != nil {
		return result, err
	}
	if err := f.ws.CheckWrite(args.Path); err != nil {
		return result, err
	}
	if info, err := f.ws.Stat(p.name); err == nil && info.IsDir() {
		return tool.Result{Text: "The folder " + p.name + " exists already."}, nil
	}
	if err := f.change(ctx, p, func() error { return f.ws.Mkdir(p.name) }); err != nil {
		return result, err
	}
	return tool.Result{Text: "Created the folder " + p.name + "."}, nil
}
