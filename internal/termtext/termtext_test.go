package termtext

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestClean(t *testing.T) {
	for text, want := range map[string]string{
		"plain\t你好 👩‍💻\n":                "plain\t你好 👩‍💻\n",
		"\x1b[1;31mred\x1b[0m":           "red",
		"a\x1b]52;c;c2VjcmV0\ab":         "ab",
		"a\x1b]0;title\x1b\\b":           "ab",
		"a\x1b]never ended\nb":           "a\nb",
		"a\x1b(Bb\x1bcc":                 "abc",
		"one\r\ntwo\rthree":              "one\ntwo\nthree",
		"bell\a back\b nul\x00 \u009b2J": "bell back nul 2J",
		"raw \x9b2J":                     "raw \uFFFD2J",
		"a\u202eb":                       "ab",
	} {
		if got := Clean(text); got != want {
			t.Errorf("Clean(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestVisible(t *testing.T) {
	got := Visible("rm -rf x\r\x1b[2Kecho é\u202e\u00a0\n")
	if want := `rm -rf x\r\x1b[2Kecho é\u202e\u00a0` + "\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzCleaner(f *testing.F) {
	f.Add("a\x1b[31m你\r\nb", 3)
	f.Add("你好", 1)
	f.Add("\xc2\x9b2J", 1)
	f.Fuzz(func(t *testing.T, text string, cut int) {
		cut = min(max(cut, 0), len(text))
		var cleaner Cleaner
		got := cleaner.Next(text[:cut]) + cleaner.Next(text[cut:])
		if want := Clean(text); got != want {
			t.Errorf("in two fragments %q, in one %q", got, want)
		}
		if !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Errorf("%q is not clean", got)
		}
	})
}

func TestPathsInCrowdedFoldersComeLast(t *testing.T) {
	paths := []string{"build/1", "build/2", "build/3", "src/a\n", "z"}
	for most, want := range map[int]string{2: `"src/a\n", z and 3 more`, 5: `build/1, build/2, build/3, "src/a\n", z`} {
		if got := PathsUpTo(most, paths); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
