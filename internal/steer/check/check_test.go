package check

import (
	"slices"
	"strings"
	"testing"
)

func TestFailingTestsAreNamed(t *testing.T) {
	for output, want := range map[string]string{
		"FAILED tests/test_a.py::test_b - assert 1 == 2\n1 failed":   "tests/test_a.py::test_b",
		"FAIL: test_b (a.Case.test_b)\n\nFAILED (failures=1)":        "test_b (a.Case.test_b)",
		"--- FAIL: TestB (0.00s)\nFAIL\nFAIL\tpkg\t0.1s":             "TestB",
		"ok 1 - first\nnot ok 2 - adds up":                           "adds up",
		"✖ adds up (1.5ms)\n✖ failing tests:\n✖ adds up (1.5ms)":     "adds up",
		"test tests::adds ... FAILED\ntest tests::negates ... ok":    "tests::adds",
		"Traceback (most recent call last):\n  File\nAssertionError": "",
	} {
		if got := strings.Join(Read(1, output, "/w").Failing, "|"); got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}

func TestBetterAndWorse(t *testing.T) {
	const a, b, c = "--- FAIL: TestA\n", "--- FAIL: TestB\n", "--- FAIL: TestC\n"
	before := Read(1, a+b, "/w")
	for name, test := range map[string]struct {
		now           Outcome
		better, worse bool
	}{
		"passing":           {Read(0, "", "/w"), true, false},
		"one fewer":         {Read(1, a, "/w"), true, false},
		"the same":          {Read(1, b+a, "/w"), false, false},
		"fewer, but others": {Read(1, c, "/w"), false, true},
		"cut short":         {Read(2, a+"panic: oops\n", "/w"), false, true},
		"timed out":         {Read(statusTimedOut, a, "/w"), false, true},
		"unreadable":        {Read(1, "oops", "/w"), false, true},
	} {
		if better, worse := test.now.Better(before), test.now.Worse(before); better != test.better || worse != test.worse {
			t.Errorf("%s: better %v, worse %v", name, better, worse)
		}
	}
}

func TestPlacesAreRelative(t *testing.T) {
	got := Places(Read(1, "File \"/w/a/b.py\", line 3\ntest at c.js:1:1\n./w/e.py:7: DeprecationWarning: old\n  old()\n    at f (file:///w/c.js:4:9)\n./d.go:5:1: x", "/w").Output)
	if want := []Place{{"a/b.py", 3}, {"c.js", 4}, {"d.go", 5}}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestExcerptKeepsTheVerdict(t *testing.T) {
	const (
		nodeList    = "✔ fine (9.1ms)\n✖ deep (1.4ms)\nℹ tests 3\n\n✖ failing tests:\n"
		nodeThrow   = "\ntest at test/a.js:11:1\n✖ throws (0.1ms)\n  TypeError: no x\n      at h (/w/a.js:3:26)\n      at Test.run (node:internal/test:14:25)\n"
		nodeUnequal = "\ntest at test/a.js:8:1\n✖ deep (1.4ms)\n  AssertionError [ERR_ASSERTION]: Expected values to be strictly deep-equal:\n" +
			"      at TestContext.<anonymous> (/w/test/a.js:9:10) {\n    actual: { a: 1 },\n    expected: { a: 2 },\n    operator: 'deepStrictEqual',\n  }\n"
	)
	recursion := "Traceback (most recent call last):\n" + strings.Repeat("  File \"gcd.py\", line 5, in gcd\n    return gcd(a % b, b) + 0\n", 500) + "RecursionError: too deep\n"
	for output, want := range map[string]string{
		recursion: "File \"gcd.py\", line 5, in gcd\nreturn gcd(a % b, b) + 0\nRecursionError: too deep",
		"F  [100%]\n=== FAILURES ===\n    def test_a():\n>       assert f() > 2\nE       assert 1 > 2\n": "> assert f() > 2\nE assert 1 > 2",
		">       assert f() == 2\nE       assert 1 == 2\n":                                               "f() gives 1, but should give 2",
		">       assert want == f(x)\nE       AssertionError: assert 'a' == 'b'\nE         - b\n":        "f(x) gives 'b', but should give 'a'",
		">       assert g() == f()\nE       assert 1 == 2\n":                                             "> assert g() == f()\nE assert 1 == 2",
		"RangeError: too big\n" + nodeList + "\ntest at a.js:1:1\n✖ a.js (1ms)\n  'test failed'\n":       "RangeError: too big",
		nodeList + nodeThrow:               "TypeError: no x\nat h (a.js:3:26)",
		nodeList + nodeUnequal + nodeThrow: "test/a.js:9: Not equal:\nexpected: { a: 2 }\nactual: { a: 1 }",
	} {
		if got := Read(1, output, "/w").Excerpt(300); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestUsual(t *testing.T) {
	for want, test := range map[string]struct {
		files          map[string]string
		sources, users []string
	}{
		"go test ./a ./b":                           {map[string]string{"go.mod": "", "c/go.mod": "", "d/d.go": "//go:build ignore\n"}, []string{"a/a.go"}, []string{"b/b.go", "_x/x.go", "c/c.go", "d/d.go"}},
		"cd ./api && go test ./...":                 {map[string]string{"api/go.mod": ""}, []string{"api/a/a.go"}, nil},
		"python3 -m pytest -q 'test_$(x) y.py'":     {map[string]string{"test_$(x) y.py": "def test_a(): ..."}, []string{"a.py"}, []string{"test_$(x) y.py"}},
		".venv/bin/python -m unittest test_case.py": {map[string]string{".venv/pyvenv.cfg": "", "test_case.py": "class A(unittest.TestCase)"}, []string{"a.py"}, []string{"test_case.py"}},
		"npm test":   {map[string]string{"package.json": `{"scripts":{"test":"mocha"}}`}, []string{"lib/a.js"}, nil},
		"cargo test": {map[string]string{"Cargo.toml": ""}, []string{"src/lib.rs"}, nil},
		"make check": {map[string]string{"Makefile": "all:\ncheck:\n"}, []string{"a.c"}, nil},
		"":           {map[string]string{"package.json": `{}`}, []string{"a.js"}, nil},
	} {
		read := func(name string) (string, bool) { text, ok := test.files[name]; return text, ok }
		if got := (Project{Read: read, Sources: test.sources, Users: test.users}).Usual(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
