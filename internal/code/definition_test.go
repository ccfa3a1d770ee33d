package code

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestDefinitions(t *testing.T) {
	for _, c := range []struct{ path, text, want string }{
		{"a.py", "N = 1\n# Doc.\n@d\nclass A:\n  x: int\n  def m(self):\n    def inner(): pass\n    s = '''\ndef no(): pass'''\ntry:\n  def g(): pass\nexcept E: pass\n",
			"V N 1-1, T A 2-9, V A.x 5-5, F A.m 6-9, F g 11-11"},
		{"broken.py", "def f(:\n  x = (\ndef g():\n  pass\n", "F f 1-2, F g 3-4"},
		{"a.go", "package a\ntype T struct {\n\tx int\n}\n// Doc.\nfunc (t *T) M() {\n\t_ = `}`\n}\nvar (\n\tA = 1\n)\n", "T T 2-4, F T.M 5-8, V A 10-10"},
		{"broken.go", "package a\nfunc f() {\n\tif x {\n}\nfunc g() {}\n", "F f 2-4, F g 5-5"},
		{"a.js", "const fs = require('fs')\nconst f = a =>\n  a + 1\nexports.g = function () {}\nclass A {\n  n = 1\n  get x() {}\n}\nmodule.exports = { f }\n",
			"F f 2-3, F g 4-4, T A 5-8, V A.n 6-6, F A.x 7-7, V module.exports 9-9"},
		{"a.tsx", "interface P { a: 1 }\nexport const C: FC<P> = () => {\n  return <p>Don't {a}</p>;\n};\ntype U =\n  | 1\n", "T P 1-1, F C 2-4, T U 5-6"},
		{"a.rs", "#[derive(Debug)]\npub struct S;\nimpl<T: A<B>> Tr for S<T> {\n    const N: u8 = 1;\n    fn f<'a>(&'a self) { r#\"}\"#; }\n}\n", "T S 1-2, T S 3-6, V S.N 4-4, F S.f 5-5"},
		{"A.java", "public class A {\n  int n = f();\n  A() {}\n  <T> List<T> f() throws E {\n  }\n}\n", "T A 1-6, V A.n 2-2, F A.A 3-3, F A.f 4-5"},
		{"a.c", "#define N 1\nint p(void);\ntypedef struct {\n  int a;\n} T;\nchar *f(int a)\n{\n}\n", "V N 1-1, T T 3-5, F f 6-8"},
		{"a.sh", "N=1\nfunction a-b {\n  echo \"$(echo \"}\")\"\n}\n", "V N 1-1, F a-b 2-4"},
	} {
		var got []string
		for _, d := range Definitions(c.path, c.text) {
			got = append(got, fmt.Sprintf("%c %s %d-%d", "FTV"[d.Kind], strings.TrimPrefix(d.Owner+"."+d.Name, "."), d.First, d.Last))
		}
		if got := strings.Join(got, ", "); got != c.want {
			t.Errorf("%s: got %s, want %s", c.path, got, c.want)
		}
	}
}

func TestOutline(t *testing.T) {
	for _, c := range []struct{ path, text, want string }{
		{"a.py", "# C.\ndef f(a):\n    'Doc.'\n    return a\n", "# C.\ndef f(a):\n    'Doc.'\n"},
		{"a.go", "// F.\nfunc F() int {\n\treturn 1\n}\n", "// F.\nfunc F() int\n"},
		{"a.js", "class A {\n  f(a) { return a }\n}\n", "class A {\n  f(a)\n}\n"},
	} {
		if got := Outline(c.path, Definitions(c.path, c.text)[0]); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestImportsAndIdentifiers(t *testing.T) {
	const text = "import os\nx = f'{y} z' if os else x  # w\n"
	if got := Imports("a.py", text); got != "import os\n" {
		t.Errorf("got imports %q", got)
	}
	if got := Identifiers("a.py", text); !slices.Equal(got, []string{"os", "x", "y"}) {
		t.Errorf("got identifiers %q", got)
	}
}

func TestIsTest(t *testing.T) {
	const tests = "test_a.py a_test.go a.test.js a.spec.ts test.js tests/a.rs x/__tests__/a.js conftest.py FooTest.java testdata/a"
	for path := range strings.FieldsSeq(tests + " latest.py contest/a.go Contest.java testing.go") {
		if IsTest(path) != among(path, tests) {
			t.Errorf("%s: got %v", path, IsTest(path))
		}
	}
}

func TestBlocks(t *testing.T) {
	for reply, want := range map[string][]Block{
		"Hi\n```py\na\n```\nthen\n```\nb":          {{"py", "a\n", true}, {"", "b", false}},
		"Hi\n  ````\n  ```\n   a\n  ````":          {{"", "```\n a\n", true}},
		"Hi\n```markdown\n```sh\na\n```\nb\n```\n": {{"markdown", "```sh\na\n```\nb\n", true}},
		"Hi": nil,
	} {
		if got, prose := Blocks(reply); !slices.Equal(got, want) || prose != "Hi" {
			t.Errorf("%q: got %+v and %q", reply, got, prose)
		}
	}
}

func BenchmarkDefinitions(b *testing.B) {
	text := strings.Repeat("class A:\n    # A comment.\n    def f(self, a):\n        \"\"\"Doc.\"\"\"\n        return [g(x) for x in a if x]\n\n", 500)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Definitions("a.py", text)
	}
}
