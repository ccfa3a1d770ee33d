package skills

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"miniagentic/internal/testenv"
	"miniagentic/workspace"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func skillText(name, description string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: %s\n---\nBody of %s\n", name, description, description)
}

// folder makes files, and links where the content is "-> TARGET".
func folder(t testing.TB, files map[string]string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	for name, content := range files {
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			check(t, os.Symlink(target, path))
		} else {
			check(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
	return dir
}

func caged(t testing.TB, dir string, hidden ...string) *workspace.Workspace {
	t.Helper()
	w, err := workspace.Open(dir, workspace.Options{Hidden: hidden})
	check(t, err)
	t.Cleanup(func() { w.Close() })
	return w
}

func expect(t *testing.T, c *Catalog, skills string, problems ...string) {
	t.Helper()
	var found []string
	for _, skill := range c.List() {
		if skill.Source != "built-in" {
			found = append(found, skill.Name+"="+skill.Description)
		}
	}
	if got := strings.Join(found, " "); got != skills {
		t.Errorf("found %q, want %q", got, skills)
	}
	if !slices.EqualFunc(c.Problems(), problems, func(err error, want string) bool {
		return strings.Contains(filepath.ToSlash(err.Error()), want)
	}) {
		t.Errorf("the problems are %q, want %q", c.Problems(), problems)
	}
}

func TestFrontMatterAsPublished(t *testing.T) {
	const clean = "---\nname: tidy\ndescription: Use when: it's #1\n---\n\nOne\n---\nTwo\n"
	utf16, err := encoding.UTF16(encoding.LittleEndian, encoding.UseBOM).NewEncoder().String(clean)
	check(t, err)
	describe := func(value string) string { return strings.Replace(clean, "Use when: it's #1", value, 1) }
	for name, text := range map[string]string{
		"unquoted colon":  clean,
		"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":          utf16,
		"stray space":     "\n" + strings.Replace(clean, "\n", " \t\n", 4),
		"folded":          describe(">-\n  Use when:\n\n  it's #1"),
		"literal":         describe("|\n  Use when: it's\n  #1"),
		"on later lines":  describe("\n  Use when: it's\n  #1"),
		"double-quoted":   describe(`"Use when: it\u0027s` + "\n" + `  #1" # a comment`),
		"single-quoted":   describe(`'Use when: it''s #1'`),
		"escapes":         describe("Use \x1b[31mwhen: it's #1"),
		"other keys":      describe("Use when: it's #1\n# note\nmetadata:\n  name: other\n  description: other\nhint: [a] [b]\ntools:\n- Read"),
		"name in caps":    strings.Replace(clean, "name: tidy", `Name: "Tidy" # short`, 1),
		"name left out":   strings.Replace(clean, "name: tidy\n", "", 1),
		"no last newline": strings.TrimSpace(clean),
	} {
		t.Run(name, func(t *testing.T) {
			c := Load(Options{Dirs: []string{folder(t, map[string]string{"tidy/SKILL.md": text})}})
			expect(t, c, "tidy=Use when: it's #1")
			if body, _, err := c.Open("Tidy"); body != "One\n---\nTwo" {
				t.Errorf("the body is %q, %v", body, err)
			}
		})
	}
}

func TestFindsSkillsAndNamesBadOnes(t *testing.T) {
	elsewhere := folder(t, map[string]string{"SKILL.md": skillText("linked", "l")})
	dir := folder(t, map[string]string{
		"a/SKILL.md":                    skillText("Other Name", `"Quote" first`),
		"a/examples/SKILL.md":           skillText("example", "part of a"),
		"b/repo/skills/.new/x/skill.md": skillText("nested", "n"),
		"b/node_modules/x/SKILL.md":     skillText("dependency", "d"),
		"b/circle":                      "-> ..",
		"c":                             "-> " + elsewhere,
		"c2":                            "-> " + elsewhere,
		"d/SKILL.md":                    "# No front matter",
		"e/SKILL.md":                    "---\nname: e\n---\n",
		"f/SKILL.md":                    "---\nname: f\ndescription: never closed",
		"g/SKILL.md":                    skillText("g", "g") + strings.Repeat("x", maxFile),
		"h/SKILL.md/file":               "",
		"i/SKILL.md":                    skillText("i", "caf\xe9"),
		"README.md":                     "",
	})
	expect(t, Load(Options{Dirs: []string{dir, filepath.Join(dir, "absent")}}), `other-name="Quote" first nested=n linked=l`,
		"d/SKILL.md: it must start with", "e/SKILL.md: it has no description", "f/SKILL.md: it must start with",
		"g/SKILL.md: it is larger", "h/SKILL.md: it is not a regular file", "i/SKILL.md: it is not UTF-8")
	expect(t, Load(Options{Dirs: []string{elsewhere}}), "linked=l")
}

func TestPrecedence(t *testing.T) {
	own := folder(t, map[string]string{"a/SKILL.md": skillText("a", "own"), "pdf/SKILL.md": skillText("pdf", "own")})
	project := folder(t, map[string]string{
		".agents/skills/a/SKILL.md": skillText("a", "project"),
		".agents/skills/b/SKILL.md": skillText("b", "project"),
		".claude/skills/b/SKILL.md": skillText("b", "project"), // a copy is no conflict
	})
	c := Load(Options{Dirs: []string{own}, Workspace: caged(t, project)})
	expect(t, c, "a=own pdf=own b=project", "already has the name a")
	if body, _, _ := c.Open("pdf"); body != "Body of own" || len(c.List()) != 17 {
		t.Errorf("pdf is %q, among %d skills", body, len(c.List()))
	}
}

func TestWorkspaceSkillsStayInTheCage(t *testing.T) {
	outside := folder(t, map[string]string{"x/SKILL.md": skillText("x", "outside")})
	project := folder(t, map[string]string{
		".env":                        skillText("env", "secret"),
		"private/SKILL.md":            skillText("private", "hidden"),
		"docs/good.md":                skillText("good", "inside"),
		".agents/skills/a":            "-> " + filepath.Join(outside, "x"),
		".agents/skills/b/SKILL.md":   "-> " + filepath.Join(outside, "x/SKILL.md"),
		".agents/skills/c/SKILL.md":   "-> ../../../.env",
		".agents/skills/d":            "-> ../../private",
		".agents/skills/yes/SKILL.md": "-> ../../../docs/good.md",
		".claude/skills":              "-> " + outside,
	})
	c := Load(Options{Workspace: caged(t, project, filepath.Join(project, "private"))})
	expect(t, c, "good=inside", "a/SKILL.md: outside", "b/SKILL.md: outside", "c/SKILL.md: it is a link to a secret",
		"d/SKILL.md: protected", ".claude/skills: outside")

	link := filepath.Join(project, ".agents/skills/yes/SKILL.md")
	for _, target := range []string{filepath.Join(project, ".env"), filepath.Join(outside, "x/SKILL.md")} {
		check(t, os.Remove(link))
		check(t, os.Symlink(target, link))
		if body, _, err := c.Open("good"); err == nil {
			t.Errorf("a link changed after loading gave %q", body)
		}
	}
}

func TestAbsolutePaths(t *testing.T) {
	root := folder(t, map[string]string{"plain/scripts/a.py": "", "plain/README.md": "", "my skill/scripts/a.py": ""})
	for _, c := range []struct{ dir, body, want string }{
		{"plain", "python3 scripts/a.py in/out.txt", "python3 ROOT/plain/scripts/a.py in/out.txt"},
		{"plain", "Run `./scripts/a.py`, see [it](scripts/a.py) or scripts/a.py.", "Run `ROOT/plain/scripts/a.py`, see [it](ROOT/plain/scripts/a.py) or ROOT/plain/scripts/a.py."},
		{"plain", "cd {baseDir}; ${CLAUDE_SKILL_DIR}/new.txt ${SKILL_DIR}/../b", "cd ROOT/plain; ROOT/plain/new.txt ROOT/b"},
		{"plain", "README.md ./scripts src/scripts/a.py ../plain/README.md https://a.b/scripts/a.py", ""},
		{"my skill", `sh scripts/a.py "$SKILL_DIR/x"`, `sh 'ROOT/my skill/scripts/a.py' "ROOT/my skill/x"`},
	} {
		want := strings.ReplaceAll(cmp.Or(c.want, c.body), "ROOT", filepath.ToSlash(root))
		if got := withAbsolutePaths(c.body, filepath.Join(root, c.dir)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestBuiltInSkills(t *testing.T) {
	cache := filepath.Join(t.TempDir(), "cache")
	c := Load(Options{Cache: cache})
	if prompt := c.Prompt(2000); len(prompt) > 230 || strings.Count(prompt, ", ") != 15 {
		t.Errorf("the prompt has %d bytes: %s", len(prompt), prompt)
	}
	all := c.List()
	if _, err := os.Stat(cache); err == nil || len(all) != 15 {
		t.Fatalf("listing %d skills unpacked them: %v", len(all), err)
	}
	var opening sync.WaitGroup
	for _, skill := range all {
		opening.Go(func() {
			body, dir, err := Load(Options{Cache: cache}).Open(skill.Name)
			if err != nil || filepath.Base(dir) != skill.Name || skill.Description == "" || strings.Contains(body, "SKILL_DIR") {
				t.Errorf("%v in %s: %v\n%s", skill, dir, err, body)
			}
			if size := len(strings.ReplaceAll(body, cache, "")); size > 1800 {
				t.Errorf("%s has %d bytes, too many for a small model", skill.Name, size)
			}
		})
	}
	opening.Wait()

	want, dir, _ := c.Open("pdf")
	check(t, os.WriteFile(filepath.Join(dir, fileName), nil, 0o600))
	if got, _, err := c.Open("pdf"); got != want {
		t.Errorf("a damaged cache gave %q, %v", got, err)
	}
}

func TestUnknownNameSuggestsSkills(t *testing.T) {
	c := Load(Options{})
	for name, want := range map[string]string{
		"Excel": "xlsx", "powerpoint": "pptx", "code_revview": "code-review", "debugging": "debug", "word document": "docx", "pdf.md": "pdf",
	} {
		if _, _, err := c.Open(name); err == nil || !strings.Contains(err.Error(), "by its name:\n- "+want+": ") {
			t.Errorf("%s gave %v, want %s first", name, err, want)
		}
	}
	if _, _, err := c.Open("../zzz"); err == nil || !strings.Contains(err.Error(), "no skill matches") {
		t.Errorf("got %v", err)
	}
}

func many(t testing.TB, count int) string {
	files := map[string]string{}
	for i := range count {
		name := fmt.Sprintf("skill-%03d", i)
		files[".agents/skills/"+name+"/SKILL.md"] = skillText(name, strings.Repeat("Does a task é. ", 20)) + strings.Repeat("A step.\n", 1000)
	}
	return folder(t, files)
}

func TestPromptIsBounded(t *testing.T) {
	for count, want := range map[int]string{
		2:   "- skill-001: " + strings.Repeat("Does a task é. ", 19),
		15:  "- skill-014: Does a task",
		100: "skill-098, skill-099",
		200: "more; give a keyword",
	} {
		c := Load(Options{Workspace: caged(t, many(t, count))})
		if prompt := c.Prompt(2000); !strings.Contains(prompt, want) || !strings.Contains(prompt, "xlsx") {
			t.Errorf("%d skills gave %s", count, prompt)
		}
		for limit := 0; limit < 3000; limit += 7 {
			if prompt := c.Prompt(limit); len(prompt) > limit || !utf8.ValidString(prompt) {
				t.Fatalf("%d skills in %d bytes gave %d: %s", count, limit, len(prompt), prompt)
			}
		}
	}
}

func TestListedTextIsOnePrintableLine(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		text := fmt.Sprintf("---\nname: %s\ndescription: %q\n---\n", rapid.String().Draw(t, "name"), "a"+rapid.String().Draw(t, "description"))
		skill, _, _ := parse(strings.NewReader(text))
		if strings.ContainsFunc(skill.Name+skill.Description, unicode.IsControl) || normalName(skill.Name) != skill.Name {
			t.Fatalf("got %q", skill)
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	empty, full := b.TempDir(), many(b, 200)
	for name, options := range map[string]Options{
		"none":                  {Dirs: []string{empty + "/a", empty + "/b", empty + "/c"}, Workspace: caged(b, empty)},
		"200 own":               {Dirs: []string{full + "/.agents/skills"}},
		"200 own, linked twice": {Dirs: []string{full + "/.agents/skills", full + "/.agents/skills"}},
		"200 workspace":         {Workspace: caged(b, full)},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Load(options).Prompt(2000)
			}
		})
	}
}
