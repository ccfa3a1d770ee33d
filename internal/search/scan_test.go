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
	s := newScanner(must(Compile(pattern)))
	_, err = s.scan(ctx, must(s.begin(file)), func(line int, text string) {
		lines, texts = append(lines, line), append(texts, text)
	})
	return lines, texts, err
}

// patterns draws regular expressions of every construct, over few characters so that they often match.
func patterns(depth int) *rapid.Generator[string] {
	atoms := rapid.SampledFrom(strings.Fields(`a b ab k K é É @ \x20 \r \n 世 . (?s:.) [ab] [@é] [^a] \w \W \s \pL \x{FFFD} ^ $ \A \z (?m:^) \b \B ()`))
	if depth == 0 {
		return atoms
	}
	inner := patterns(depth - 1)
	shapes := rapid.SampledFrom(strings.Fields(`XY XY XY X|Y (X|Y)X (?i:X)Y (?:X)*Y X(?:Y)+ (X)??Y X(?:Y){2,3}`))
	return rapid.OneOf(atoms, rapid.Custom(func(t *rapid.T) string {
		return strings.NewReplacer("X", inner.Draw(t, "X"), "Y", inner.Draw(t, "Y")).Replace(shapes.Draw(t, "shape"))
	}))
}

func TestFiltersAgreeWithRegexp(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"a", "b", "ab", "A", "B", "k", "\u212A", "é", "É", "世", "@", "`", " ", "\xff", "\xe4\xb8", "\r", "\n", "\n", "\r\n", "-----------------",
	})
	testenv.Property(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 200).Draw(t, "text"), "")
		for _, pattern := range rapid.SliceOfN(patterns(3), 20, 20).Draw(t, "patterns") {
			re, program := regexp.MustCompile(pattern), must(Compile(pattern)).program
			roomy, cramped := newDFA(program, dfaRoom), newDFA(program, 2*stateSize)
			var want []int
			for i, line := range slices.Collect(strings.Lines(text)) {
				matches := re.MatchString(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
				if matches {
					want = append(want, i+1)
				}
				if matches && cramped.index([]byte(line)) == len(line) {
					t.Fatalf("a dfa without room misses %q in %q", pattern, line)
				}
				if !matches && !strings.Contains(line, "\r") && roomy.index([]byte(line)) < len(line) {
					t.Fatalf("the dfa picks %q for %q", line, pattern)
				}
			}
			if got, _, err := scanAll(t.Context(), pattern, strings.NewReader(text)); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%q matches lines %v (%v), want %v", pattern, got, err, want)
			}
		}
	})
}

func TestMoreKindsOfCharacterThanWays(t *testing.T) {
	var word []rune
	for r := range rune(2 * ways) {
		word = append(word, '一'+r)
	}
	text := string(word[1:]) + "\n" + string(word)
	if lines, _, err := scanAll(t.Context(), string(word), strings.NewReader(text)); err != nil || !slices.Equal(lines, []int{2}) {
		t.Errorf("matches lines %v (%v), want 2", lines, err)
	}
}

func TestMatchAtEveryKindOfBoundary(t *testing.T) {
	for _, edge := range []int{firstRead, windowSize, 2*windowSize - overlap} {
		for _, offset := range []int{-12, -11, -7, -6, -5, -1, 0} {
			before := edge + offset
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
