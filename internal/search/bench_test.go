package search

import (
	"io"
	"testing"
)

// Each benchmark has a twin that runs ripgrep on the same tree.
func besideRipgrep(b *testing.B, name string, ours func(*Tree), args ...string) {
	root := realTree(b, "src")
	b.Run(name+"/ours", func(b *testing.B) {
		for b.Loop() {
			tree := must(Open(root, ".", func(string) bool { return false }))
			ours(tree)
			tree.Close()
		}
	})
	b.Run(name+"/rg", func(b *testing.B) {
		for b.Loop() {
			cmd := ripgrep(b, root, args...)
			cmd.Stdout = io.Discard // rg stops early if it sees the null device
			if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != 1 {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkGrep(b *testing.B) {
	const resultCap = 400
	for _, test := range []struct{ name, pattern string }{
		{"literal", "ErrShortBuffer"},
		{"common letters", "internal state is"},
		{"any case", "(?i)livelock"},
		{"regex", `func \w+Deadline\(`},
		{"alternatives", "livelock|Heisenbug|starvation"},
		{"capped", "return"},
		{"no literal", `[a-z]{9}[A-Z]{12}`},
	} {
		besideRipgrep(b, test.name, func(tree *Tree) {
			count := 0
			for range tree.Grep(b.Context(), lookFor(test.pattern)) {
				if count++; count == resultCap && test.name == "capped" {
					break
				}
			}
		}, "--line-number", test.pattern)
	}
}

func BenchmarkFind(b *testing.B) {
	besideRipgrep(b, "extension", func(tree *Tree) {
		matches := tree.Glob("*.py")
		for entry, err := range tree.Walk(b.Context()) {
			if err != nil {
				b.Fatal(err)
			}
			matches(entry.Path)
		}
	}, "--files")
}
