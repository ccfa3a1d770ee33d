package toolbox

import (
	"context"
	"fmt"
	"math"
	"strings"

	"miniagentic/internal/search"
	"miniagentic/tool"
)

type lsArgs struct {
	Path string `json:"path,omitempty"`
}

// Ls returns the tool that lists one folder, ignored entries included.
func (f *Files) Ls() tool.Tool {
	return tool.New("ls", "List a folder", tool.Reads, f.ls)
}

func (f *Files) ls(ctx context.Context, args lsArgs) (tool.Result, error) {
	area, err := f.openArea(args.Path)
	if err != nil {
		return tool.Result{}, err
	}
	defer area.Close()
	if len(area.globs) > 0 {
		return f.findIn(ctx, area, "*")
	}
	entries, err := area.List(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	lines := resultLines{limit: tool.ScopeOf(ctx).Limit}
	for i, entry := range entries {
		if !lines.add(area.label(entry)) {
			lines.note(fmt.Sprintf("[cut: %d more; use find with a pattern]", len(entries)-i))
			break
		}
	}
	if lines.empty() {
		lines.note("The folder is empty.")
	}
	return tool.Result{Text: lines.String()}, nil
}

type treeArgs struct {
	Path  string `json:"path,omitempty"`
	Depth int    `json:"depth,omitempty"`
}

// Tree returns the tool that shows a folder and those below it.
func (f *Files) Tree() tool.Tool {
	return tool.New("tree", "Show the folder tree", tool.Reads, f.tree)
}

func (f *Files) tree(ctx context.Context, args treeArgs) (tool.Result, error) {
	const (
		defaultDepth = 3
		perFolder    = 50 // below the top, so that one crowded folder leaves room for the others
		markSize     = len(" (+1000000 more)")
	)
	area, err := f.openArea(args.Path)
	if err != nil {
		return tool.Result{}, err
	}
	defer area.Close()
	if len(area.globs) > 0 {
		return f.findIn(ctx, area, "*")
	}
	if args.Depth <= 0 {
		args.Depth = defaultDepth
	}
	line := func(node *search.Node) string {
		if node.Depth == 0 {
			return area.label(node.Entry)
		}
		return strings.Repeat("  ", node.Depth) + entryLabel(node.Name(), node.Type)
	}
	lines := resultLines{limit: tool.ScopeOf(ctx).Limit}
	room := lines.room() - len(area.label(area.Start())) - markSize - 1
	top, err := area.Outline(ctx, search.Shape{
		MaxRead: math.MaxInt,
		Enter:   func(node *search.Node) bool { return node.Depth < args.Depth && room > 0 },
		Take: func(node *search.Node, taken int) bool {
			if node.Depth > 1 && taken == perFolder {
				return false
			}
			if room -= len(line(node)) + 1; node.Type.IsDir() {
				room -= markSize
			}
			return room > 0
		},
	})
	if err != nil {
		return tool.Result{}, err
	}
	partial := false
	for node := range top.All() {
		mark := ""
		switch {
		case node.Err != nil:
			mark = " (unreadable)"
		case node.More > 0:
			mark, partial = fmt.Sprintf(" (+%d more)", node.More), true
		case node.Type.IsDir() && !node.Opened:
			mark, partial = " …", true
		}
		lines.add(line(node) + mark)
	}
	if partial || lines.full {
		lines.note("[for the rest, give a folder as path to tree or ls]")
	} else if top.Opened && len(top.Children) == 0 {
		lines.note("[empty, but for what git ignores, which ls shows]")
	}
	return tool.Result{Text: lines.String()}, nil
}

// Overview lists the workspace's files in at most limit bytes, those near the
// top first. A folder stands for whatever is left out of it. However large the
// workspace is, little of it is read. It is empty if there is nothing to list.
func (f *Files) Overview(ctx context.Context, limit int) string {
	const maxFolders, maxRead, perFolder = 48, 512, 20
	tree, err := search.Open(f.ws.Dir(), ".", f.ws.IsHidden)
	if err != nil {
		return ""
	}
	defer tree.Close()
	const more = "…"
	room, folders := limit-len("./"+more), 0
	top, err := tree.Outline(ctx, search.Shape{
		MaxRead: maxRead,
		Enter: func(node *search.Node) bool {
			if strings.HasPrefix(node.Name(), ".") { // tools' settings and caches
				return false
			}
			folders++
			return folders <= maxFolders && room > 0
		},
		Take: func(node *search.Node, taken int) bool {
			if node.Depth > 1 && taken == perFolder {
				return false
			}
			if room -= len(entryLabel(node.Path, node.Type)) + 1; node.Type.IsDir() {
				room -= len(more)
			}
			return room >= 0
		},
	})
	if err != nil || len(top.Children) == 0 {
		return ""
	}
	var lines []string
	for node := range top.All() {
		switch label := entryLabel(node.Path, node.Type); {
		case node.More > 0, node.Type.IsDir() && !node.Opened:
			lines = append(lines, label+more)
		case len(node.Children) == 0:
			lines = append(lines, label)
		}
	}
	return strings.Join(lines, "\n")
}
