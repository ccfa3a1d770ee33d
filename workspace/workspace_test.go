package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fixture makes files under a new folder, and opens its subfolder ws. Content
// that starts with -> makes a link, in which $ stands for the new folder.
func fixture(t testing.TB, files map[string]string, opts func(top string) Options) (w *Workspace, top string) {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, os.Mkdir(filepath.Join(top, "ws"), 0o755))
	for name, content := range files {
		path := filepath.Join(top, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(content, "->"); ok {
			must(t, os.Symlink(strings.Replace(target, "$", top, 1), path))
		} else {
			must(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
	var options Options
	if opts != nil {
		options = opts(top)
	}
	w, err = Open(filepath.Join(top, "ws"), options)
	must(t, err)
	t.Cleanup(func() { w.Close() })
	return w, top
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %.40q (%v), want %.40q", path, got, err, want)
	}
}

func TestOpen(t *testing.T) {
	_, top := fixture(t, map[string]string{"file": "", "link": "->ws"}, nil)
	t.Setenv("HOME", top)
	t.Setenv("USERPROFILE", top)
	w, err := Open("~/link", Options{})
	must(t, err)
	defer w.Close()
	if want := filepath.Join(top, "ws"); w.Dir() != want {
		t.Errorf("Dir() = %s, want %s", w.Dir(), want)
	}
	if _, err := Open("~/gone", Options{}); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "~/gone") {
		t.Errorf("a missing folder gave %v", err)
	}
	if _, err := Open("~/file", Options{}); err == nil || !strings.Contains(err.Error(), "not a folder") {
		t.Errorf("a file gave %v", err)
	}
}

func TestCage(t *testing.T) {
	files := map[string]string{
		"out/x": "x", "ws2/x": "x", "skills/x": "x", "skills/escape": "->../out/x", "alias": "->ws",
		"ws/a/x": "x", "ws/.git/config": "x", "ws/sub/.GIT/x": "x", "ws/rc": "->dotfiles/rc", "ws/dotfiles/rc": "x",
		"ws/state/key": "x", "ws/state/jobs/log": "x", "ws/state/jobs/token": "x",
		"ws/relative": "->a/x", "ws/absolute": "->$/ws/a", "ws/detour": "->../ws/a/x", "ws/dangling": "->a/new",
		"ws/out": "->../out", "ws/dangling-out": "->$/out/new", "ws/git": "->.git", "ws/key": "->state/key",
	}
	for _, tt := range []struct {
		path, name  string
		read, write error
	}{
		{"a/x", "a/x", nil, nil},
		{"./a//../a/x", "a/x", nil, nil},
		{"$/ws/a/x", "a/x", nil, nil},
		{"$/alias/a/x", "a/x", nil, nil},
		{"relative", "relative", nil, nil},
		{"absolute/x", "absolute/x", nil, nil},
		{"detour", "detour", nil, nil},
		{"dangling", "dangling", fs.ErrNotExist, nil},
		{"new/deep/x", "new/deep/x", fs.ErrNotExist, nil},
		{".github/x", ".github/x", fs.ErrNotExist, nil},
		{"./~/x", "./~/x", fs.ErrNotExist, nil},
		{"../out/x", "", ErrOutside, ErrOutside},
		{"$/ws2/x", "", ErrOutside, ErrOutside},
		{"~/x", "", ErrOutside, ErrOutside},
		{"out/x", "", ErrOutside, ErrOutside},
		{"out/new/x", "", ErrOutside, ErrOutside},
		{"dangling-out", "", ErrOutside, ErrOutside},
		{"$/skills/x", "$/skills/x", nil, ErrOutside},
		{"$/skills/escape", "", ErrOutside, ErrOutside},
		{".git/config", ".git/config", nil, ErrProtected},
		{"git/config", "git/config", nil, ErrProtected},
		{"sub/.GIT/x", "sub/.GIT/x", nil, ErrProtected},
		{"a/.git", "a/.git", fs.ErrNotExist, ErrProtected},
		{"rc", "rc", nil, ErrProtected},
		{"dotfiles/rc", "dotfiles/rc", nil, ErrProtected},
		{"state/key", "", ErrProtected, ErrProtected},
		{"STATE/key", "", ErrProtected, ErrProtected},
		{"key", "", ErrProtected, ErrProtected},
		{"state/jobs/log", "state/jobs/log", nil, ErrProtected},
		{"state/jobs/token", "", ErrProtected, ErrProtected},
	} {
		t.Run(tt.path, func(t *testing.T) {
			w, top := fixture(t, files, func(top string) Options {
				return Options{
					Hidden:   []string{top + "/ws/state", top + "/ws/state/jobs/token"},
					ReadOnly: []string{top + "/ws/rc"},
					Readable: []string{top + "/skills", top + "/ws/state/jobs"},
				}
			})
			t.Setenv("HOME", filepath.Join(top, "out"))
			t.Setenv("USERPROFILE", filepath.Join(top, "out"))
			w.AllowRead(w.Abs("out")) // a link in the workspace, so it widens nothing
			path := strings.Replace(tt.path, "$", top, 1)
			if name, _ := w.Resolve(path); name != strings.Replace(tt.name, "$", filepath.ToSlash(top), 1) {
				t.Errorf("Resolve = %q, want %q", name, tt.name)
			}
			if data, err := w.ReadFile(path, 10); !errors.Is(err, tt.read) || err == nil && string(data) != "x" {
				t.Errorf("ReadFile = %q, %v; want error %v", data, err, tt.read)
			}
			before, _ := os.ReadFile(w.Abs(path))
			err := w.WriteFile(path, []byte("new"))
			if !errors.Is(err, tt.write) {
				t.Fatalf("WriteFile = %v, want %v", err, tt.write)
			}
			if err == nil {
				wantContent(t, w.Abs(path), "new")
				return
			}
			if after, _ := os.ReadFile(w.Abs(path)); string(after) != string(before) {
				t.Errorf("a refused write left %q", after)
			}
			if _, ok := errors.AsType[*fs.PathError](err); !ok {
				t.Errorf("%v is no PathError", err)
			}
			if err := w.Mkdir(path); !errors.Is(err, tt.write) {
				t.Errorf("Mkdir = %v, want %v", err, tt.write)
			}
		})
	}
}

func TestLinkPlantedAfterTheCheck(t *testing.T) {
	for _, tt := range [][2]string{{"a", "../out"}, {"a", "hidden"}, {"a/x", "y"}} {
		w, _ := fixture(t, map[string]string{"ws/a/x": "", "ws/a/y": "", "ws/hidden/x": "", "out/x": ""}, nil)
		p, err := w.locate("a/x")
		must(t, err)
		must(t, os.RemoveAll(w.Abs(tt[0])))
		must(t, os.Symlink(tt[1], w.Abs(tt[0])))
		if w.inParent(p, false, func(parent *os.Root, name string) error {
			_, _, err := openEntry(parent, name, os.O_RDONLY)
			return err
		}) == nil {
			t.Errorf("followed a new link from %s to %s", tt[0], tt[1])
		}
	}
}

func TestUncaged(t *testing.T) {
	w, top := fixture(t, map[string]string{"out/x": "x"}, func(string) Options { return Options{Uncaged: true} })
	if data, err := w.ReadFile("../out/x", 1); string(data) != "x" {
		t.Errorf("ReadFile = %q, %v", data, err)
	}
	must(t, w.WriteFile("../new/deep/y", []byte("y")))
	wantContent(t, filepath.Join(top, "new/deep/y"), "y")
}

func TestErrorsSayWhatIsWrong(t *testing.T) {
	w, top := fixture(t, map[string]string{"ws/src/main.go": "12345", "ws/a": "->b", "ws/b": "->a/a", "out": ""}, nil)
	for path, want := range map[string]string{
		"src":                      "is a folder, not a file",
		"src/main.go":              "too large: the limit is 4 bytes",
		"src/main.go/x":            "main.go is a file, not a folder",
		"a":                        "its symbolic links form a loop",
		strings.Repeat("a/", 3000): "the path is too long",
		top + "/out":               "outside the workspace",
		"/":                        "outside the workspace; use a relative path, such as .",
		"/made-up.go":              "outside the workspace; use a relative path, such as made-up.go",
		"/made/up/src/main.go":     "outside the workspace; use a relative path, such as src/main.go",
	} {
		if _, err := w.ReadFile(path, 4); err == nil || cause(err).Error() != want {
			t.Errorf("%.20s: got %v, want %s", path, err, want)
		}
	}
}

func TestWriteFollowsSymbolicLinksAndLeavesHardOnes(t *testing.T) {
	w, _ := fixture(t, map[string]string{"ws/file": "before", "ws/soft": "->file"}, nil)
	must(t, w.WriteFile("soft", []byte("through a link")))
	wantContent(t, w.Abs("file"), "through a link")
	must(t, os.Link(w.Abs("file"), w.Abs("hard")))
	must(t, w.WriteFile("hard", []byte("apart")))
	wantContent(t, w.Abs("hard"), "apart")
	wantContent(t, w.Abs("soft"), "through a link")
	if entries, _ := os.ReadDir(w.Dir()); len(entries) != 3 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestWriteIsAtomic(t *testing.T) {
	versions := []string{strings.Repeat("a", 100_000), strings.Repeat("b", 50_000)}
	w, _ := fixture(t, map[string]string{"ws/file": versions[0]}, nil)
	done := make(chan error, 1)
	go func() {
		var err error
		for i := range 20 {
			err = errors.Join(err, w.WriteFile("file", []byte(versions[i%2])))
		}
		done <- err
	}()
	for len(done) == 0 {
		if data, _ := os.ReadFile(w.Abs("file")); string(data) != versions[0] && string(data) != versions[1] {
			t.Fatalf("a reader saw %d bytes of neither version", len(data))
		}
	}
	must(t, <-done)
}

func TestReadOnlyFileIsLeftAlone(t *testing.T) {
	w, _ := fixture(t, map[string]string{"ws/file": "before"}, nil)
	must(t, os.Chmod(w.Abs("file"), 0o444))
	if err := w.WriteFile("file", nil); !errors.Is(err, errReadOnly) {
		t.Errorf("got %v", err)
	}
	wantContent(t, w.Abs("file"), "before")
}

func TestSecrets(t *testing.T) {
	for want, names := range map[bool]string{
		true:  ".env a/.ENV .env.local .env-prod .env~ prod.env .envrc id_rsa id_ed25519_work tls/server.key key.pem",
		false: ".env.example .env.local.sample example.env .env/lib.py env.go .envoy id_rsa.pub id_map.go keys.go .",
	} {
		for name := range strings.FieldsSeq(names) {
			if IsSecret(name) != want {
				t.Errorf("IsSecret(%q) = %v", name, !want)
			}
		}
	}
	if !IsPrivateKey([]byte("-----BEGIN EC PRIVATE KEY-----\n")) || IsPrivateKey([]byte("-----BEGIN PUBLIC KEY-----\n")) {
		t.Error("IsPrivateKey does not tell private from public")
	}
}
