package code

import "testing"

func TestExportBeside(t *testing.T) {
	for text, want := range map[string]string{
		"from .old import a, old, z\n":              "from .old import a, old, new, z\n",
		"from .m import (\r\n    old,\r\n)\r\n":     "from .m import (\n    old,\n    new,\n)\n",
		"from .m import old as old\n":               "from .m import old as old, new as new\n",
		"from .m import old as other\n":             "from .m import old as other, new\n",
		"__all__ = ['old']\nx = old\n":              "__all__ = ['old', 'new']\nx = old\n",
		"from .old import *\nfrom . import older\n": "from .old import *\nfrom . import older\n",
	} {
		if got := ExportBeside(text, "old", "new"); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestIsStub(t *testing.T) {
	for _, c := range []struct {
		path, text string
		stub       bool
	}{
		{"a.py", "def f(x):\n    \"\"\"Doc.\"\"\"\n    raise NotImplementedError\n", true},
		{"a.py", "class A:\n    def __init__(self):\n        pass\n", true},
		{"a.py", "def f(x):\n    return x\n", false},
		{"a.go", "// F does.\nfunc F() int {\n\tpanic(\"not implemented\")\n}\n", true},
		{"a.js", "const f = (x) => {\n}\n", true},
		{"a.js", "const f = (x) => x + 1\n", false},
	} {
		if got := IsStub(c.path, Definitions(c.path, c.text)[0]); got != c.stub {
			t.Errorf("%q: got %v", c.text, got)
		}
	}
}

func TestExportOneByOne(t *testing.T) {
	for text, want := range map[string]string{
		"exports.a = a;\nexports.n = 1;\n": "exports.a = a;\nexports.b = b;\nexports.n = 1;\n",
		"module.exports.b = b\n":           "module.exports.b = b\n",
		"module.exports = { a }\n":         "module.exports = { a }\n",
	} {
		if got := ExportOneByOne(text, "b"); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestExportAsProperty(t *testing.T) {
	for text, want := range map[string]string{
		"module.exports = a;\n":         "module.exports = a;\nmodule.exports.b = b;\n",
		"a.b = b\nmodule.exports = a\n": "a.b = b\nmodule.exports = a\n",
	} {
		if got := ExportAsProperty(text, "b"); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
