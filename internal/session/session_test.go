package session

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"miniagentic/internal/home"
	"miniagentic/internal/testenv"
	"miniagentic/llm"
)

type fataler interface {
	Helper()
	Fatal(...any)
}

func check(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func say(s *Session, messages ...llm.Message) error {
	return s.Record(llm.Change{Keep: len(s.Messages()), Add: messages})
}

// round returns a call and its result.
func round(n int, output string) []llm.Message {
	call := llm.Call{ID: "call_" + strconv.Itoa(n), Name: "read", Args: `{"path": "a.go"}`}
	return []llm.Message{{Role: llm.Assistant, Model: "m", Parts: []llm.Part{{Call: &call}}}, llm.ResultOf(call, output)}
}

// stored returns a closed session in which the user said each text.
func stored(t testing.TB, dir string, texts ...string) *Session {
	t.Helper()
	s := New(dir, "/project", nil)
	for _, text := range texts {
		check(t, say(s, llm.UserText(text)))
	}
	check(t, s.Close())
	return s
}

func same(a, b []llm.Message) bool {
	return slices.EqualFunc(a, b, func(a, b llm.Message) bool { return reflect.DeepEqual(a, b) })
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func TestReplayIsExact(t *testing.T) {
	dir := t.TempDir()
	testenv.Property(t, func(t *rapid.T) {
		text := rapid.String()
		message := rapid.Custom(func(t *rapid.T) llm.Message {
			return llm.Message{Role: llm.Assistant, Verbatim: text.Draw(t, "verbatim"), Parts: []llm.Part{
				{Text: text.Draw(t, "text")},
				{Image: &llm.Image{MediaType: "image/png", Data: rapid.SliceOfN(rapid.Byte(), 1, 9).Draw(t, "image")}},
				{Reasoning: &llm.Reasoning{Text: text.Draw(t, "thought"), Format: "f", Opaque: text.Draw(t, "opaque")}},
				{Call: &llm.Call{ID: "1", Name: "n", Args: text.Draw(t, "args")}},
			}}
		})
		header := Header{System: text.Draw(t, "system"), Provider: "p", Model: "m", Tools: []llm.ToolSpec{
			{Name: "t", Description: "d", Schema: json.RawMessage("{ \"z\" :\n\"<&>\", \"a\": 1.0 }")},
		}}
		s := New(dir, "/project", nil)
		check(t, s.SetHeader(header))
		histories := [][]llm.Message{nil}
		for range rapid.IntRange(1, 8).Draw(t, "changes") {
			last := histories[len(histories)-1]
			change := llm.Change{Keep: rapid.IntRange(0, len(last)).Draw(t, "keep"), Add: rapid.SliceOfN(message, 0, 3).Draw(t, "add")}
			histories = append(histories, slices.Concat(last[:change.Keep], change.Add))
			check(t, errors.Join(s.Record(change), s.AddUsage(llm.Usage{Input: 2, CacheRead: 1}), s.Close()))
			var err error
			s, err = Open(dir, s.ID(), nil)
			check(t, err)
		}
		defer s.Close()
		n := len(histories) - 1
		if s.Revision() != n || !same(s.Messages(), histories[n]) || s.Usage() != (llm.Usage{Input: 2 * n, CacheRead: n}) {
			t.Fatalf("revision %d, usage %v, messages %v", s.Revision(), s.Usage(), s.Messages())
		}
		if !reflect.DeepEqual(s.Header(), header) || s.workspace != "/project" {
			t.Fatalf("header %v, workspace %q", s.Header(), s.workspace)
		}
		for revision, want := range histories {
			if !same(s.at(revision), want) {
				t.Fatalf("at(%d) = %v, want %v", revision, s.at(revision), want)
			}
		}
	})
}

func TestNothingIsWrittenUntilSomethingIsSaid(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "sessions")
	s := New(dir, "/project", nil)
	check(t, errors.Join(s.SetHeader(Header{Model: "m"}), s.AddUsage(llm.Usage{Input: 1}), s.Close()))
	if _, err := os.Stat(dir); err == nil {
		t.Error("the folder was made")
	}
	if s := stored(t, "", "hello"); s.file != nil || len(s.Messages()) != 1 {
		t.Errorf("in memory: file %v, messages %v", s.file, s.Messages())
	}
}

func TestHeaderIsRecordedWhenItChanges(t *testing.T) {
	s := New(t.TempDir(), "/project", nil)
	check(t, say(s, llm.UserText("hello")))
	for _, model := range []string{"a", "a", "b", "b"} {
		check(t, s.SetHeader(Header{Model: model, Tools: []llm.ToolSpec{}}))
	}
	check(t, s.Close())
	data, err := os.ReadFile(s.file.path)
	check(t, err)
	if n := bytes.Count(data, []byte(`"header"`)); n != 2 || s.Header().Model != "b" {
		t.Errorf("%d headers, the last for %q", n, s.Header().Model)
	}
}

func TestEarlierViewsStayAsTheyWere(t *testing.T) {
	s := New("", "", nil)
	check(t, say(s, llm.UserText("a"), llm.UserText("b")))
	before := s.Messages()
	check(t, s.Record(llm.Change{Keep: 1, Add: []llm.Message{llm.UserText("c")}}))
	if before[1].Text() != "b" {
		t.Errorf("the earlier view became %v", before)
	}
	wantError(t, s.Record(llm.Change{Keep: 3}), "keeps 3 messages of 2")
}

func TestCutAtEveryByte(t *testing.T) {
	dir := t.TempDir()
	whole := stored(t, dir, "one", "deux é\n漢", `three"}]}}`)
	data, err := os.ReadFile(whole.file.path)
	check(t, err)
	for size := range len(data) + 1 {
		check(t, os.WriteFile(whole.file.path, data[:size], 0o600))
		// A line that lacks only its line end counts.
		lines := bytes.Count(data[:min(size+1, len(data))], []byte("\n"))
		if _, err := Latest(dir); (err == nil) != (lines > 1) {
			t.Fatalf("cut at %d: Latest: %v", size, err)
		}
		s, err := Open(dir, whole.ID(), nil)
		if lines == 0 {
			wantError(t, err, "empty")
			continue
		}
		check(t, err)
		check(t, errors.Join(say(s, llm.UserText("x")), s.Close()))
		again, err := Read(dir, whole.ID())
		check(t, err)
		if want := append(whole.at(lines-1), llm.UserText("x")); !same(again.Messages(), want) {
			t.Fatalf("cut at %d: got %v, want %v", size, again.Messages(), want)
		}
		if after, _ := os.ReadFile(whole.file.path); !bytes.HasSuffix(after, []byte("\n")) {
			t.Fatalf("cut at %d: the torn line is still there:\n%s", size, after)
		}
	}
}

func TestDamageIsReportedAndLeftAlone(t *testing.T) {
	for _, test := range []struct{ old, new, want string }{
		{`"two"`, `"two`, "damaged at line 3"},
		{`"three"`, "\x00\x00", "damaged at line 4"},
		{`"keep":1`, `"keep":7`, "damaged at line 3"},
		{`"keep":1`, `"keep":-1`, "damaged at line 3"},
		{`"version":1`, `"version":2`, "upgrade"},
		{`"version":1,"time":`, `"version":2,"time":[],"then":`, "upgrade"},
		{`"version":1,`, ``, "no format version"},
	} {
		dir := t.TempDir()
		s := stored(t, dir, "one", "two", "three")
		data, err := os.ReadFile(s.file.path)
		check(t, err)
		data = bytes.Replace(data, []byte(test.old), []byte(test.new), 1)
		check(t, os.WriteFile(s.file.path, data, 0o600))
		for range 2 { // the first failure must not keep the lock
			_, err = Open(dir, s.ID(), nil)
			wantError(t, err, test.want)
		}
		if after, _ := os.ReadFile(s.file.path); !bytes.Equal(after, data) {
			t.Errorf("%s: the file was changed", test.new)
		}
		if id, _ := Latest(dir); id != s.ID() {
			t.Errorf("%s: the session is out of sight", test.new)
		}
	}
}

func TestBrokenJSONIsNeverMisread(t *testing.T) {
	dir := t.TempDir()
	s := stored(t, dir, "é\n\x1b", "two")
	data, err := os.ReadFile(s.file.path)
	check(t, err)
	for at := range len(data) - 1 {
		for _, c := range []byte("\x00\"\\}") {
			changed := slices.Concat(data[:at], []byte{c}, data[at+1:])
			check(t, os.WriteFile(s.file.path, changed, 0o600))
			broken := slices.ContainsFunc(slices.Collect(bytes.Lines(changed)), func(line []byte) bool { return !json.Valid(line) })
			// The decoder overlooks a wrong separator in a time, which alters no message.
			got, err := Read(dir, s.ID())
			if broken && !errors.Is(err, home.ErrDamaged) && (err != nil || !same(got.Messages(), s.Messages())) {
				t.Fatalf("got %v for:\n%q", err, changed)
			}
		}
	}
}

// TestMain doubles as an agent that records rounds, and names each, until it is killed.
func TestMain(m *testing.M) {
	if dir := os.Getenv("SESSION_TEST_WRITE_IN"); dir != "" {
		s := New(dir, "/project", nil)
		defer s.Close()
		for n := 1; n < 200 && say(s, round(n, strings.Repeat("x", 20_000))...) == nil; n++ {
			fmt.Println(n)
		}
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	m.Run()
}

func TestKilledProcess(t *testing.T) {
	for moment := 1; moment <= 20; moment++ {
		dir := t.TempDir()
		child := exec.CommandContext(t.Context(), os.Args[0])
		child.Env = append(os.Environ(), "SESSION_TEST_WRITE_IN="+dir)
		_, err := child.StdinPipe()
		check(t, err)
		out, err := child.StdoutPipe()
		check(t, errors.Join(err, child.Start()))
		finished := 0
		for lines := bufio.NewScanner(out); lines.Scan(); {
			if finished++; finished == moment%10+1 {
				id, err := Latest(dir)
				check(t, err)
				_, err = Open(dir, id, nil)
				wantError(t, err, "in use")
				check(t, child.Process.Kill())
			}
		}
		_ = child.Wait()
		id, err := Latest(dir)
		check(t, err)
		s, err := Open(dir, id, nil)
		check(t, err)
		check(t, errors.Join(llm.CheckPairing(s.Messages()), s.Close(), os.RemoveAll(dir)))
		if len(s.Messages()) < 2*finished {
			t.Fatalf("%d rounds finished, %d messages kept", finished, len(s.Messages()))
		}
	}
}

func TestReadWhileInUse(t *testing.T) {
	dir := t.TempDir()
	s := New(dir, "/project", nil)
	defer s.Close()
	check(t, say(s, llm.UserText("hello")))
	reader, err := Read(dir, s.ID())
	check(t, err)
	if !same(reader.Messages(), s.Messages()) {
		t.Errorf("read %v", reader.Messages())
	}
	wantError(t, say(reader, llm.UserText("x")), "not open for writing")
}

func TestSecretsAreNeverWritten(t *testing.T) {
	const key, odd = "sk-0123456789", `quo"te\slash`
	dir := t.TempDir()
	s := New(dir, "/project", []string{"", "ollama", key, key + "-longer", odd})
	args, _ := json.Marshal(map[string]string{"content": key + odd})
	message := llm.Message{Role: llm.Assistant, Verbatim: key, Parts: []llm.Part{
		{Text: "ollama " + key + "-longer " + odd}, {Reminder: key},
		{Reasoning: &llm.Reasoning{Text: key, Format: "f", Opaque: "signature"}},
		{Call: &llm.Call{ID: "1", Name: "write", Args: string(args), Invalid: key}},
	}}
	header := Header{System: key, Tools: []llm.ToolSpec{{Description: key, Schema: args}}}
	check(t, errors.Join(s.SetHeader(header), say(s, message), s.Close()))

	data, err := os.ReadFile(s.file.path)
	check(t, err)
	written := bytes.NewBuffer(data)
	check(t, errors.Join(WriteText(written, s), WriteJSON(written, s.Redacted()), WriteMarkdown(written, s.Redacted())))
	for _, trace := range []string{key, "longer", "slash", "signature"} {
		if strings.Contains(written.String(), trace) {
			t.Errorf("%q is in:\n%s", trace, written)
		}
	}
	again, err := Read(dir, s.ID())
	check(t, err)
	if got := again.Messages()[0]; got.Text() != "ollama [redacted] [redacted]" || !json.Valid([]byte(got.Calls()[0].Args)) {
		t.Errorf("stored %q and %v", got.Text(), got.Calls())
	}
	if live := s.Messages()[0]; !strings.Contains(live.Text(), key) || live.Calls()[0].Args != string(args) || s.Header().System != key {
		t.Errorf("the live conversation was changed: %v", live)
	}
}

func TestFindingSessions(t *testing.T) {
	dirs := home.In(t.TempDir())
	dir := filepath.Join(dirs.Workspace("/project"), "sessions")
	_, err := Latest(dir)
	wantError(t, err, "no session")
	for age, id := range []string{"aa2", "aa1", "b"} {
		path := filepath.Join(dir, id+extension)
		s := stored(t, dir, "fix\n\x1b[2J"+id, "more")
		check(t, errors.Join(os.Rename(s.file.path, path), os.Chtimes(path, time.Time{}, time.Unix(int64(1e9-age), 0))))
	}
	elsewhere := stored(t, filepath.Join(dirs.Workspace("/other"), "sessions"), "hello")
	check(t, os.Rename(elsewhere.file.path, filepath.Join(filepath.Dir(elsewhere.file.path), "x"+extension)))

	want := []Summary{{"aa2", time.Unix(1e9, 0), "fix aa2"}, {"aa1", time.Unix(1e9-1, 0), "fix aa1"}, {"b", time.Unix(1e9-2, 0), "fix b"}}
	if got, err := List(dir); err != nil || !slices.Equal(got, want) {
		t.Errorf("List = %v, %v", got, err)
	}
	if id, err := Latest(dir); id != "aa2" {
		t.Errorf("Latest = %q, %v", id, err)
	}
	if got, err := Locate(dirs.State, "x"); got != filepath.Dir(elsewhere.file.path) {
		t.Errorf("Locate = %q, %v", got, err)
	}
	for id, want := range map[string]string{"aa": "2 sessions", "x": "no session", "": "no session", "../sessions/b": "no session"} {
		_, err := Open(dir, id, nil)
		wantError(t, err, want)
	}
}

// longSession stores 10,000 messages: calls, and results of 40 lines of code.
func longSession(b *testing.B, dir string) *Session {
	s := New(dir, "/project", nil)
	check(b, say(s, llm.UserText("go")))
	for n := range 5000 {
		check(b, say(s, round(n, strings.Repeat("123|\tif err := run(ctx, \"name\"); err != nil { // why\n", 40))...))
	}
	check(b, s.Close())
	return s
}

func BenchmarkOpen(b *testing.B) {
	dir := b.TempDir()
	s := longSession(b, dir)
	info, err := os.Stat(s.file.path)
	check(b, err)
	b.SetBytes(info.Size())
	for b.Loop() {
		s, err := Open(dir, s.ID(), nil)
		check(b, err)
		check(b, s.Close())
	}
}

func BenchmarkList(b *testing.B) {
	dir := b.TempDir()
	longSession(b, dir)
	for b.Loop() {
		_, err := List(dir)
		check(b, err)
	}
}

func BenchmarkRecord(b *testing.B) {
	s := New(b.TempDir(), "/project", []string{"sk-0123456789"})
	defer s.Close()
	messages := round(0, strings.Repeat("x", 2000))
	for b.Loop() {
		check(b, say(s, messages...))
	}
}
