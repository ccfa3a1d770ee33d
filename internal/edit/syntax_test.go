package edit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"miniagentic/internal/testenv"
)

func TestBreakage(t *testing.T) {
	for _, tt := range []struct{ name, before, after, want string }{
		{"a.go", "package a\n", "package a\nfunc f( {\n", "line 2:"},
		{"a.go", "", "package a\nfunc f[T any]() {}\n", ""},
		{"broken.go", "func (", "func ((", ""},
		{"a.json", "{}", "{\n\"a\": 1,\n}", "line 3:"},
		{"a.json", "", `{"a":`, "line 1:"},
		{"package.json", "{}", "// c\n{}", "line 1:"},
		{"commented.json", "// c\n{}", "// c\n{\"a\": 1,}", ""},
		{"new.json", "", "// c\n{}", ""},
		{"tsconfig.json", "{}", "{\"a\": 1,}", ""},
		{"a.yaml", "a: 1\n", "a: 1\n---\nb: 1\n  c: 2\n", "line 4:"},
		{"a.yml", "", "a: !Ref b\nc: ${{ d }}\n", ""},
		{"chart.yaml", "", "{{- if .a }}\nb: 1\n{{- end }}\n", ""},
		{"a.sh", "true\n", "if true; then\n", "line 1:"},
		{"script", "", "#!/usr/bin/env bash\necho 'a\n", "line 2:"},
		{"a.sh", "", "a=(1 2); [[ $a ]] && cat <(ls)\n", ""},
		{"z.sh", "", "#!/bin/zsh\nfor x (a b) echo $x\n", ""},
		{"a.txt", "", "{", ""},
		{"a.py", "x = 1\n", "def f():\nreturn 1\n", "line 2:"},
		{"a.py", "", "# coding: ascii\nraise SystemExit('SyntaxError: é')\n", ""},
		{"a.js", "f()\n", "f()\nlet = = 1\n", "line 2:"},
		{"esm.js", "", "import a from 'a'\nawait a(\n}", "line 3:"},
		{"esm.js", "", "await 1; export default import.meta.url\n", ""},
		{"cjs.js", "", "with (require('a')) {}\nreturn\n", ""},
		{"jsx.js", "f()\n", "import R from 'r'\nexport default () => <a>it's</a>\n", ""},
		{"jsx.js", "", "const a = <b/>\n", ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if program := map[string]string{".py": "python3", ".js": "node"}[filepath.Ext(tt.name)]; program != "" {
				testenv.Program(t, program)
			}
			got := Checker{Untrusted: t.TempDir()}.Breakage(t.Context(), tt.name, tt.before, tt.after)
			if !strings.HasPrefix(got, tt.want) || (got == "") != (tt.want == "") {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestNoInterpreterFromTheUntrustedFolder(t *testing.T) {
	shell := testenv.Program(t, "sh")
	project, elsewhere := t.TempDir(), t.TempDir()
	script := "#!" + shell + "\necho SyntaxError: ran; exit 1\n"
	if err := os.WriteFile(filepath.Join(project, "python3"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(filepath.Join(project, "python3"), filepath.Join(elsewhere, "python3")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(project)
	t.Setenv("PATH", strings.Join([]string{".", project, elsewhere}, string(filepath.ListSeparator)))
	for untrusted, want := range map[string]string{project: "", t.TempDir(): "ran"} {
		if got := (Checker{Untrusted: untrusted}).Breakage(t.Context(), "a.py", "", "x"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
