package search

import (
	"context"
	"iter"

	"miniagentic/internal/ignore"
)

// Node is an entry of an outline.
type Node struct {
	Entry
	Depth    int // 0 for the start
	Children []*Node
	// Opened is true for a folder that was read, and More counts its entries
	// that are not among Children.
	Opened bool
	More   int
	// Err says why a folder could not be read.
	Err error

	rules *ignore.Rules // those that reach it
}

// Shape says which part of a tree an outline holds.
type Shape struct {
	// Enter reports whether to read a folder below the start.
	Enter func(*Node) bool
	// Take reports whether to add an entry, given how many its folder has got.
	// After a no, the rest of that folder is left out.
	Take func(node *Node, taken int) bool
	// MaxRead bounds the entries read from one folder, and so what More counts.
	MaxRead int
}

// Outline reads the tree level by level, so that whatever has to be left out
// lies deep.
func (t *Tree) Outline(ctx context.Context, shape Shape) (*Node, error) {
	top := &Node{Entry: t.start, rules: t.rules}
	for queue := []*Node{top}; len(queue) > 0 && ctx.Err() == nil; queue = queue[1:] {
		folder := queue[0]
		if !folder.Type.IsDir() || folder != top && !shape.Enter(folder) {
			continue
		}
		entries, rules, err := t.children(ctx, folder.Path, folder.rules, shape.MaxRead)
		for taken, entry := range entries {
			node := &Node{Entry: entry, Depth: folder.Depth + 1, rules: rules}
			if !shape.Take(node, taken) {
				break
			}
			folder.Children = append(folder.Children, node)
		}
		folder.Err, folder.Opened, folder.More = err, err == nil, len(entries)-len(folder.Children)
		queue = append(queue, folder.Children...)
	}
	if top.Err != nil {
		return nil, top.Err
	}
	return top, ctx.Err()
}

// All yields the node and those below it, each folder before its content.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.visit(yield) }
}

func (n *Node) visit(yield func(*Node) bool) bool {
	if !yield(n) {
		return false
	}
	for _, child := range n.Children {
		if !child.visit(yield) {
			return false
		}
	}
	return true
}
