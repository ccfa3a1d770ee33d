package code

import (
	"strings"
	"testing"
)

func TestRename(t *testing.T) {
	// In each text, § is the name where it must be renamed.
	for _, c := range []struct{ home, owner, name, path, text string }{
		{"a.py", "", "load", "a.py", "__all__ = ['§']\ndef §(x):\n    '''§ it: we load with §().'''\n    return json.load(f'{§(x)} load', load=§)\ndef g(load):\n    return load\n"},
		{"p/load.py", "", "load", "b.py", "from p.load import §\n§()\n"},
		{"p/load.py", "", "load", "b.py", "from p import load\nload.§()\n"},
		{"a.py", "", "load", "b.py", "import a as m\nfrom json import load\nm.§(load)\npatch('a.§')\ngetattr(m, '§')\nprint('load')\n"},
		{"a.py", "", "load", "b.py", "def load(): pass\nload()\n"},
		{"a.py", "A", "run", "a.py", "class A:\n  def §(self): run()\nclass B:\n  def run(self): self.run(a.§())\n"},
		{"a.py", "", "load", "a.js", "load()\n"},
		{"a.js", "", "load", "a.js", "function §() {}\nconst o = { load: 1, b: `${§()} load` };\nmodule.exports = { § };\n"},
		{"load.js", "", "load", "b.ts", "import { § } from './load';\nconst m = require('./load');\nm.§(§, x.load, require('./load').§);\n"},
		{"p/a.go", "", "Load", "p/a.go", "package p\n\n// § does. Load it.\nfunc §() { x.Load(T{Load: §}) }\n"},
		{"p/a.go", "", "Load", "b.go", "package b\n\nimport \"m/p\"\n\nvar x = p.§(Load)\n"},
		{"src/a.rs", "", "load", "src/b.rs", "use crate::a::{§, x};\nfn f() { §(a::§(), x.load()) }\n"},
		{"A.java", "A", "run", "A.java", "class A {\n  void §() { int run = 1; §(); this.§(); }\n}\n"},
		{"a.c", "", "load", "a.h", "int §(void);\n#define X p->load\n"},
		{"a.sh", "", "load", "a.sh", "§() { echo \"load $(§)\"; }\n§\n"},
	} {
		of := Symbol{c.home, Definition{Name: c.name, Owner: c.owner}}
		if got, want := Rename(c.path, strings.ReplaceAll(c.text, "§", c.name), of, "fresh"), strings.ReplaceAll(c.text, "§", "fresh"); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}
