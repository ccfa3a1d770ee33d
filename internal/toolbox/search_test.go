package toolbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"miniagentic/tool"
	"miniagentic/workspace"
)

// searchFixture returns the tools of a workspace that holds content. Its
// folder "vault" is protected, and "../skills" may be read.
func searchFixture(t testing.TB, content map[string]string, opts FileOptions) *Files {
	dir := filepath.Join(t.TempDir(), "project")
	for name, text := range content {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	ws, err := workspace.Open(dir, workspace.Options{
		Hidden:   []string{filepath.Join(dir, "vault")},
		Readable: []string{filepath.Join(dir, "../skills")},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ws.Close() })
	return NewFiles(ws, opts)
}

func searchTools(f *Files) tool.Set { return tool.Set{f.Tree(), f.Ls(), f.Find(), f.Grep()} }

// callSearch runs a call written as `name {arguments}`, and puts an error in Text.
func callSearch(ctx context.Context, f *Files, call string) tool.Result {
	name, args, _ := strings.Cut(call, " ")
	called, _ := searchTools(f).Find(name)
	result, err := called.Run(ctx, json.RawMessage(args))
	if err != nil {
		result.Text = tool.ErrorText(err)
	}
	return result
}

func searchProject() map[string]string {
	return map[string]string{
		".gitignore": "*.log\ndeps/", ".git/HEAD": "main", ".github/ci.yml": "", "README.md": "Run main()\n",
		"app/[id]/page.tsx": "main", "src/main.go": "package main\nfunc Open(name) {\n", "src/util/deep/x.py": "import main",
		"logo.png": "\x00main", "run.log": "main", "deps/lib.js": "main", "vault/key": "main",
		"../skills/a/SKILL.md": "main", "../other/secret": "main",
	}
}

func TestSearchCalls(t *testing.T) {
	f := searchFixture(t, searchProject(), FileOptions{})
	dir, skills := filepath.ToSlash(f.ws.Dir()), filepath.ToSlash(f.ws.Abs("../skills"))
	const goMain = "src/main.go:1:package main"
	// A wanted text that ends in * is a prefix.
	for _, test := range [][2]string{
		{`ls {}`, ".git/\n.github/\n.gitignore\nREADME.md\napp/\ndeps/\nlogo.png\nrun.log\nsrc/"},
		{`ls {"path":"src"}`, "src/main.go\nsrc/util/"},
		{`ls {"path":"README.md"}`, "README.md"},
		{`ls {"path":"src/*.go"}`, "src/main.go"},
		{`ls {"path":"app/[id]"}`, "app/[id]/page.tsx"},
		{`ls {"path":"../other"}`, `{"error":"outside the workspace","path":"../other"}`},
		{`ls {"path":"vault"}`, `{"error":"protected*`},
		{`tree {"path":"src","depth":0}`, "src/\n  main.go\n  util/\n    deep/\n      x.py"},
		{`tree {"depth":1}`, "./\n  .github/ …\n  .gitignore\n  README.md\n  app/ …\n  logo.png\n  src/ …\n[for the rest*"},
		{`find {"pattern":"*.py"}`, "src/util/deep/x.py"},
		{`find {"pattern":"**/main.go"}`, "src/main.go"},
		{`find {"pattern":"util"}`, "src/util/"},
		{`find {"pattern":"*/","path":"src"}`, "src/util/\nsrc/util/deep/"},
		{`find {"pattern":"*.md, *.png"}`, "README.md\nlogo.png"},
		{`find {"pattern":"` + dir + `/src/*"}`, "src/main.go"},
		{`find {"pattern":"readme"}`, "No file matches. Similar names:\nREADME.md"},
		{`find {"pattern":"run.log"}`, "run.log"},
		{`find {"pattern":"Open(name"}`, "No file matches.\nThese lines hold that text:\nsrc/main.go:2:func Open(name) {"},
		{`find {"pattern":"main"}`, "No file matches. Similar names:\nsrc/main.go\nThese lines hold that text:\nREADME.md:1:Run main()*"},
		{`find {"pattern":"nowhere"}`, "No file matches. Try*"},
		{`find {"pattern":"*.js"}`, "No file matches. Try*"},
		{`find {"pattern":"*.js","path":"deps"}`, "deps/lib.js"},
		{`find {"pattern":"vault/key"}`, "No file matches. Try*"},
		{`find {"pattern":"../other/secret"}`, "No file matches. Try*"},
		{`grep {"pattern":"main"}`, "README.md:1:Run main()\napp/[id]/page.tsx:1:main\n" + goMain + "\nsrc/util/deep/x.py:1:import main"},
		{`grep {"pattern":"main","path":"run.log"}`, "run.log:1:main"},
		{`grep {"pattern":"main","path":"` + dir + `/src/main.go","glob":"*.py"}`, goMain},
		{`grep {"pattern":"main","path":"**/*.go"}`, goMain},
		{`grep {"pattern":"main","glob":"*.go"}`, goMain},
		{`grep {"pattern":"main","glob":".go"}`, goMain},
		{`grep {"pattern":"package","glob":"src/"}`, goMain},
		{`grep {"pattern":"main","path":"../skills"}`, skills + "/a/SKILL.md:1:main"},
		{`grep {"pattern":"main","path":"../skills/a/SKILL.md"}`, skills + "/a/SKILL.md:1:main"},
		{`grep {"pattern":"Open("}`, "src/main.go:2:func Open(name) {"},
		{`grep {"pattern":"Open(name)"}`, "No exact matches. Ignoring case and regex syntax:\nsrc/main.go:2:func Open(name) {"},
		{`grep {"pattern":"PACKAGE\\|nothing"}`, "No exact matches. Ignoring case and regex syntax:\n" + goMain},
		{`grep {"pattern":"nothing"}`, "No matches. Try*"},
		{`grep {"pattern":"main\nfunc"}`, "No matches. A pattern matches within one line.*"},
		{`grep {"pattern":"main","glob":"*.rs"}`, "No matches. No text file was searched*"},
		{`grep {"pattern":"main","path":"logo.png"}`, `{"error":"not a text file","path":"logo.png"}`},
		{`grep {"pattern":""}`, `{"error":"the pattern is empty*`},
	} {
		got := callSearch(t.Context(), f, test[0]).Text
		if want, prefix := strings.CutSuffix(test[1], "*"); got != want && (!prefix || !strings.HasPrefix(got, want)) {
			t.Errorf("%s\ngot  %q\nwant %q", test[0], got, test[1])
		}
	}
}

func TestSearchResultsKeepToTheLimit(t *testing.T) {
	content := map[string]string{"z/last": ""}
	for i := range 300 {
		content[fmt.Sprintf("many/file%03d", i)] = "hit"
	}
	f := searchFixture(t, content, FileOptions{})
	for _, limit := range []int{1, 40, 500, 2000} {
		ctx := tool.WithScope(t.Context(), tool.Scope{Limit: limit})
		for _, call := range []string{`tree {}`, `ls {"path":"many"}`, `find {"pattern":"*"}`, `grep {"pattern":"hit"}`} {
			text := callSearch(ctx, f, call).Text
			if len(text) > limit || limit >= 500 && (!strings.Contains(text, "file000") || !strings.HasSuffix(text, "]")) {
				t.Errorf("%s within %d bytes gave %d:\n%s", call, limit, len(text), text)
			}
		}
		if text := f.Overview(ctx, limit); len(text) > limit || limit >= 500 && !strings.Contains(text, "z/last") {
			t.Errorf("the overview within %d bytes has %d:\n%s", limit, len(text), text)
		}
	}
}

func TestOverview(t *testing.T) {
	f := searchFixture(t, searchProject(), FileOptions{})
	for limit, want := range map[int]string{
		2000: ".github/…\n.gitignore\nREADME.md\napp/[id]/page.tsx\nlogo.png\nsrc/main.go\nsrc/util/deep/x.py",
		70:   ".github/…\n.gitignore\nREADME.md\napp/…\nlogo.png\nsrc/…",
	} {
		if got := f.Overview(t.Context(), limit); got != want {
			t.Errorf("within %d bytes\ngot  %q\nwant %q", limit, got, want)
		}
	}
}

func TestNamesAndTextForgeNoLines(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such names")
	}
	f := searchFixture(t, map[string]string{"a\nb\x1b": "hit\rc:1:\x1b"}, FileOptions{})
	texts := []string{f.Overview(t.Context(), 100)}
	for _, call := range []string{`tree {}`, `ls {}`, `find {"pattern":"*"}`, `grep {"pattern":"hit"}`} {
		texts = append(texts, callSearch(t.Context(), f, call).Text)
	}
	for _, text := range texts {
		if !strings.Contains(text, `"a\nb\x1b"`) || strings.ContainsAny(text, "\r\x1b") {
			t.Errorf("got %q", text)
		}
	}
}

func TestGrepGuardsSecrets(t *testing.T) {
	content := map[string]string{".env": "KEY=1", "deploy": "-----BEGIN PRIVATE KEY-----\nKEY=2", "main.go": "KEY=3"}
	var asked []string
	var answer error
	guarded := searchFixture(t, content, FileOptions{Disclose: func(_ context.Context, path string) error {
		asked = append(asked, path)
		return answer
	}})
	check := func(f *Files, call, want string, secrets ...string) {
		t.Helper()
		if got := callSearch(t.Context(), f, call); got.Text != want || !slices.Equal(got.Secrets, secrets) {
			t.Errorf("%s\ngot  %q, secrets %q\nwant %q, secrets %q", call, got.Text, got.Secrets, want, secrets)
		}
	}
	// The note is the same whether or not they match, or it would give them away.
	const note = "\n[secret files were left out; give one as path to ask the user: .env, deploy]"
	check(guarded, `grep {"pattern":"KEY="}`, "main.go:1:KEY=3"+note)
	check(guarded, `grep {"pattern":"KEY=3"}`, "main.go:1:KEY=3"+note)
	check(guarded, `grep {"pattern":"KEY=","path":".env"}`, ".env:1:KEY=1", ".env")
	answer = tool.ErrDeclined
	check(guarded, `grep {"pattern":"KEY=","path":"deploy"}`, `{"error":"declined","path":"deploy"}`)
	if !slices.Equal(asked, []string{".env", "deploy"}) {
		t.Errorf("asked about %q", asked)
	}
	check(searchFixture(t, content, FileOptions{}), `grep {"pattern":"KEY="}`, ".env:1:KEY=1\ndeploy:2:KEY=2\nmain.go:1:KEY=3", ".env", "deploy")
	if os.Symlink(".env", guarded.ws.Abs("link")) == nil {
		check(guarded, `grep {"pattern":"KEY=","path":"link"}`, `{"error":"declined","path":"link"}`)
	}
}

func TestCancelledSearchIsAnError(t *testing.T) {
	f := searchFixture(t, searchProject(), FileOptions{})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, name := range searchTools(f).Names() {
		if got := callSearch(ctx, f, name+` {"pattern":"main"}`).Text; got != tool.ErrorText(context.Canceled) {
			t.Errorf("%s gave %q", name, got)
		}
	}
}

func TestSearchToolsFitTheirShareOfThePrompt(t *testing.T) {
	size := 0
	for _, offered := range searchTools(nil) {
		size += len(fmt.Sprintf(`{"type":"function","function":{"name":%q,"description":%q,"parameters":%s}},`,
			offered.Name, offered.Description, offered.Schema))
	}
	if size > 900 {
		t.Errorf("they take %d bytes", size)
	}
}

func BenchmarkOverview(b *testing.B) {
	f := searchFixture(b, searchProject(), FileOptions{})
	for b.Loop() {
		f.Overview(b.Context(), 2000)
	}
}

func TestGrepSearchesWhatReadShows(t *testing.T) {
	f := searchFixture(t, map[string]string{
		"crash.txt": strings.Repeat("line\n", 2000) + "\x00\nhit\n", "a.pdf": "%PDF-1.4\nhit\n",
	}, FileOptions{})
	if got := callSearch(t.Context(), f, `grep {"pattern":"hit"}`).Text; got != "crash.txt:2002:hit" {
		t.Errorf("got %q", got)
	}
}
