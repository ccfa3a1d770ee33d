package search

import (
	"context"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"miniagentic/internal/testenv"
)

func scanAll(ctx context.Context, pattern string, file io.Reader) (lines []int, texts []string, err error) {
	p := must(Compile(pattern))
	s := scanner{pattern: p, buffer: make([]byte, windowSize), next: make([]int, len(p.needles))}
	_, err = s.scan(ctx, must(s.begin(file)), func(line int, text string) {
		lines, texts = append(lines, line), append(texts, text)
	})
	return lines, texts, err
}

func TestNeedlesChangeNoResult(t *testing.T) {
	patterns := rapid.StringMatching(`(\(\?i\))?\^?(([abkKé@ .]|ab|\[ab\]|\\b|\\x\{FFFD\}|\((ab|k|)\|(B|é)\))([?*+]|\{[02],2\}|||||)){1,4}(\|ba)?\$?`)
	pieces := rapid.SampledFrom([]string{"a", "b", "ab", "A", "B", "k", "\u212A", "é", "É", "@", "`", " ", "\xff", "\n", "\r\n", "-----------------"})
	testenv.Property(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 200).Draw(t, "text"), "")
		for _, pattern := range rapid.SliceOfN(patterns, 20, 20).Draw(t, "patterns") {
			re := regexp.MustCompile(pattern)
			var want []int
			for i, line := range slices.Collect(strings.Lines(text)) {
				if re.MatchString(strings.TrimRight(line, "\r\n")) {
					want = append(want, i+1)
				}
			}
			if got, _, err := scanAll(t.Context(), pattern, strings.NewReader(text)); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%q matches lines %v (%v), want %v", pattern, got, err, want)
			}
		}
	})
}

func TestMatchAtEveryKindOfBoundary(t *testing.T) {
	for _, edge := range []int{sniffSize, windowSize, 2*windowSize - overlap} {
		for before := edge - 12; before <= edge+2; before++ {
			for _, after := range []int{0, windowSize} {
				text := "first\n" + strings.Repeat("x", before) + "needle" + strings.Repeat("x", after) + "\r\nneedle"
				lines, texts, err := scanAll(t.Context(), "needle", strings.NewReader(text))
				if err != nil || !slices.Equal(lines, []int{2, 3}) {
					t.Fatalf("with %d before and %d after: lines %v, %v", before, after, lines, err)
				}
				if !strings.HasPrefix(texts[0], "…x") || !strings.Contains(texts[0], "needle") || len(texts[0]) > maxShown+len("……") {
					t.Fatalf("with %d before and %d after: shows %q", before, after, texts[0])
				}
			}
		}
	}
}

func TestCutsInALongLineAreNotItsEnds(t *testing.T) {
	text := "a" + strings.Repeat("x", 2*windowSize) + "z\r\n"
	for pattern, want := range map[string]int{"^x": 0, "x$": 0, `\bx`: 0, "^ax": 1, "xz$": 1, "x": 1} {
		if lines, _, err := scanAll(t.Context(), pattern, strings.NewReader(text)); err != nil || len(lines) != want {
			t.Errorf("%s matches lines %v (%v), want %d", pattern, lines, err, want)
		}
	}
}

// endless is a line without end that calls its function at each read.
type endless func()

func (e endless) Read(buffer []byte) (int, error) {
	e()
	return copy(buffer, "xxxxxxxxxxxxxxxx"), nil
}

func TestCancelStopsInsideAFile(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	file := io.MultiReader(strings.NewReader(strings.Repeat("x", 3*windowSize)), endless(cancel))
	if _, _, err := scanAll(ctx, "needle", file); err == nil {
		t.Error("the scan ended without an error")
	}
}
