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
