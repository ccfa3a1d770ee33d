//go:build unix

package sandbox

import (
	"strings"
	"testing"
)

// planned returns a runner that has started nothing, and its rules.
func planned(t *testing.T, name string) (f *fixture, r *runner, all, git rules) {
	f = newFixture(t, "none")
	f.Image, f.Writable = "example/image", []string{`~/a "b",c`}
	f.plantSecrets()
	f.write(f.Writable[0]+"/file", "")
	f.user("git init -q")
	p := newPolicy(f.Options, t.TempDir())
	if err := p.makeFolders(); err != nil {
		t.Fatal(err)
	}
	return f, &runner{policy: p, name: name}, p.rules(), newGuard(p, true).lockedRules(p.rules())
}

func inOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%s is missing or out of order in:\n%s", part, text)
		}
	}
}

func TestSeatbeltProfile(t *testing.T) {
	f, r, all, git := planned(t, "macos")
	s := seatbelt{r}
	profile := strings.ReplaceAll(s.profile(s.plan(all, git).rules, false), f.Home, "~")
	inOrder(t, profile, "(deny default)",
		`(deny file-read* file-write* (subpath "~/.ssh"))`,
		`(deny file-read* file-write* (subpath "~/.state"))`,
		`(allow file-read* file-write* (subpath "~/.state/cache/build"))`,
		`(allow file-read* file-write* (subpath "~/a \"b\",c"))`,
		`(allow file-read* file-write* (subpath "~/project"))`,
		`(deny file-write* (subpath "~/project/.git/hooks"))`,
		`(deny file-write-unlink (literal "~/project/.git"))`)
	if strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Error("the parentheses do not match")
	}
	if anywhere := `(remote ip "*:*")`; strings.Contains(profile, anywhere) || !strings.Contains(s.profile(all, true), anywhere) {
		t.Error("the network does not follow the request")
	}
}

func TestDockerArguments(t *testing.T) {
	f, r, all, git := planned(t, "docker")
	c := container{r}
	line := strings.ReplaceAll(strings.Join(c.arguments("name", c.plan(all, git).rules, false), " "), f.Home, "~")
	inOrder(t, line, "run --rm", "--pull=never", "--cap-drop=ALL", "--network=none",
		`--mount type=bind,"source=~/a ""b"",c","target=~/a ""b"",c" `,
		"--mount type=bind,source=~/project,target=~/project ",
		"--mount type=bind,source=~/project/.git/config,target=~/project/.git/config,readonly ",
		"-- example/image")
	if strings.Contains(line, ".ssh") || strings.Contains(line, "--userns") {
		t.Errorf("too much in %s", line)
	}
}
