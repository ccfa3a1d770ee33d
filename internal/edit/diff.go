package edit

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

const (
	diffContext = 3
	maxDiffSize = 1 << 20
)

// Difference is the stretch of lines outside which two texts are the same.
type Difference struct {
	// First is the number of its first line.
	First int
	// Removed and Added are its lengths in lines, before and after.
	Removed, Added int

	before, after string
	head, tail    int // bytes of whole lines that both texts start and end with
}

// Compare finds where two texts differ.
func Compare(before, after string) Difference {
	const block = 4096 // compared at once, which is far quicker than by byte
	head, tail, shorter := 0, 0, min(len(before), len(after))
	for _, n := range []int{block, 1} {
		for head+n <= shorter && before[head:head+n] == after[head:head+n] {
			head += n
		}
	}
	head = lineStart(before, head)
	for _, n := range []int{block, 1} {
		for head+tail+n <= shorter && before[len(before)-tail-n:][:n] == after[len(after)-tail-n:][:n] {
			tail += n
		}
	}
	startsLine := func(text string) bool { return len(text) == tail || text[len(text)-tail-1] == '\n' }
	if !startsLine(before) || !startsLine(after) {
		tail = len(before) - skipLines(before, len(before)-tail, 1)
	}
	return Difference{
		First:   lineAt(before, head),
		Removed: CountLines(before[head : len(before)-tail]),
		Added:   CountLines(after[head : len(after)-tail]),
		before:  before, after: after, head: head, tail: tail,
	}
}

// Unified returns the difference as a unified diff of the file at path. For a
// very large one it gives only the extent.
func (d Difference) Unified(path string) string {
	start, skipped := d.head, d.First-1
	for i := 0; i < diffContext && start > 0; i++ {
		start, skipped = lineStart(d.before, start-1), skipped-1
	}
	rest := len(d.before) - skipLines(d.before, len(d.before)-d.tail, diffContext)
	before, after := d.before[start:len(d.before)-rest], d.after[start:len(d.after)-rest]
	if len(before)+len(after) <= maxDiffSize {
		if diff, err := udiff.ToUnifiedDiff("a/"+path, "b/"+path, before, udiff.Lines(before, after), diffContext); err == nil {
			for _, hunk := range diff.Hunks {
				hunk.FromLine += skipped
				hunk.ToLine += skipped
			}
			return strings.ToValidUTF8(diff.String(), "\uFFFD")
		}
	}
	return fmt.Sprintf("--- a/%s\n+++ b/%[1]s\n@@ -%d,%d +%[2]d,%[4]d @@ too large to show\n", path, d.First, d.Removed, d.Added)
}
