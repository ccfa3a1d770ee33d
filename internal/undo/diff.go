package undo

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"

	"github.com/aymanbagabas/go-udiff"

	"miniagentic/internal/termtext"
)

// maxDiffSize is the size above which a file's change is only summed up.
const maxDiffSize = 1 << 20

// Diff writes the step that Undo would take as a unified diff. What a diff
// cannot show is summed up in a line. File content is written as it is.
func (s *Store) Diff(w io.Writer) error {
	// Buffered, so that a slow reader does not keep the store locked.
	var out bytes.Buffer
	err := s.withStep(lastStep, func(sh *shelf, it item) error {
		_, changes, err := sh.read(it)
		if err != nil {
			return err
		}
		var inGit, output []change
		for _, c := range changes.worthUndoing() {
			if c.repo != "" {
				inGit = append(inGit, c)
			} else if c.output {
				output = append(output, c)
			} else if err := diffPath(&out, changes.pack, s.relative(c.path), c); err != nil {
				return err
			}
		}
		if len(output) > 0 {
			fmt.Fprintf(&out, "Changed in ignored folders: %s\n", termtext.Paths(s.names(output)))
		}
		for _, name := range s.names(inGit) {
			fmt.Fprintf(&out, "Git history or settings changed in %s\n", termtext.Name(name))
		}
		return nil
	})
	if err == nil {
		_, err = out.WriteTo(w)
	}
	return err
}

func diffPath(out *bytes.Buffer, p *pack, name string, c change) error {
	var labels, texts [2]string
	showable := true
	for i, n := range [...]*node{c.from, c.to} {
		if labels[i] = "/dev/null"; n == nil || n.isDir() {
			continue
		}
		labels[i] = termtext.Name([...]string{"a/", "b/"}[i] + name)
		if n.unsaved() || n.hasOwnFile() || n.Blob.Size > maxDiffSize {
			showable = false
			continue
		}
		data, err := p.read(n.Blob)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		texts[i], showable = string(data), showable && bytes.IndexByte(data, 0) < 0
	}
	diff := ""
	if showable {
		diff = udiff.Unified(labels[0], labels[1], texts[0], texts[1])
	}
	if diff == "" || c.from != nil && c.to != nil && c.from.Mode != c.to.Mode || c.from != nil && !c.from.isFile() || c.to != nil && !c.to.isFile() {
		fmt.Fprintf(out, "%s: %s -> %s\n", termtext.Name(name), summary(c.from), summary(c.to))
	}
	out.WriteString(diff)
	return nil
}

func summary(n *node) string {
	switch {
	case n == nil:
		return "nothing"
	case n.isDir():
		return fmt.Sprintf("folder, mode %o", n.Mode.Perm())
	case n.Mode&fs.ModeSymlink != 0:
		return "link"
	}
	return fmt.Sprintf("%d bytes, mode %o", n.Stamp.Size, n.Mode.Perm())
}
