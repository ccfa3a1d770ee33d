package setup

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"miniagentic/llm"
	"miniagentic/llm/llmtest"
	"miniagentic/llm/ollama"
)

// TestMain lets links to the test binary play Ollama and the package managers.
func TestMain(m *testing.M) {
	name := filepath.Base(os.Args[0])
	var err error
	switch {
	case name == os.Getenv("FAKE_BROKEN"):
		err = errors.New("out of luck")
	case name == "ollama":
		fmt.Printf("debug=%q key=%q\n", os.Getenv("OLLAMA_DEBUG"), os.Getenv("OPENAI_API_KEY"))
		err = http.ListenAndServe(os.Getenv("OLLAMA_HOST"), llmtest.Ollama(nil, bare(ollama.DefaultModel)))
	case name == "micromamba":
		err = linkSelf(filepath.Join(os.Args[4], "bin"), "ollama")
	case name == "brew":
		err = linkSelf(os.Getenv("PATH"), "ollama")
	default:
		os.Exit(m.Run())
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func linkSelf(dir, name string) error {
	self, err := os.Executable()
	return errors.Join(err, os.MkdirAll(dir, 0o755), os.Symlink(self, filepath.Join(dir, name)))
}

// bare is an Ollama with nothing installed. With no names, its registry is out of reach.
func bare(registry ...string) llmtest.OllamaOptions {
	opts := llmtest.OllamaOptions{Models: []llmtest.OllamaModel{}}
	for _, name := range registry {
		opts.Registry = append(opts.Registry, llmtest.OllamaModel{Name: name})
	}
	return opts
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func closedAddress() string {
	server := httptest.NewServer(nil)
	server.Close()
	return server.Listener.Addr().String()
}

// machine is a set-up whose PATH and addresses all belong to the test, with a user who says yes.
type machine struct {
	setup
	asked, told []string
	downloaded  int64
}

func newMachine(t *testing.T, programs ...string) *machine {
	if runtime.GOOS == "windows" && len(programs) > 0 {
		t.Skip("the fake programs are symbolic links")
	}
	bin, dir := t.TempDir(), filepath.Join(t.TempDir(), "my data")
	t.Setenv("PATH", bin)
	for _, program := range programs {
		check(t, linkSelf(bin, program))
	}
	nothing := serve(t, http.NotFoundHandler())
	m := &machine{address: closedAddress(), hub: nothing, releases: nothing, registryWait: time.Minute, places: ownPlaces(dir)}
	m.Options = Options{
		Dir:      dir,
		Confirm:  func(question string) bool { m.asked = append(m.asked, question); return true },
		Progress: func(_ string, done, _ int64) { m.downloaded = done },
		Notify:   func(text string) { m.told = append(m.told, text) },
	}
	t.Cleanup(func() {
		for _, started := range regexp.MustCompile(`\(process (\d+),`).FindAllStringSubmatch(fmt.Sprint(m.told), -1) {
			pid, _ := strconv.Atoi(started[1])
			if process, err := os.FindProcess(pid); err == nil {
				_ = process.Kill()
			}
		}
	})
	return m
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, got any, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(fmt.Sprint(got), phrase) {
			t.Errorf("%v does not say %q", got, phrase)
		}
	}
}

func wantGone(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Lstat(path); err == nil {
		t.Errorf("%s is left behind", path)
	}
}

func TestFromNothing(t *testing.T) {
	tests := []struct {
		programs  []string
		broken    string
		questions int
	}{
		{programs: []string{"ollama", "brew"}, questions: 1},
		{programs: []string{"brew", "micromamba"}, questions: 2},
		{programs: []string{"micromamba"}, questions: 2},
		{programs: []string{"brew", "micromamba"}, broken: "brew", questions: 3},
	}
	for _, tt := range tests {
		t.Run(fmt.Sprint(tt.programs, tt.broken), func(t *testing.T) {
			m := newMachine(t, tt.programs...)
			t.Setenv("FAKE_BROKEN", tt.broken)
			t.Setenv("OLLAMA_DEBUG", "1")
			t.Setenv("OPENAI_API_KEY", "secret")
			ctx, cancel := context.WithCancel(t.Context())
			model, err := m.ensure(ctx)
			cancel()
			if model != ollama.DefaultModel || len(m.asked) != tt.questions || m.downloaded == 0 {
				t.Fatalf("got %q, %v after %q and %d bytes", model, err, m.asked, m.downloaded)
			}
			wantText(t, m.told, "left it running", logPath(m.Dir))
			wantText(t, lastLine(logPath(m.Dir)), `debug="1" key=""`)
			if _, ok := Find(m.Dir); !ok {
				t.Error("Find does not find the program")
			}

			told := len(m.told)
			if again, err := m.ensure(t.Context()); again != model || len(m.asked) != tt.questions || len(m.told) != told {
				t.Errorf("a second run got %q, %v, and said %q", again, err, m.told[told:])
			}
		})
	}
}

func TestServerThatExits(t *testing.T) {
	m := newMachine(t, "ollama")
	t.Setenv("FAKE_BROKEN", "ollama")
	_, err := m.ensure(t.Context())
	wantText(t, err, "out of luck", logPath(m.Dir))
	if len(m.told) > 0 {
		t.Errorf("the user was told %q", m.told)
	}
}

func TestFailedInstallerIsAFault(t *testing.T) {
	m := newMachine(t, "micromamba")
	t.Setenv("FAKE_BROKEN", "micromamba")
	_, err := m.ensure(t.Context())
	wantText(t, err, "out of luck", "404", "ollama.com/download")
	if errors.Is(err, errNotServed) {
		t.Errorf("%v passes for a refused download", err)
	}
}

func TestSayingNo(t *testing.T) {
	for yeses, want := range []string{"ollama.com/download", "ollama pull", "ollama create"} {
		m := newMachine(t, "micromamba")
		if yeses > 0 {
			m.address = serve(t, llmtest.Ollama(nil, bare()))
		}
		m.hub = serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the hub was contacted") }))
		m.Confirm = func(string) bool { yeses--; return yeses > 0 }
		_, err := m.ensure(t.Context())
		wantText(t, err, "--setup", want)
		wantGone(t, installDir(m.Dir))
	}
}

func TestUsersHostIsOnlyReportedOn(t *testing.T) {
	for host, kind := range map[string]llm.ErrorKind{
		closedAddress(): llm.Unreachable,
		serve(t, llmtest.Ollama(nil, bare(ollama.DefaultModel))): llm.NoModel,
	} {
		m := newMachine(t, "ollama")
		m.Host = host
		if _, err := Ensure(t.Context(), m.Options); !llm.IsKind(err, kind) || len(m.asked)+len(m.told) > 0 {
			t.Errorf("error = %v after %q and %q", err, m.asked, m.told)
		}
		wantGone(t, m.Dir)
	}
}

func TestNamedModelIsNeverReplaced(t *testing.T) {
	tests := []struct {
		registry  []string
		model     string
		notServed bool
	}{
		{registry: []string{"mine:1b", ollama.DefaultModel}, model: "mine:1b"},
		{registry: []string{ollama.DefaultModel}},
		{notServed: true},
	}
	for _, tt := range tests {
		m := newMachine(t)
		m.Model, m.address = "mine:1b", serve(t, llmtest.Ollama(nil, bare(tt.registry...)))
		if model, err := m.ensure(t.Context()); model != tt.model || errors.Is(err, errNotServed) != tt.notServed || len(m.asked) != 1 {
			t.Errorf("from %v got %q, %v after %q", tt.registry, model, err, m.asked)
		}
	}
}

func TestSilentRegistryIsGivenUp(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/", llmtest.Ollama(nil, bare()))
	mux.HandleFunc("/api/pull", func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	m := newMachine(t)
	m.address, m.registryWait = serve(t, mux), time.Millisecond
	_, _ = m.ensure(t.Context())
	wantText(t, m.asked, "a small model")
}

func TestRunsTakeTurns(t *testing.T) {
	m := newMachine(t)
	lock, err := m.lock(t.Context())
	check(t, err)
	m.address = serve(t, llmtest.Ollama(nil, llmtest.OllamaOptions{}))
	m.Notify = func(text string) { m.told = append(m.told, text); lock.Close() }
	_, err = m.ensure(t.Context())
	check(t, err)
	wantText(t, m.told, "Waiting")
}
