package search

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"miniagentic/internal/edit"
	"miniagentic/internal/testenv"
)

type files = map[string]string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newFolder(t *testing.T, content files) string {
	root := t.TempDir()
	for name, text := range content {
		name = filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func open(t testing.TB, root, start string) *Tree {
	tree := must(Open(root, start, func(abs string) bool { return abs == filepath.Join(root, "protected") }))
	t.Cleanup(tree.Close)
	return tree
}

func walkFiles(ctx context.Context, tree *Tree) (paths []string) {
	for entry, err := range tree.Walk(ctx) {
		if err == nil && entry.Type.IsRegular() {
			paths = append(paths, entry.Path)
		}
	}
	return paths
}

func lookFor(pattern string) Query {
	return Query{Pattern: must(Compile(pattern)), Binary: edit.IsBinary}
}

func grep(ctx context.Context, tree *Tree, pattern string) (lines []string) {
	for match := range tree.Grep(ctx, lookFor(pattern)) {
		if match.Err != nil {
			match.Text = match.Err.Error()
		}
		lines = append(lines, fmt.Sprintf("%s:%d:%s", match.Path, match.Line, match.Text))
	}
	return lines
}

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestWalkFromEachStart(t *testing.T) {
	root := newFolder(t, files{
		".gitignore": "*.log\ndeps/\nout/*\n", ".git/HEAD": "", "protected/key": "", "z": "", "a.log": "",
		"src/b": "", "src/a/x": "", "src/a.log": "", "deps/p/a.log": "", "out/o": "", "venv/.gitignore": "*", "venv/v": "",
	})
	for start, want := range map[string]string{
		".":      ".gitignore src/a/x src/b z",
		"src":    "src/a/x src/b",
		"a.log":  "a.log",
		"deps/p": "deps/p/a.log",
		"out":    "out/o",
		"venv":   "venv/.gitignore venv/v",
	} {
		wantLines(t, walkFiles(t.Context(), open(t, root, start)), strings.Fields(want)...)
	}
}

func TestLinksAndPipesAreNotRead(t *testing.T) {
	mkfifo := testenv.Program(t, "mkfifo")
	outside := newFolder(t, files{"file": "hit", "rules": "*"})
	root := newFolder(t, files{"sub/a": "hit", "protected/key": "hit"})
	if err := errors.Join(
		os.Symlink(outside, root+"/out"), os.Symlink(outside+"/file", root+"/file"), os.Symlink(outside+"/rules", root+"/.gitignore"),
		os.Symlink("..", root+"/sub/loop"), os.Symlink("protected/key", root+"/key"),
		exec.Command(mkfifo, root+"/pipe", root+"/sub/.gitignore").Run(),
	); err != nil {
		t.Fatal(err)
	}
	portable := open(t, root, ".")
	portable.cage.shortcut = nil
	for _, tree := range []*Tree{open(t, root, "."), portable} {
		wantLines(t, grep(t.Context(), tree, "hit"), "sub/a:1:hit")
		// As if links had taken the place of what a walk had just listed.
		for _, path := range []string{"file", "out/file", "key"} {
			if file, err := tree.cage.openFile(path); err == nil {
				file.Close()
				t.Errorf("opened %s through a link", path)
			}
		}
	}
	wantLines(t, grep(t.Context(), open(t, root, "pipe"), "hit"), "pipe:0:not a text file")
}

func TestGlob(t *testing.T) {
	tree := open(t, newFolder(t, files{"src/x": ""}), "src")
	paths := []string{"src/a.py", "src/cmd/a.go", "src/cmd/x/b.go", "src/[id].tsx", "src/a[.py"}
	for pattern, want := range map[string]string{
		"*.py":         "src/a.py src/a[.py",
		"a.go":         "src/cmd/a.go",
		"**/b.go":      "src/cmd/x/b.go",
		"cmd/*.go":     "src/cmd/a.go",
		"src/**/*.go":  "src/cmd/a.go src/cmd/x/b.go",
		"./a.*":        "src/a.py",
		"./src/a.*":    "src/a.py",
		"?.{py,go}":    "src/a.py src/cmd/a.go src/cmd/x/b.go",
		"[id].tsx":     "src/[id].tsx",
		"src/[id].tsx": "src/[id].tsx",
		"a[.py":        "src/a[.py",
		"!cmd":         "src/a.py src/[id].tsx src/a[.py",
		"md/a.go":      "",
	} {
		matches := tree.Glob(pattern)
		got := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !matches(path) })
		if strings.Join(got, " ") != want {
			t.Errorf("%s matches %q, want %q", pattern, got, want)
		}
	}
}

func TestGrepReadsFilesAsTheyAreSaved(t *testing.T) {
	clean := "café one\n" + strings.Repeat("other\n", 60_000) + "café two"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n") + "\r\n"
	for name, text := range map[string]string{
		"clean":    clean,
		"CRLF":     crlf,
		"BOM":      "\uFEFF" + clean,
		"UTF-16LE": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)),
		"UTF-16BE": must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)),
	} {
		t.Run(name, func(t *testing.T) {
			tree := open(t, newFolder(t, files{"f": text, "binary": "café one\n\x00"}), ".")
			wantLines(t, grep(t.Context(), tree, `^café \w+$`), "f:1:café one", "f:60002:café two")
		})
	}
}

func TestGrepKeepsOrderAcrossWorkers(t *testing.T) {
	content, want := files{}, []string{}
	for i := range 10 * batchSize {
		name := fmt.Sprintf("d%d/f%03d", i/100, i)
		content[name] = strings.Repeat("f(x\n", i%5)
		for line := range i % 5 {
			want = append(want, fmt.Sprintf("%s:%d:f(x", name, line+1))
		}
	}
	wantLines(t, grep(t.Context(), open(t, newFolder(t, content), "."), "f(x"), want...)
}

func TestNothingComesAfterCancel(t *testing.T) {
	tree := open(t, newFolder(t, files{"a": "x\nx\n", "b": "x\n"}), ".")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	count := 0
	for range tree.Grep(ctx, lookFor("x")) {
		count++
		cancel()
	}
	if walked := walkFiles(ctx, tree); count != 1 || len(walked) > 0 {
		t.Errorf("got %d matches and the files %q, want 1 and none", count, walked)
	}
}

// realTree is a folder of Go's source, or the tree that MINIAGENTIC_TEST_TREE names.
func realTree(t testing.TB, folder string) string {
	if root := os.Getenv("MINIAGENTIC_TEST_TREE"); root != "" {
		return root
	}
	goroot := must(exec.Command(testenv.Program(t, "go"), "env", "GOROOT").Output())
	return must(filepath.EvalSymlinks(filepath.Join(strings.TrimSpace(string(goroot)), folder)))
}

// ripgrep returns a command with the options that make rg search as we do.
func ripgrep(t testing.TB, root string, args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Program(t, "rg"), append([]string{
		"--no-config", "--hidden", "--no-ignore-dot", "--no-require-git", "--glob=!.git", "--path-separator=/",
	}, args...)...)
	cmd.Dir = root
	return cmd
}

func TestAgreesWithRipgrep(t *testing.T) {
	root := realTree(t, "src/net")
	tree := open(t, root, ".")
	compare := func(got []string, args ...string) {
		output := string(must(ripgrep(t, root, args...).Output()))
		want := map[string]int{}
		for line := range strings.SplitSeq(strings.TrimSuffix(output, "\n"), "\n") {
			fields := strings.SplitN(line, ":\t", 3) // path, number, text
			want[strings.Join(fields[:min(len(fields), 2)], ":\t")]++
		}
		for _, line := range got {
			want[line]--
		}
		for line, missing := range want {
			if missing != 0 {
				t.Errorf("rg %q has %q %+d times more", args, line, missing)
			}
		}
	}
	compare(walkFiles(t.Context(), tree), "--files")
	for _, pattern := range []string{"ErrUnexpectedEOF", `(?i)deadlock`, `^func \(\w+ \*Reader\) \w+`, `FIXME|XXX\b|世界`, `\bnil, err$`, `[a-z]{6}[A-Z]{4}`} {
		var got []string
		for match := range tree.Grep(t.Context(), lookFor(pattern)) {
			got = append(got, fmt.Sprintf("%s:\t%d", match.Path, match.Line))
		}
		compare(got, "--crlf", "--line-number", "--field-match-separator=:\t", pattern)
	}
}

func TestUnreadablePathsAreReported(t *testing.T) {
	root := newFolder(t, files{"a": "hit", "b/c": "hit", "d": "hit"})
	tree := open(t, root, ".")
	var got []string
	// Taking paths away during the walk works for any user, unlike permissions.
	vanish := func(string) bool { return errors.Join(os.RemoveAll(root+"/a"), os.RemoveAll(root+"/b")) == nil }
	query := lookFor("hit")
	query.Include = vanish
	for match := range tree.Grep(t.Context(), query) {
		got = append(got, fmt.Sprint(match.Path, " ", errors.Is(match.Err, os.ErrNotExist)))
	}
	wantLines(t, got, "a true", "b true", "d false")
}
