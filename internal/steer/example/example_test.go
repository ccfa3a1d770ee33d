package example

import (
	"strings"
	"testing"

	"miniagentic/internal/steer/locate"
)

func in(report string) *Example {
	file := locate.Parse("a.py", []byte("def slug(text):\n    return text\n"))
	return In(report, []locate.Suspect{{File: file, Definition: file.Definitions[0]}})
}

func TestOnlyTheProjectsFunctionsAreCalled(t *testing.T) {
	for report, want := range map[string]string{
		"slug('a') fails, but slug(1) works":    "slug('a') slug(1)",
		"It's the slug of 'a b' that's wrong":   `slug("a b")`,
		"slug(open(name).read()) fails":         "",
		"slug(f'{os.system(line)}') fails":      "",
		"slug() is slow when the text is large": "",
	} {
		got := ""
		if e := in(report); e != nil {
			got = strings.Join(e.Calls, " ")
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", report, got, want)
		}
	}
}

func TestWhatCountsAsTheBugAndAsItsFix(t *testing.T) {
	for _, test := range []struct {
		report, before, now string
		shows, mended       bool
	}{
		{"slug('A') gives 'A' instead of 'a'.", "'A'", "'a'", true, true},
		{"slug('A') gives 'A' instead of 'a'.", "'A'", "'aa'", true, false},
		{"slug('A') gives 'A' instead of 'a'.", "'a'", "'a'", false, false},
		{"slug('A') should be 2 letters longer", "'A'", "'AAA'", true, true},
		{"slug('') crashes", "error: IndexError()", "error: KeyError()", true, false},
		{"slug('') should raise an error", "''", "error: ValueError()", true, true},
		{"slug(x) crashes", "error: NameError('x')", "error: NameError('x')", false, false},
		{"slug('a') writes the wrong file", "None", "None", false, false},
		{"The log says 'no such page'", "'no-such-page'", "'no-such-page'", false, false},
	} {
		e, before := in(test.report), Results{test.before}
		if shows, mended := e.ShowsTheBug(before), e.IsMended(before, Results{test.now}); shows != test.shows || mended != test.mended {
			t.Errorf("%+v: got %v and %v", test, shows, mended)
		}
	}
}
