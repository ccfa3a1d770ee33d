//go:build unix

package sandbox

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"miniagentic/internal/testenv"
)

// The test binary plays other parts when one of these is set.
const (
	agentVariable = "SANDBOX_TEST_AGENT"
	toolVariable  = "SANDBOX_TEST_TOOL"
)

// exitAtOnce spares each of them the race detector's second of sleep.
const exitAtOnce = "atexit_sleep_ms=0"

// racing is true under the race detector, which leaves out the slow tests that
// spend their time in other programs, where it sees nothing.
var racing bool

// shared holds what is costly to make, for every test.
var shared string

func TestMain(m *testing.M) {
	switch {
	case os.Getenv(toolVariable) != "":
		playTool(os.Args[1], os.Args[2:])
	case os.Getenv(agentVariable) != "":
		playAgent()
	default:
		var err error
		if shared, err = os.MkdirTemp("", "sandbox-test-"); err != nil {
			panic(err)
		}
		shared = resolve(shared)
		defer func() { _ = removeAll(shared) }()
		// Nothing may lead a test to the settings of whoever runs it.
		for _, name := range []string{"XDG_CONFIG_HOME", "GIT_DIR", "GIT_CONFIG_GLOBAL", "GOFLAGS", "GOPATH", "GOCACHE", "GOMODCACHE", "CARGO_HOME", "XDG_CACHE_HOME"} {
			os.Unsetenv(name)
		}
		for name, folder := range map[string]string{"RUSTUP_HOME": "/.rustup", "PYENV_ROOT": "/.pyenv"} {
			os.Setenv(name, cmp.Or(os.Getenv(name), os.Getenv("HOME")+folder)) // the toolchains stay where they are
		}
		os.Setenv("GORACE", exitAtOnce)
		os.Setenv("SERVICE_TOKEN", "granted")
		m.Run()
	}
}

// fixture is a scratch home with a workspace in it.
type fixture struct {
	testing.TB
	Options
	*Session
	root string
}

func newFixture(t testing.TB, backend string) *fixture {
	t.Helper()
	root, err := os.MkdirTemp("/tmp", "sbx") //nolint:usetesting // TempDir is too long for the path of a socket
	if err != nil {
		t.Fatal(err)
	}
	root = resolve(root)
	f := &fixture{TB: t, root: root}
	home := filepath.Join(root, "home")
	f.Options = Options{
		Backend: backend, Home: home, Workspace: home + "/project",
		Own: []string{home + "/.state", home + "/.config/agent.yaml"}, CacheDir: home + "/.state/cache",
	}
	if backend == "podman" || backend == "docker" {
		f.Image = testImage(t, backend)
	}
	f.write("~/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
	f.write("~/project/file.txt", "text\n")
	t.Cleanup(func() {
		if f.Session != nil {
			if err := f.Close(); err != nil {
				t.Error(err)
			}
		}
		_ = removeAll(root)
	})
	return f
}

func (f *fixture) path(name string) string { return f.expand([]string{name})[0] }

func (f *fixture) write(name, text string) {
	f.Helper()
	if err := os.MkdirAll(filepath.Dir(f.path(name)), 0o755); err != nil {
		f.Fatal(err)
	}
	if err := os.WriteFile(f.path(name), []byte(text), 0o755); err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) read(name string) string { return readSmall(f.path(name)) }

func (f *fixture) needGitFor(line string) {
	if strings.Contains(line, "git init") {
		testenv.Program(f, "git")
	}
}

// user runs a line as the user would, outside the sandbox.
func (f *fixture) user(line string) string {
	f.Helper()
	f.needGitFor(line)
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir, cmd.Env = f.Workspace, append(os.Environ(), "HOME="+f.Home)
	output, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", line, err, output)
	}
	return string(output)
}

// session opens the sandbox with the options as they are now.
func (f *fixture) session() *Session {
	f.Helper()
	if f.Session != nil {
		return f.Session
	}
	variant, narrow := variants[f.Options.Backend]
	if narrow {
		f.Options.Backend = "landlock"
	}
	var err error
	if f.Session, err = New(f.Options); err != nil {
		f.Fatal(err)
	}
	if _, err := f.Session.Backend(f.Context()); err != nil {
		testenv.Missing(f, err.Error())
	}
	if narrow {
		f.runner.closeBoxes()
		variant(f.runner.backend)
	}
	return f.Session
}

// variants narrow a backend to what an older or stricter machine allows.
var variants = map[string]func(backend){}

func (f *fixture) try(command Command) (Exit, string) {
	f.Helper()
	f.needGitFor(command.Line)
	var output strings.Builder
	command.Output = &output
	command.Line = "HOME=" + f.Home + "; " + command.Line
	if command.Timeout == 0 {
		command.Timeout = time.Minute
	}
	exit, err := f.session().Run(f.Context(), command)
	if err != nil {
		f.Fatalf("%s: %v", command.Line, err)
	}
	return exit, output.String()
}

func (f *fixture) succeeds(line string) string {
	f.Helper()
	exit, output := f.try(Command{Line: line})
	if exit != (Exit{}) {
		f.Fatalf("%s: %+v\n%s", line, exit, output)
	}
	return output
}

// fails checks that none of the lines succeeds, in one command to spare the slow backends.
func (f *fixture) fails(lines ...string) {
	f.Helper()
	var script strings.Builder
	for i, line := range lines {
		fmt.Fprintf(&script, "if (%s) >/dev/null 2>&1; then echo -n ' %d'; fi\n", line, i)
	}
	if _, output := f.try(Command{Line: script.String() + "echo -n ."}); output != "." {
		f.Errorf("these succeeded:%s of %q", output, lines)
	}
}

// tool returns the start of a line that runs this binary as playTool.
func (f *fixture) tool() string {
	f.Readable = append(f.Readable, self())
	return "GORACE=" + exitAtOnce + " " + toolVariable + "=1 " + self() + " "
}

func self() string {
	path, _ := os.Executable()
	return resolve(path)
}

// confining lists the backends that can run on this system and enforce something.
func confining() []string {
	if runtime.GOOS == "darwin" {
		return []string{"macos"}
	}
	names := []string{"bwrap", "landlock"}
	if !racing {
		names = append(names, containers()...)
	}
	return names
}

func containers() []string {
	if os.Geteuid() != 0 { // rootless Podman needs a range of user ids set up
		return nil
	}
	return []string{"podman"}
}

func each(t *testing.T, backends []string, test func(f *fixture)) {
	t.Parallel()
	for _, backend := range backends {
		t.Run(backend, func(t *testing.T) { test(newFixture(t, backend)) })
	}
}

// testImage imports this machine's own shell and tools as an image.
func testImage(t testing.TB, engine string) string {
	t.Helper()
	testenv.Program(t, engine)
	testenv.Program(t, "git")
	if output, err := importImage(); err != nil {
		testenv.Missing(t, fmt.Sprintf("podman cannot import an image: %v\n%s", err, output))
	}
	return "localhost/sandbox-test"
}

var importImage = sync.OnceValues(func() ([]byte, error) {
	os.Setenv("CONTAINERS_STORAGE_CONF", shared+"/storage.conf")
	os.Setenv("CONTAINERS_CONF", shared+"/containers.conf")
	return exec.Command("sh", "-ec", `cd "$0"
		printf '[containers]\ndefault_ulimits=["nofile=1024:1024","nproc=4096:4096"]\n' >containers.conf
		# crun does not support machines that mix both versions of cgroups.
		if command -v runc; then printf '[engine]\nruntime="runc"\n' >>containers.conf; fi
		printf '[storage]\ndriver="vfs"\ngraphroot="%s/graph"\nrunroot="%s/run"\nrootless_storage_path="%s/graph"\n' "$0" "$0" "$0" >storage.conf
		mkdir -p image/bin image/tmp
		for name in sh bash cat grep sleep ls mv rm cp ln mkdir touch chmod env setsid git tr head tail yes; do
			path=$(PATH=/usr/bin:/bin; for d in /usr/bin /bin; do [ -x $d/$name ] && echo $d/$name && break; done)
			cp "$path" image/bin/
			ldd "$path" | grep -o '/[^ ]*' | xargs cp -L --parents -t image
		done
		tar -C image -c . | podman import --quiet --change ENV=PATH=/bin - localhost/sandbox-test`, shared).CombinedOutput()
})

// heartbeat is a pipe that stays open for as long as any process of a command lives.
type heartbeat struct {
	f      *fixture
	reader *os.File
	hold   *os.File
}

// escapists starts processes that leave the group, the session and the environment.
const escapists = `exec 9>beat
sleep 100 &
(sleep 100 &)
if command -v setsid >/dev/null; then (env -i setsid sleep 100 </dev/null >/dev/null 2>&1 &); fi
(set -m; trap '' TERM HUP; sleep 100 &)
sleep 0.05; echo >&9
`

func (f *fixture) heartbeat() *heartbeat {
	f.user("rm -f beat; mkfifo beat")
	hold, err := os.OpenFile(f.path("beat"), os.O_RDWR, 0)
	if err != nil {
		f.Fatal(err)
	}
	reader, err := os.Open(f.path("beat"))
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { hold.Close(); reader.Close() })
	return &heartbeat{f, reader, hold}
}

func (h *heartbeat) started() {
	_ = h.reader.SetDeadline(time.Now().Add(20 * time.Second))
	if _, err := bufio.NewReader(h.reader).ReadString('\n'); err != nil {
		h.f.Errorf("the command did not start: %v", err)
	}
	h.hold.Close()
}

func (h *heartbeat) stopped() {
	h.f.Helper()
	h.hold.Close()
	_ = h.reader.SetDeadline(time.Now().Add(10 * time.Second))
	if _, err := io.ReadAll(h.reader); err != nil {
		h.f.Errorf("a process lives on: %v", err)
	}
}

// playAgent runs one command in a process of its own.
func playAgent() {
	s, _ := New(Options{Backend: os.Args[1], Home: os.Args[2], Workspace: os.Args[3], Image: os.Args[4]})
	if _, err := s.Run(context.Background(), Command{Line: os.Args[5], Output: os.Stdout}); err != nil {
		fmt.Println(err)
	}
	s.Close()
}

func (f *fixture) agent(line string) *exec.Cmd {
	f.session() // skips the test if the backend is missing
	cmd := exec.Command(self(), f.Options.Backend, f.Home, f.Workspace, f.Image, line)
	cmd.Env = append(os.Environ(), agentVariable+"=1")
	return cmd
}

// TestOrdinaryUser repeats the tests without root's privileges.
func TestOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as an ordinary user")
	}
	t.Parallel()
	const nobody = 65534
	dir := filepath.Join(shared, "user")
	if output, err := exec.Command("sh", "-ec", `rm -rf "$0"; mkdir "$0"; cp "$1" "$0/test"; chown -R 65534 "$0"; chmod 755 "$0/.."`, dir, self()).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	// The toolchains may be installed where only root can read them.
	cmd := exec.Command(dir+"/test", "-test.skip=TestToolchains/.*/(go|cargo|pytest)", fmt.Sprint("-test.v=", testing.Verbose()))
	if racing {
		cmd.Args = append(cmd.Args, "-test.run=TestNetwork|TestNoProcessIsLeft|TestCommandsSpareEachOther")
	}
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "HOME="+dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	output, err := cmd.CombinedOutput()
	if t.Logf("%s", output); err != nil {
		t.Fatal(err)
	}
}
