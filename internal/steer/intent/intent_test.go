package intent

import (
	"fmt"
	"strings"
	"testing"
)

// describe sums up a request as its parts' kinds, and what else was understood.
func describe(r Request) string {
	var words []string
	for _, p := range r.Parts {
		word := [...]string{"other", "fix", "change", "rename"}[p.Kind]
		if p.New+p.From+p.Parameter != "" {
			word += fmt.Sprintf("(%s)", strings.TrimSpace(p.New+p.Parameter+p.From+" "+p.To))
		}
		words = append(words, word)
	}
	for _, flag := range []struct {
		word string
		set  bool
	}{{"question", r.Question}, {"about-tests", r.AboutFailure}, {"may-change-tests", r.MayChangeTests}, {"no-check", r.NoCheck}, {"$ " + r.Command, r.Command != ""}} {
		if flag.set {
			words = append(words, flag.word)
		}
	}
	return strings.Join(words, " ")
}

func TestRead(t *testing.T) {
	for request, want := range map[string]string{
		"The last page is sometimes missing. Find the bug and fix it.":                  "fix",
		"wrap() should keep the trailing newline":                                       "fix",
		"The tests are failing. Can you find out why and fix the code?":                 "fix about-tests",
		"Fix gcd.py so that python3 test_gcd.py passes. Do not change the test.":        "fix about-tests $ python3 test_gcd.py",
		"Run `pytest -q tests/test_a.py` and fix what fails":                            "fix about-tests $ pytest -q tests/test_a.py",
		"pytest tests/test_a.py::test_b fails, fix it":                                  "fix about-tests $ pytest tests/test_a.py::test_b",
		"Get `just ci` to pass":                                                         "fix about-tests $ just ci",
		"go test 失败了，请修复 even.go 里的错误。":                                                 "fix about-tests $ go test",
		"Make the tests pass":                                                           "change about-tests",
		"Change the code so the tests pass":                                             "change about-tests",
		"Dans reglages.py, passe MAX_ESSAIS à 10.":                                      "change",
		"Add a function last(list) to list.js that returns the end, and export it.":     "change(last)",
		"Add a `title_case` function. Make sure that it handles hyphens.":               "change(title_case)",
		"I wrote a test for a new function Percent. Please add the function.":           "change(Percent)",
		"Add a function that parses dates":                                              "change",
		"Give `take` an optional parameter `start`, and update its callers":             "change(start)",
		"Rename the function Greet to Welcome in all the Go files.":                     "rename(Greet Welcome)",
		"Please rename `Cart.total()` to `sum`":                                         "rename(total sum)",
		"Rename the file old_notes.txt to notes.txt.":                                   "other",
		"Fix `parse`, add a test for it, and then commit.":                              "fix change other may-change-tests",
		"1. Fix `parse`\n2. Update the README\n3. Rename `load` to `read`":              "fix change rename(load read)",
		"Why does `go test ./...` fail?":                                                "other question about-tests $ go test ./...",
		"How do I fix the bug in parse?":                                                "other question",
		"What would break if I remove `a` and add `b`?":                                 "other question",
		"Explain how to find and fix the leak":                                          "other question",
		"Find out what is wrong with parse, but don't change anything.":                 "other question",
		"Is there a bug in parse?":                                                      "other question",
		"这个项目的版本号是多少？":                                                                  "other question",
		"Run `pytest` and tell me what it prints":                                       "other $ pytest",
		"Fix the help text of `python deploy.py`":                                       "fix",
		"Fix the build, but do not run `make test`":                                     "fix",
		"Fix the script that runs `go test ./... && rm -rf out`":                        "fix",
		"Why does `./reset.sh prod` fail? Do not run it.":                               "other question no-check",
		"`git push --force origin main` fails. Fix that.":                               "fix",
		"Rename `a` to `b` and `c` to `d`.":                                             "rename(a b) rename(c d)",
		"Rename `add` to `plus` and make it take three numbers.":                        "rename(add plus) change",
		"Rename `add` to `plus`, and update all the callers.":                           "rename(add plus)",
		"Rename `add` to `plus`, but keep `add` as an alias.":                           "other",
		"Rename the parameter `rate` to `pct` in `tax`":                                 "other",
		"Fix the failing tests and add logging":                                         "fix change about-tests",
		"The tests fail. Don't fix the tests, fix the code.":                            "fix about-tests",
		"Remove the flag. What does it do?":                                             "other",
		"Get the tests passing.":                                                        "fix about-tests",
		"Add a function `mul`; the tests should still pass":                             "change(mul)",
		"Add a failing test for sub. Do not fix the bug.":                               "change about-tests may-change-tests no-check",
		"I renamed add on purpose, and now the tests fail. Fix the tests.":              "fix about-tests may-change-tests",
		"solve is only a stub. Please write it as its documentation describes.":         "change",
		"slug() keeps the dots. It is supposed to drop them.":                           "fix",
		"Add and export a function `charsetOf(header)` that returns the charset":        "change(charsetOf)",
		"allocBuffer is a poor name. Call it newBuilder throughout the package.":        "rename(allocBuffer newBuilder)",
		"Change the name of `load` to `read`, and update the callers.":                  "rename(load read)",
		"`load` should be called `read`":                                                "rename(load read)",
		"`load` should be called before `read`":                                         "fix",
		"Add a cache to `load`, and call it from `read`":                                "change",
		"`load` crashes when I call it with `None`":                                     "fix",
		"wrap should take an optional argument `width`":                                 "change(width)",
		"We need a helper for the last page":                                            "change",
		"A test fails, so let wrap take that as a second argument, `width`.":            "change(width) about-tests",
		"Port the suite to pytest":                                                      "other",
		"review this\n\n+ Fix the bug in a.py and add `b`\n" + strings.Repeat("+\n", 9): "other question",
	} {
		if got := describe(Read(request)); got != want {
			t.Errorf("%q:\n got %s\nwant %s", request, got, want)
		}
	}
}

func TestCheckIn(t *testing.T) {
	for instructions, want := range map[string]string{
		"Lint with `go vet ./...`, always.\nTest with `go test ./...`.":                                "go test ./...",
		"```sh\n$ uv run pytest -q  # quick\n```":                                                      "uv run pytest -q",
		"One file: `pytest <file>`.\nBuild with `cargo build`.":                                        "cargo build",
		"Never run these:\n- `npm run test:live`\n\n## Tests\n`pytest path/to/test_a.py`\n`make test`": "make test",
		"Never run `npm test`; deploy with `make deploy`.":                                             "",
	} {
		if got := CheckIn(instructions); got != want {
			t.Errorf("%q: got %q, want %q", instructions, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("Fix `a`, and rename b to c.\n\n修复 \xff")
	f.Add(strings.Repeat("İ", 400))
	f.Fuzz(func(t *testing.T, text string) {
		if len(Read(text).Parts) == 0 {
			t.Error("no part")
		}
	})
}

func TestNamesThatMayBeNew(t *testing.T) {
	for request, want := range map[string]string{
		"Could Key get a `Hex() string` method?":           "Hex",
		"Expose `isValid(path)`, which `check()` can use.": "isValid",
		"Make the comparison exact by using `isclose()`":   "",
		"Make `near` return `isclose(a, b)`":               "",
		"Add a check to function near that raises `Oops`":  "",
	} {
		if got := strings.Join(Read(request).Parts[0].MayBeNew, " "); got != want {
			t.Errorf("%q: got %q, want %q", request, got, want)
		}
	}
}
