package permit

import (
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"miniagentic/internal/testenv"
)

var rules = Rules{"go test *", "git status", "git diff HEAD~1", "grep *", "cd *", `say 'a b' '*'`, "github_*", "db_query"}

var allowed = []string{
	"go test", "go test ./...", "  go   test  -run 'A|B' ./x", `"go" 'te'st`, "git status", "git status\n",
	"git diff HEAD~1", "grep x *.go", `grep "a;b" '> c'`, `say "a b" "*"`,
	"go test && git status", "go test || git status; git status", "go test | grep FAIL", "(cd x && go test)",
	"go test 2>&1", "go test >/dev/null 2>&1", "go test 2> /dev/null </dev/null", "go test >&2",
}

var asking = []string{
	"", " ", "go", "go vet", "go testx", "gotest", "./go test", "git status -s", "git", "'go test'", "say a b '*'", "say 'a b' *",
	"go test; other", "go test && other", "go test | other", "go test\nother", "go test & other", "go test &", "(other)",
	"go test $(other)", "go test `other`", `go test "$(other)"`, "go test <(other)", "go test $((1))", "go test $X", `go test "${X}"`,
	"go test $'a'", `go test $"a"`, "go tes?", "go {test,vet}", `go te\st`, "go test @(a|b)",
	"X=1 go test", "X=1; go test", "export X=1", "X=1",
	"go test > out", "go test >> out", "go test < in", "go test >&out", "go test 2>&1 >out", "(go test) > out", "> out", ">/dev/null",
	"go test >/dev/null/../x", "go test &>/dev/null other", "go test {fd}>/dev/null", "go test <<E\nx\nE", "go test <<< x",
	"grep() { other; }", "if go test; then git status; fi", "for x in a; do go test; done", "time go test",
	"go test 'open", "go test &&", "go test \\\r\nother", "go test # x \\\nother", `go test "a"#b; other`, "go test\x00; other",
	"go test " + strings.Repeat("a", maxLine), strings.Repeat("(", maxLine),
}

func TestAllowsCommand(t *testing.T) {
	if err := rules.Check(); err != nil {
		t.Fatal(err)
	}
	for _, line := range allowed {
		if !rules.AllowsCommand(line) {
			t.Errorf("%q asks", line)
		}
		if (Rules{}).AllowsCommand(line) || (Rules{"*", " *", ""}).AllowsCommand(line) {
			t.Errorf("%q is allowed by no rule", line)
		}
	}
	for _, line := range asking {
		if rules.AllowsCommand(line) {
			t.Errorf("%.80q is allowed", line)
		}
	}
}

func TestPowerShellSyntaxAsks(t *testing.T) {
	for _, line := range []string{`go test \; other`, "go test 'a’; other; ‘b'", "go test {other}", "go test @x"} {
		if !shellsDisagree(line, "windows") || shellsDisagree(line, "linux") {
			t.Errorf("%q must ask on Windows only", line)
		}
	}
}

func TestAllowsTool(t *testing.T) {
	for name, want := range map[string]bool{"github_search": true, "db_query": true, "db_query_all": false, "github": false, "grep": false, "": false} {
		if rules.AllowsTool(name) != want {
			t.Errorf("AllowsTool(%q) is not %v", name, want)
		}
	}
}

func TestCheck(t *testing.T) {
	for _, bad := range []string{"", "*", "go*", "go test*", "go * test", "npm run test:*", "Bash(go test:*)", "a && b", "X=1 make", "cat 'x", "~/bin/x *", "echo $X"} {
		if err := (Rules{"ls", bad}).Check(); err == nil || !strings.Contains(err.Error(), strconv.Quote(bad)) {
			t.Errorf("%q: %v", bad, err)
		}
	}
}

// Real shells are the judge: given an allowed line, with no program on PATH,
// they find every command that they try, and write no file.
func TestShellsRunOnlyWhatIsAllowed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("commands run in PowerShell here")
	}
	shells := []string{testenv.Program(t, "bash"), testenv.Program(t, "sh")}
	dir := t.TempDir()
	pieces := rapid.SampledFrom([]string{
		" ", " ", " ok ", "other", " other", ";", "&&", "|", "&", "\n", "'", "'", `"`, `"`, `\`, "#", "$", "`", "(", ")", "{", "}",
		">", "2>&1", ">/dev/null", "=", "*", "!", "\r", "$(other)", "';other;'", `";other;"`, `\;`, `\'`, `\"`,
	})
	lines := rapid.Map(rapid.SliceOfN(pieces, 1, 7), func(p []string) string { return "ok " + strings.Join(p, "") })
	testenv.Property(t, func(t *rapid.T) {
		script := []string{"ok() { :; }"}
		for _, line := range rapid.SliceOfN(lines, 25, 25).Draw(t, "lines") {
			if (Rules{"ok *"}).AllowsCommand(line) {
				script = append(script, "(eval '"+strings.ReplaceAll(line, "'", `'\''`)+"')")
			}
		}
		for _, shell := range shells {
			cmd := exec.Command(shell, "-c", strings.Join(script, "\n"))
			cmd.Dir, cmd.Env = dir, []string{"PATH=" + dir}
			out, _ := cmd.CombinedOutput()
			if files, _ := os.ReadDir(dir); len(files) > 0 || strings.Contains(string(out), "not found") {
				t.Fatalf("%s wrote %v and said %s for %q", shell, files, out, script)
			}
		}
	})
}

func FuzzAllowsCommand(f *testing.F) {
	for _, line := range allowed {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		_ = Rules{line}.Check() // must not panic
		if !rules.AllowsCommand(line) {
			return
		}
		for _, longer := range []string{line + "\nother", "other\n" + line, line + " $(other)", line + " >file"} {
			if rules.AllowsCommand(longer) {
				t.Errorf("%q is allowed", longer)
			}
		}
	})
}

func TestStore(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	for n := range 8 {
		writers.Go(func() {
			if err := Open(dir).Remember("command", "make "+strconv.Itoa(n)); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	store := Open(dir)
	for n := range 8 {
		if !store.Allows("command", "make "+strconv.Itoa(n)) {
			t.Errorf("approval %d was lost", n)
		}
	}
	if store.Allows("tool", "make 1") || store.Allows("command", "make 1 x") || store.Allows("command", "make") || Open(t.TempDir()).Allows("command", "make 1") {
		t.Error("an approval reaches beyond its kind, subject or workspace")
	}

	if err := os.WriteFile(store.path("command", "make 1"), []byte(`{"version":2,"data":{}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := store.Remember("command", "make 1"); err == nil || store.Allows("command", "make 1") {
		t.Errorf("a newer format was accepted: %v", err)
	}
}
