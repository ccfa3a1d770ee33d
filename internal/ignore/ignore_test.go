package ignore_test

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"miniagentic/internal/ignore"
	"miniagentic/internal/testenv"
)

// newHome returns an empty folder whose "home" stands in for the user's.
func newHome(t *testing.T) string {
	dir := t.TempDir()
	t.Setenv("HOME", filepath.Join(dir, "home"))
	t.Setenv("USERPROFILE", filepath.Join(dir, "home"))
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_GLOBAL", "")
	return dir
}

func write(t rapid.TB, dir string, files map[string]string) {
	for name, content := range files {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// kept walks root and returns the files that are not ignored, dot files aside.
func kept(root string) (files []string) {
	var walk func(*ignore.Rules, string)
	walk = func(rules *ignore.Rules, dir string) {
		if _, err := os.Stat(filepath.Join(root, dir, ".git")); err == nil {
			rules = rules.EnterRepository(dir)
		}
		text, _ := os.ReadFile(filepath.Join(root, dir, ignore.File))
		rules = rules.Enter(dir, text)
		entries, _ := os.ReadDir(filepath.Join(root, dir))
		for _, entry := range entries {
			switch rel := path.Join(dir, entry.Name()); {
			case entry.Name()[0] == '.', rules.Ignored(rel, entry.IsDir()):
			case entry.IsDir():
				walk(rules, rel)
			default:
				files = append(files, rel)
			}
		}
	}
	walk(ignore.ForRoot(root), ".")
	slices.Sort(files)
	return files
}

func TestSourcesOfRules(t *testing.T) {
	type files = map[string]string
	const all = "a.log b.txt sub/a.log sub/b.txt"
	for name, test := range map[string]struct {
		files files
		want  string
	}{
		"none":                  {nil, all},
		"plain folder":          {files{"top/p/.gitignore": "*.log"}, "b.txt sub/b.txt"},
		"BOM and CRLF":          {files{"top/p/.gitignore": "\uFEFF/a.log\r\n\r\nsub/ \r\n"}, "b.txt"},
		"nested negation":       {files{"top/p/.gitignore": "*.log", "top/p/sub/.gitignore": "!a.log"}, "b.txt sub/a.log sub/b.txt"},
		"above, no repository":  {files{"top/.gitignore": "*.log"}, all},
		"above, in repository":  {files{"top/.git/HEAD": "", "top/.gitignore": "/p/a.log\n/b.txt\np/sub/b.txt"}, "b.txt sub/a.log"},
		"above the repository":  {files{"top/p/.git/HEAD": "", "top/.gitignore": "*.log"}, all},
		"root itself ignored":   {files{"top/.git/HEAD": "", "top/.gitignore": "*"}, all},
		"folder let back in":    {files{"top/p/.git/info/exclude": "/sub", "top/p/.gitignore": "!sub"}, all},
		"info/exclude":          {files{"top/.git/info/exclude": "p/sub"}, "a.log b.txt"},
		"nested repository":     {files{"top/p/.gitignore": "*.log", "top/p/sub/.git/info/exclude": "/b.txt"}, "b.txt sub/a.log"},
		"default global":        {files{"home/.config/git/ignore": "*.txt"}, "a.log sub/a.log"},
		"configured global":     {files{"home/.gitconfig": "[Core]\r\n\texcludesFile = ~/mine ; why\r\n[x]\nexcludesfile=no", "home/mine": "*.log", "home/.config/git/ignore": "*.txt"}, "b.txt sub/b.txt"},
		"repository's override": {files{"home/.gitconfig": "[core]\nexcludesfile=~/a", "top/.git/config": "[core] excludesfile = \"~/b #\"", "home/a": "a.*", "home/b #": "b.*"}, "a.log sub/a.log"},
		"linked worktree": {files{
			"top/p/.git":                      "gitdir: ../../main/.git/worktrees/p\n",
			"main/.git/worktrees/p/commondir": "../..\n",
			"main/.git/info/exclude":          "/a.log",
		}, "b.txt sub/a.log sub/b.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := newHome(t)
			root := filepath.Join(dir, "top", "p")
			write(t, root, files{"a.log": "", "b.txt": "", "sub/a.log": "", "sub/b.txt": ""})
			write(t, dir, test.files)
			if got := strings.Join(kept(root), " "); got != test.want {
				t.Errorf("kept %q, want %q", got, test.want)
			}
		})
	}
}

func TestAgreesWithGit(t *testing.T) {
	git, dir := testenv.Program(t, "git"), newHome(t)
	if output, err := exec.Command(git, "init", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for _, folder := range []string{".", "a", "b", "a/a", "a/b", "a/b/a"} {
		write(t, filepath.Join(dir, folder), map[string]string{"x.c": "", "y": "", "#z": ""})
	}
	rule := rapid.StringMatching(`!?/?((a|b|\*|\*\*)/){0,2}(a|b|y|\*|\*\*|\*\.c|[xy]\*|\?|\\?#z)/? ?`)
	testenv.Property(t, func(t *rapid.T) {
		for _, file := range []string{".git/info/exclude", ".gitignore", "a/.gitignore", "a/b/.gitignore"} {
			write(t, dir, map[string]string{file: strings.Join(rapid.SliceOfN(rule, 0, 4).Draw(t, file), "\n")})
		}
		for _, root := range []string{dir, filepath.Join(dir, "a")} {
			output, err := exec.Command(git, "-C", root, "ls-files", "--others", "--exclude-standard").Output()
			if err != nil {
				t.Fatal(err)
			}
			want := slices.DeleteFunc(strings.Fields(string(output)), func(name string) bool { return path.Base(name) == ignore.File })
			if root != dir && len(want) == 0 {
				continue // an ignored root starts afresh, unlike in git
			}
			if got := kept(root); !slices.Equal(got, want) {
				t.Fatalf("in %s kept %q, git keeps %q", root, got, want)
			}
		}
	})
}

func TestPipeForRulesDoesNotBlock(t *testing.T) {
	mkfifo, dir := testenv.Program(t, "mkfifo"), newHome(t)
	write(t, dir, map[string]string{".git/info/x": "", "p/a": ""})
	if err := exec.Command(mkfifo, dir+"/.gitignore", dir+"/.git/info/exclude", dir+"/.git/config").Run(); err != nil {
		t.Fatal(err)
	}
	if got := kept(filepath.Join(dir, "p")); len(got) != 1 {
		t.Errorf("kept %q, want a", got)
	}
}
