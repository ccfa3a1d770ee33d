package steer

import (
	"slices"
	"strings"

	"miniagentic/internal/code"
	"miniagentic/internal/edit"
)

// withLinesReplaced reads two blocks as some lines of the main definition and their
// replacement, or one as that of the passage, and returns the definition as it would be.
func (q question) withLinesReplaced(blocks []code.Block) (string, bool) {
	if q.passage != "" && len(blocks) > 0 && (len(blocks) == 1 || !q.isQuotation(blocks[0])) {
		blocks = []code.Block{{Text: q.passage}, blocks[0]}
	}
	if q.whole != nil || q.part.New != "" || len(blocks) < 2 || !blocks[1].Closed || q.definesMain(blocks[0].Text) || q.definesMain(blocks[1].Text) {
		return "", false
	}
	// The lines that a model quotes around its change are often not quite the file's.
	old, mended := slices.Collect(strings.Lines(blocks[0].Text)), slices.Collect(strings.Lines(blocks[1].Text))
	for {
		text, fits := q.replace(strings.Join(old, ""), strings.Join(mended, ""))
		switch {
		case fits || len(old) < 2 || len(mended) == 0:
			return text, fits
		case old[0] == mended[0]:
			old, mended = old[1:], mended[1:]
		case old[len(old)-1] == mended[len(mended)-1]:
			old, mended = old[:len(old)-1], mended[:len(mended)-1]
		default:
			return "", false
		}
	}
}

// isQuotation reports whether a block is some lines of the main definition, and fits nowhere else in it.
func (q question) isQuotation(block code.Block) bool {
	if q.whole != nil || q.part.New != "" {
		return false
	}
	_, fits := q.replace(block.Text, "?")
	return fits && block.Closed && !q.definesMain(block.Text)
}

func (q question) replace(lines, replacement string) (string, bool) {
	change := edit.Change{Old: strings.TrimSpace(lines), New: strings.TrimSpace(replacement)}
	if change.Old == "" {
		return "", false
	}
	if strings.Contains(change.Old+change.New, "\n") { // their indentation then matters
		change = edit.Change{Old: strings.TrimRight(lines, "\n"), New: strings.TrimRight(replacement, "\n"), Align: true}
	}
	after, err := edit.File{Text: q.shown[0].Text}.Apply(change)
	return after.Text, err == nil
}
