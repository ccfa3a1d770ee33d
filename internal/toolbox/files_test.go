package toolbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"miniagentic/internal/testenv"
	"miniagentic/llm"
	"miniagentic/tool"
	"miniagentic/workspace"
)

// fileRig calls the file tools on a new workspace.
type fileRig struct {
	testing.TB
	*Files
	scope tool.Scope
}

func newFileRig(t testing.TB, files map[string]string, opts FileOptions) *fileRig {
	ws, err := workspace.Open(t.TempDir(), workspace.Options{})
	r := &fileRig{TB: t, Files: NewFiles(ws, opts)}
	r.must(err)
	t.Cleanup(func() { ws.Close() })
	for name, content := range files {
		r.put(name, content)
	}
	return r
}

func (r *fileRig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// put writes a file behind the tools' back. Content that starts with -> makes a link.
func (r *fileRig) put(name, content string) {
	r.must(os.MkdirAll(filepath.Dir(r.ws.Abs(name)), 0o755))
	if target, ok := strings.CutPrefix(content, "->"); ok {
		r.must(os.Symlink(target, r.ws.Abs(name)))
	} else {
		r.must(os.WriteFile(r.ws.Abs(name), []byte(content), 0o644))
	}
}

func (r *fileRig) tools() tool.Set { return tool.Set{r.Read(), r.Edit(), r.Write(), r.Mkdir()} }

// call runs `NAME ARGS`, and checks that the model's text holds want.
func (r *fileRig) call(call, want string) tool.Result {
	r.Helper()
	name, args, _ := strings.Cut(call, " ")
	t, _ := r.tools().Find(name)
	result, err := t.Run(tool.WithScope(r.Context(), r.scope), json.RawMessage(args))
	if err != nil {
		result.Text = tool.ErrorText(err)
	}
	if !strings.Contains(result.Text, want) {
		r.Errorf("%.200s\n got %.500s\nwant %s", call, result.Text, want)
	}
	if r.scope.Limit > 0 && len(result.Text) > r.scope.Limit {
		r.Errorf("%.200s gave %d bytes, above the limit", call, len(result.Text))
	}
	return result
}

func (r *fileRig) holds(name, want string) {
	r.Helper()
	if got, err := os.ReadFile(r.ws.Abs(name)); err != nil || string(got) != want {
		r.Errorf("%s holds %.200q (%v), want %.200q", name, got, err, want)
	}
}

func numberedLines(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "this is line %d of a file of moderate length\n", i+1)
	}
	return text.String()
}

func TestFileCalls(t *testing.T) {
	files := map[string]string{
		"a.txt": "one\ntwo\nthree\n", "empty": "", "src/parser.go": "package src\n", "blob": "\x00\x01",
		"windows": "\xef\xbb\xbfé\r\nb", "wide": "\xff\xfe\xe9\x00\r\x00\n\x00", "latin": "d\xe9j\xe0\n", "loop": "->loop",
	}
	for _, tt := range []struct{ call, want, file, content string }{
		{call: `read {"path":"./a.txt"}`, want: "1|one\n2|two\n3|three"},
		{call: `read {"path":"a.txt","start_line":2,"end_line":2}`, want: "2|two\n[lines 2-2 of 3; read on with start_line 3]"},
		{call: `read {"path":"a.txt","start_line":0,"end_line":-1}`, want: "1|one\n2|two\n3|three"},
		{call: `read {"path":"a.txt","start_line":4}`, want: "ends at line 3"},
		{call: `read {"path":"a.txt","start_line":3,"end_line":1}`, want: "not before it"},
		{call: `read {"path":"windows"}`, want: "1|é\n2|b"},
		{call: `read {"path":"wide"}`, want: "1|é"},
		{call: `read {"path":"latin"}`, want: "1|d\uFFFDj\uFFFD"},
		{call: `read {"path":"empty"}`, want: "(empty file)"},
		{call: `read {"path":"blob"}`, want: "2 bytes: a binary file"},
		{call: `read {"path":"src"}`, want: "is a folder; read one of its files: parser.go"},
		{call: `read {"path":"parser.go"}`, want: "did you mean src/parser.go?"},
		{call: `read {"path":"src/praser.go"}`, want: "did you mean src/parser.go?"},
		{call: `read {"path":"nothing.go"}`, want: "look for it with find"},
		{call: `read {"path":"/a.txt"}`, want: "use a relative path, such as a.txt"},
		{call: `read {"path":"../x"}`, want: `{"error":"outside the workspace","path":"../x"}`},
		{call: `read {"path":"loop"}`, want: "loop"},
		{call: `read {"path":""}`, want: "path is empty"},
		{`edit {"path":"a.txt","old":"two","new":"2"}`, "Edited a.txt. It now reads:\n1|one\n2|2\n3|three", "a.txt", "one\n2\nthree\n"},
		{`edit {"path":"a.txt","old":"","start_line":2,"new":"2"}`, "2|2", "a.txt", "one\n2\nthree\n"},
		{`edit {"path":"empty","new":"x\n"}`, "1|x", "empty", "x\n"},
		{`edit {"path":"src/parser.go","old":"src","new":"src {"}`, "syntax error. Fix it next: line 1:", "src/parser.go", "package src {\n"},
		{call: `edit {"path":"a.txt","old":"two","new":"two"}`, want: "new is the same"},
		{call: `edit {"path":"a.txt","old":"twa","new":"2"}`, want: `2|two`},
		{call: `edit {"path":"a.text","old":"two","new":"2"}`, want: "did you mean a.txt?"},
		{call: `edit {"path":"blob","start_line":1,"new":"x"}`, want: "binary"},
		{`write {"path":"x/y/z","content":"z"}`, "Created x/y/z (1 line).", "x/y/z", "z"},
		{`write {"path":"__init__.py","content":""}`, "Created", "__init__.py", ""},
		{`write {"path":"empty","content":"x\n"}`, "Replaced", "empty", "x\n"},
		{`write {"path":"b.go","content":"1|package b\n2|\n"}`, "(2 lines).", "b.go", "package b\n\n"},
		{`write {"path":"b.psv","content":"1|ant\n"}`, "line numbers", "b.psv", "1|ant\n"},
		{`write {"path":"b.json","content":"{"}`, "syntax error", "b.json", "{"},
		{call: `write {"path":"a.txt","content":"x"}`, want: "exists (3 lines) and write would erase it. Call read on it"},
		{call: `write {"path":"src","content":"x"}`, want: "a file in it"},
		{call: `write {"path":"new/","content":""}`, want: "use mkdir"},
		{call: `write {"path":"a.txt/x","content":""}`, want: "a.txt is a file"},
		{call: `write {"path":"b.go","content":"// ... existing code ..."}`, want: "stands in for code"},
		{call: `write {"path":".git/config","content":""}`, want: "use git commands"},
		{call: `mkdir {"path":"x/y/"}`, want: "Created the folder x/y."},
		{call: `mkdir {"path":"src"}`, want: "exists already"},
		{call: `mkdir {"path":"a.txt"}`, want: "a.txt is a file"},
	} {
		r := newFileRig(t, files, FileOptions{})
		result := r.call(tt.call, tt.want)
		if strings.Join(result.Changed, ",") != tt.file {
			t.Errorf("%s changed %v, want %q", tt.call, result.Changed, tt.file)
		}
		if tt.file != "" {
			r.holds(tt.file, tt.content)
		}
		for name, content := range files {
			if name != tt.file && name != "loop" {
				r.holds(name, content)
			}
		}
	}
}

func TestWriteNeedsAllOfTheFileSeen(t *testing.T) {
	const write = `write {"path":"a","content":"new"}`
	r := newFileRig(t, map[string]string{"a": "1\r\n2\r\n3\r\n", "link": "->a"}, FileOptions{})
	r.call(`read {"path":"a","start_line":3}`, "3|3")
	r.call(`read {"path":"a","end_line":1}`, "1|1")
	r.call(write, "read on from start_line 2")
	r.call(`read {"path":"link","start_line":2,"end_line":2}`, "2|2")
	r.call(`edit {"path":"a","old":"2","new":"2\n2"}`, "Edited")
	r.call(write, "Replaced")
	r.holds("a", "new\r\n")
	if result := r.call(write, "nothing changed"); result.Changed != nil {
		t.Errorf("the same content changed %v", result.Changed)
	}
	r.Seen.Forget()
	r.call(write, "Call read on it")
	r.call(`edit {"path":"a","old":"new","new":"newer"}`, "Edited")
	r.call(write, "Call read on it")
}

func TestFileChangedMeanwhile(t *testing.T) {
	r := newFileRig(t, map[string]string{"a": "1\n2\n"}, FileOptions{})
	r.call(`read {"path":"a"}`, "1|1")
	r.put("a", "1\n2\n")
	r.call(`edit {"path":"a","start_line":1,"new":"x"}`, "Edited")

	r.put("a", "x\nu\n")
	r.call(`edit {"path":"a","start_line":1,"new":"y"}`, "changed on disk")
	r.call(`edit {"path":"a","old":"x","new":"y"}`, "Edited")
	r.call(`write {"path":"a","content":"z"}`, "changed on disk")
	r.holds("a", "y\nu\n")

	r.call(`read {"path":"a"}`, "2|u")
	r.opts.BeforeWrite = func(string) error { r.put("a", "last moment"); return nil }
	r.call(`write {"path":"a","content":"z"}`, "changed on disk")
	r.holds("a", "last moment")
}

func TestRangeEditAfterLinesMoved(t *testing.T) {
	r := newFileRig(t, map[string]string{"a": "a\nb\nc\nd\n"}, FileOptions{})
	r.call(`edit {"path":"a","start_line":2,"new":"b1\nb2"}`, "Edited")
	r.call(`edit {"path":"a","start_line":4,"new":"D"}`, "renumbered the lines from 2 on")
	r.call(`edit {"path":"a","start_line":1,"new":"A"}`, "Edited")
	r.call(`read {"path":"a"}`, "5|d")
	r.call(`edit {"path":"a","start_line":5,"new":"D"}`, "Edited")
	r.holds("a", "A\nb1\nb2\nc\nD\n")
}

func TestSyntaxTellsOfMissingIndentation(t *testing.T) {
	testenv.Program(t, "python3")
	r := newFileRig(t, map[string]string{"a.py": "def add(a, b):\n    return a - b\n"}, FileOptions{})
	r.call(`edit {"path":"a.py","start_line":2,"new":"return a + b"}`, "2|    return a + b")
}

func TestSyntaxIsCheckedThroughALink(t *testing.T) {
	r := newFileRig(t, map[string]string{"a.json": "[1]", "link": "->a.json"}, FileOptions{})
	r.call(`edit {"path":"link","old":"]","new":""}`, "syntax error")
}

func TestUndoHooks(t *testing.T) {
	var calls []string
	r := newFileRig(t, map[string]string{"real/a": numberedLines(9), "link": "->real"}, FileOptions{
		BeforeWrite: func(path string) error { calls = append(calls, "before "+path); return nil },
		AfterWrite:  func(path string) { calls = append(calls, "after "+path) },
	})
	if diff := r.call(`edit {"path":"link/a","start_line":9,"new":"x"}`, "Edited").Diff; !strings.Contains(diff, "@@ -6,4 +6,4 @@") {
		t.Errorf("diff:\n%s", diff)
	}
	r.call(`mkdir {"path":"link/b"}`, "Created")
	r.call(`write {"path":".git/x","content":""}`, "protected")
	if want := []string{"before real/a", "after real/a", "before real/b", "after real/b"}; !slices.Equal(calls, want) {
		t.Errorf("got %v, want %v", calls, want)
	}
	r.opts.BeforeWrite = func(string) error { return errors.New("no room") }
	r.call(`edit {"path":"link/a","old":"x","new":"y"}`, "nothing changed: no room")
	r.holds("real/a", numberedLines(8)+"x\n")
}

func TestSecretFilesNeedApproval(t *testing.T) {
	answer := tool.ErrDeclined
	r := newFileRig(t, map[string]string{
		".env": "KEY=hush\n", "link": "->.env", "deploy": "-----BEGIN PRIVATE KEY-----\nKEY hush\n", ".env.example": "KEY=\n",
	}, FileOptions{Disclose: func(context.Context, string) error { return answer }})
	r.call(`read {"path":".env.example"}`, "1|KEY=")
	for path, secret := range map[string]string{".env": ".env", "link": ".env", "deploy": "deploy"} {
		for _, call := range []string{`read {"path":%q}`, `edit {"path":%q,"old":"hush","new":"hush!"}`} {
			answer = tool.ErrDeclined
			r.call(fmt.Sprintf(call, path), `{"error":"declined"`)
			answer = nil
			if got := r.call(fmt.Sprintf(call, path), "hush").Secrets; !slices.Equal(got, []string{secret}) {
				t.Errorf("%s: Secrets = %v", path, got)
			}
		}
	}
	if text := r.call(`edit {"path":".env","old":"KEY=x","new":""}`, "not in the file").Text; strings.Contains(text, "hush") {
		t.Errorf("an error quotes a secret: %s", text)
	}
}

func TestReadImages(t *testing.T) {
	picture := func(width int) string {
		var data bytes.Buffer
		if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 1))); err != nil {
			t.Fatal(err)
		}
		return data.String()
	}
	r := newFileRig(t, map[string]string{
		"small": picture(1), "wide": picture(llm.MaxImageSide + 1), "heavy": picture(1) + strings.Repeat("x", llm.MaxImageSize), "torn": picture(1)[:20],
	}, FileOptions{})
	images := r.call(`read {"path":"small"}`, "you cannot see").Images
	r.scope.Vision = true
	for path, want := range map[string]string{"wide": "too large", "heavy": "too large", "torn": "damaged", "small": "attached"} {
		images = append(images, r.call(`read {"path":"`+path+`"}`, want).Images...)
	}
	if len(images) != 1 || images[0].MediaType != "image/png" || string(images[0].Data) != picture(1) {
		t.Errorf("got %d images, want the small one", len(images))
	}
}

func TestPagesAddUpToTheFile(t *testing.T) {
	r := newFileRig(t, map[string]string{"a": numberedLines(4000)}, FileOptions{})
	r.scope.Limit = 9000
	var whole strings.Builder
	for next, more := "1", true; more && !t.Failed(); {
		var text string
		text, next, more = strings.Cut(r.call(`read {"path":"a","start_line":`+next+`}`, next+"|this is line "+next+" ").Text, "read on with start_line ")
		next = strings.TrimSuffix(next, "]")
		for line := range strings.Lines(text + "\n") {
			_, content, _ := strings.Cut(line, "|")
			whole.WriteString(content)
		}
	}
	r.holds("a", whole.String())
	r.call(`write {"path":"a","content":"x"}`, "Replaced")
}

func TestLargeInput(t *testing.T) {
	r := newFileRig(t, map[string]string{"line": strings.Repeat("é", 1<<20) + "\nnext\n", "huge": numberedLines(1000), "a": numberedLines(99)}, FileOptions{})
	r.must(os.Truncate(r.ws.Abs("huge"), 2<<30))
	r.scope.Limit = 1000
	r.call(`read {"path":"line"}`, "éé\n[line 1 of 2 is cut")
	r.call(`read {"path":"line","start_line":2}`, "2|next")
	r.call(`write {"path":"line","content":""}`, "Call read on it")
	r.call(`edit {"path":"line","old":"éé","new":""}`, "200 or more")
	r.call(`read {"path":"huge","start_line":900,"end_line":900}`, "900|this is line 900 of a file of moderate length\n[lines 900-900; read on")
	r.call(`read {"path":"huge","start_line":1001}`, "[line 1001 is cut")
	r.call(`edit {"path":"huge","old":"line 900 ","new":""}`, "above 64 MB")
	r.call(fmt.Sprintf(`edit {"path":"a","old":%q,"new":""}`, numberedLines(50)+"x"), "not in the file")
	r.call(fmt.Sprintf(`edit {"path":"a","start_line":100,"new":%q}`, numberedLines(50)), "to see it, read with start_line")
}

func TestFileToolsFitTheirShareOfThePrompt(t *testing.T) {
	size := 0
	for _, each := range newFileRig(t, nil, FileOptions{}).tools() {
		size += len(fmt.Sprintf(`{"type":"function","function":{"name":%q,"description":%q,"parameters":%s}},`, each.Name, each.Description, each.Schema))
		if !bytes.Contains(each.Schema, []byte(`"properties":{"path"`)) {
			t.Errorf("path is not the first parameter of %s", each.Name)
		}
	}
	if t.Log(size, "bytes"); size > 1150 {
		t.Error("above 1150 bytes")
	}
}

func BenchmarkRead(b *testing.B) {
	for name, lines := range map[string]int{"10kB": 220, "50MB": 1_040_000} {
		b.Run(name, func(b *testing.B) {
			r := newFileRig(b, map[string]string{"src/a": numberedLines(lines)}, FileOptions{})
			read, args := r.Read(), json.RawMessage(`{"path":"src/a"}`)
			b.ReportAllocs()
			for b.Loop() {
				_, err := read.Run(b.Context(), args)
				r.must(err)
			}
		})
	}
}

func BenchmarkEdit(b *testing.B) {
	for _, tt := range []struct {
		name, old string
		lines     int
	}{{"10kB", "n = %d;", 220}, {"50MB", "n = %d;", 1_040_000}, {"50MB-loose", "  n = %d;", 1_040_000}} {
		b.Run(tt.name, func(b *testing.B) {
			r := newFileRig(b, map[string]string{"a": numberedLines(tt.lines) + "n = 0;\n"}, FileOptions{})
			edit := r.Edit()
			b.ReportAllocs()
			for n := 0; b.Loop(); n++ {
				_, err := edit.Run(b.Context(), fmt.Appendf(nil, `{"path":"a","old":"`+tt.old+`","new":"`+tt.old+`"}`, n, n+1))
				r.must(err)
			}
		})
	}
}

func TestWriteRefusesABrokenFragment(t *testing.T) {
	r := newFileRig(t, nil, FileOptions{})
	r.call(`write {"path":"a.json","content":"[`+strings.Repeat(`1,\n`, 20)+`1]"}`, "Created")
	r.call(`write {"path":"a.json","content":"\"version\": 2"}`, "this is a fragment")
	r.call(`read {"path":"a.json"}`, "21|1]")
	r.call(`write {"path":"a.json","content":"[]"}`, "Replaced")
}
