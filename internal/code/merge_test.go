package code

import (
	"slices"
	"strings"
	"testing"
)

// lookUp returns the last definition of a name, which is Owner.Name for a member.
func lookUp(path, text, name string) (found Definition) {
	for _, d := range Definitions(path, text) {
		if strings.TrimPrefix(d.Owner+"."+d.Name, ".") == name {
			found = d
		}
	}
	return found
}

var merges = []struct{ name, path, near, file, snippet, want string }{
	{"docstring, decorator and comments stay", "a.py", "f",
		"# About f.\n@cache\ndef f(x):\n    \"\"\"Long words.\"\"\"\n    # First.\n    y = x  # Beside.\n    return y\n",
		"def f(x):\n  \"\"\"Short.\"\"\"\n  y = x\n  return y + 1\n\nresult = f(1)\nprint(result)\ndef test_f():\n  assert f(1)\n",
		"# About f.\n@cache\ndef f(x):\n    \"\"\"Long words.\"\"\"\n    # First.\n    y = x  # Beside.\n    return y + 1\n"},
	{"a method without its class", "a.py", "B.m",
		"class A:\n\tdef m(self):\n\t\treturn 1\nclass B:\n\tdef m(self):\n\t\t'Doc.'\n\t\treturn 2\n",
		"def m(self):\n    return '''a\n    b'''\n\ndef n(self):\n    return 4\n",
		"class A:\n\tdef m(self):\n\t\treturn 1\nclass B:\n\tdef m(self):\n\t\t'Doc.'\n\t\treturn '''a\n    b'''\n\n\tdef n(self):\n\t\treturn 4\n"},
	{"members that are left out stay", "a.py", "A.b",
		"class A(Base):\n    def a(self):\n        return 1\n\n    def b(self):\n        return 2\n",
		"class A:\n    def a(self):\n        # ... existing code ...\n\n    def b(self):\n        return 3\n",
		"class A(Base):\n    def a(self):\n        return 1\n\n    def b(self):\n        return 3\n"},
	{"a setter", "a.py", "A.x",
		"class A:\n    @property\n    def x(self):\n        return 1\n    @x.setter\n    def x(self, v):\n        self.v = 0\n",
		"def x(self, v):\n    self.v = v\n",
		"class A:\n    @property\n    def x(self):\n        return 1\n    @x.setter\n    def x(self, v):\n        self.v = v\n"},
	{"imports, constants and __all__", "pkg/a.py", "",
		"\"\"\"Doc.\"\"\"\nfrom typing import Any\n\n__all__ = ['f']\n\n\ndef f():\n    return 1\n\n\nif __name__ == '__main__':\n    f()\n",
		"import os\nfrom pkg.a import f\nN = 2\ndef g(x: List):\n    return math.pi * N * f()\n",
		"\"\"\"Doc.\"\"\"\nimport math\nfrom typing import Any, List\n\n__all__ = ['f', 'g']\nN = 2\n\n\ndef f():\n    return 1\n\n\ndef g(x: List):\n    return math.pi * N * f()\n\n\nif __name__ == '__main__':\n    f()\n"},
	{"a parameter is no module", "a.py", "f", "def f(string):\n    pass\n", "def f(string):\n    return string.upper()", "def f(string):\n    return string.upper()\n"},
	{"an empty class", "a.py", "A", "class A:\n    pass\n", "class A:\n    def f(self):\n        return 1\n", "class A:\n    def f(self):\n        return 1\n"},
	{"an empty file", "a.py", "", "", "import re\ndef f():\n    return re.I\ndef g():\n    return 1\n", "import re\n\n\ndef f():\n    return re.I\n\n\ndef g():\n    return 1\n"},
	{"Go imports follow the code", "a.go", "F",
		"package a\n\nimport \"fmt\"\n\n// F is it.\nfunc F(s string) string {\n\treturn fmt.Sprint(s)\n}\n",
		"package main\nimport \"fmt\"\nfunc F(s string) string {\n    return strings.ToUpper( s )\n}\nfunc main() { fmt.Println(F(\"\")) }\n",
		"package a\n\nimport (\n\t\"strings\"\n)\n\n// F is it.\nfunc F(s string) string {\n\treturn strings.ToUpper(s)\n}\n"},
	{"Go methods and groups", "a.go", "",
		"package a\n\nconst (\n\tA = 1\n\tB = 2\n)\n\nfunc (t *T[K]) M() {}\n\nfunc M() {}\n",
		"const B = 3\nfunc (t *T[K]) N() error { return errors.New(\"\") }\n",
		"package a\n\nimport \"errors\"\n\nconst (\n\tA = 1\n\tB = 3\n)\n\nfunc (t *T[K]) M() {}\n\nfunc (t *T[K]) N() error { return errors.New(\"\") }\n\nfunc M() {}\n"},
	{"a line of a Go group", "a.go", "B", "package a\n\nconst (\n\tA = 1\n\tB = 2\n)\n", "\tB = 3\n", "package a\n\nconst (\n\tA = 1\n\tB = 3\n)\n"},
	{"exports grow by what is public", "a.js", "f",
		"function f() {\n  return 1;\n}\n\nconst k = () => 2;\n\nmodule.exports = { f, k };\n",
		"import path from 'path';\nexport function f() {\n    return help();\n}\nfunction help() { return path.sep; }\nfunction g() { return /[}']/; }\nmodule.exports = { f };\nconsole.log(f());\n",
		"const path = require('path');\n\nfunction f() {\n  return help();\n}\n\nfunction help() { return path.sep; }\n\nfunction g() { return /[}']/; }\n\nconst k = () => 2;\n\nmodule.exports = { f, k, g };\n"},
	{"the form of a declaration stays", "a.js", "X.f",
		"X.prototype.f = function (a) {\n  return 1;\n};\n", "function f(a) {\n  return 2;\n}\n", "X.prototype.f = function (a) {\n  return 2;\n};\n"},
	{"a JavaScript method", "a.js", "A.f",
		"class A {\n  static f() {\n    return 1\n  }\n}\n", "function f() {\n  return `${1}\n  x`\n}\ng(a) {\n  return a\n}\n",
		"class A {\n  static f() {\n    return `${1}\n  x`\n  }\n\n  g(a) {\n    return a\n  }\n}\n"},
	{"examples that share a local's name", "a.py", "f", "def f(xs):\n    pass\n",
		"def f(xs):\n    a, b = 0, 1\n    for k, v in xs:\n        a += v\n    return a\n\nxs = []\nb = f(xs)\nv = 3\n",
		"def f(xs):\n    a, b = 0, 1\n    for k, v in xs:\n        a += v\n    return a\n"},
	{"one export does not shrink the list", "a.js", "f", "function f() {}\nmodule.exports = { f, g };\n",
		"function f() { g() }\nmodule.exports = f;\n", "function f() { g() }\nmodule.exports = { f, g };\n"},
	{"exports one by one", "a.js", "f", "function f() {}\nexports.f = f;\n",
		"function g() {}\nexports.g = g;\n", "function f() {}\nexports.f = f;\n\nfunction g() {}\nexports.g = g;\n"},
	{"a module's exports", "a.js", "f", "export function f() {}\n",
		"function g() {}\nmodule.exports = { g };\n", "export function f() {}\n\nexport function g() {}\n"},
	{"a function in the list of exports", "a.js", "", "module.exports = {\n  f() { return 1 },\n};\n",
		"function f() { return 2 }\n", "function f() { return 2 }\n\nmodule.exports = {\n  f,\n};\n"},
	{"a field", "a.js", "A.n", "class A {\n  static n = 1\n}\n", "static n = 2\n", "class A {\n  static n = 2\n}\n"},
	{"a wrapped file", "a.js", "f",
		"(function () {\n  function f() {\n    return 1;\n  }\n  return f;\n})();\n", "function g() {\n  return 2;\n}\n",
		"(function () {\n  function f() {\n    return 1;\n  }\n\n  function g() {\n    return 2;\n  }\n  return f;\n})();\n"},
	{"overloads", "a.ts", "f",
		"import { a } from './b';\nexport function f(x: string): void;\nexport function f(x: any): { n: number } {\n  return a;\n}\n",
		"import { a, c } from './b';\nfunction f(x: any): { n: number } {\n  return c;\n}\n",
		"import { a, c } from './b';\nexport function f(x: string): void;\nexport function f(x: any): { n: number } {\n  return c;\n}\n"},
	{"trait impls", "a.rs", "S.fmt",
		"impl Debug for S {\n    fn fmt(&self) { a() }\n}\nimpl<'a> fmt::Display for S<'a> {\n    #[inline]\n    fn fmt(&self) { b('}') }\n}\n",
		"use std::collections::{HashMap, HashSet};\nimpl S {\n    fn fmt(&self) { HashMap::new() }\n}\n#[cfg(test)]\nmod tests {\n    fn t() {}\n}\n",
		"use std::collections::HashMap;\n\nimpl Debug for S {\n    fn fmt(&self) { a() }\n}\nimpl<'a> fmt::Display for S<'a> {\n    #[inline]\n    fn fmt(&self) { HashMap::new() }\n}\n"},
	{"pub stays", "a.rs", "f", "/// Doc.\npub(crate) const fn f() -> u8 {\n    1\n}\n", "const fn f() -> u8 {\n    2\n}\nfn main() {}\n", "/// Doc.\npub(crate) const fn f() -> u8 {\n    2\n}\n"},
	{"Java overloads", "A.java", "A.f",
		"package p;\n\nclass A {\n    int f(int a) { return 1; }\n    @Override\n    public static int f(String a) { return 2; }\n}\n",
		"import java.util.List;\nint f(String s) { return List.of(s).size(); }\n",
		"package p;\n\nimport java.util.List;\n\nclass A {\n    int f(int a) { return 1; }\n    @Override\n    public static int f(String s) { return List.of(s).size(); }\n}\n"},
	{"a C helper goes first", "a.c", "f",
		"#include \"a.h\"\n\nstatic int\nf(void)\n{\n\treturn 1;\n}\n",
		"#include <stdio.h>\n#include <string.h>\nint f(void) {\n  return g();\n}\nint g(void) {\n  return strlen(\"}\");\n}\nint main() { printf(\"\"); }\n",
		"#include \"a.h\"\n#include <string.h>\n\nint g(void) {\n\treturn strlen(\"}\");\n}\n\nstatic int f(void) {\n\treturn g();\n}\n"},
	{"shell", "a.sh", "f",
		"#!/bin/sh\nf() {\n  case $# in\n    0) echo \"${1#a}\" ;;\n  esac\n}\nf\n", "#!/bin/bash\nf() {\n    cat <<E\n    it's }\nE\n}\nf 1\n",
		"#!/bin/sh\nf() {\n  cat <<E\n    it's }\nE\n}\nf\n"},
}

func TestMerge(t *testing.T) {
	for _, c := range merges {
		t.Run(c.name, func(t *testing.T) {
			for _, ending := range []func(string) string{toLF, toCRLF} {
				file := ending(c.file)
				got, err := Merge(c.path, file, c.snippet, lookUp(c.path, file, c.near))
				if err != nil || got.Text != ending(c.want) && (file != "" || got.Text != c.want) {
					t.Fatalf("got %v and\n%q, want\n%q", err, got.Text, ending(c.want))
				}
			}
		})
	}
}

func TestMergeNamesWhatChanged(t *testing.T) {
	got, err := Merge("a.py", "class A:\n  def a(self): return 1\n  def b(self): return 2\n",
		"class A:\n  def a(self): return 1\n  def b(self): return 3\n  def c(self): return 4\n", Definition{})
	if err != nil || !slices.Equal(got.Replaced, []string{"A.b"}) || !slices.Equal(got.Added, []string{"A.c"}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestMergeRefuses(t *testing.T) {
	files := map[string]string{"a.py": "def f():\n    return 1\n", "a.js": "function f() {\n  return 1;\n}\n"}
	for _, c := range []struct{ path, snippet, want string }{
		{"a.py", "print(f())", "no definition"},
		{"a.py", "def f():\n    return g(1,", "cut off"},
		{"a.py", "def f():\n    if x:", "cut off"},
		{"a.py", "def f():\n    \"\"\"Doc", "cut off"},
		{"a.py", "def f():\n    x = 1\n    ...\n", "left out"},
		{"a.py", "def f():\n    x = 1\n    # rest of the function remains the same\n", "left out"},
		{"a.js", "function f() {\n  return 2;", "cut off"},
		{"a.js", "function f() { ... }", "left out"},
		{"a.js", "function f() {\n  g();\n  // ... existing code ...\n}", "left out"},
		{"a.txt", "words", "kind of file"},
	} {
		file := files[c.path]
		if _, err := Merge(c.path, file, c.snippet, lookUp(c.path, file, "f")); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.snippet, err, c.want)
		}
	}
}
