//go:build unix

package sandbox

import (
	"bufio"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// container confines commands with Docker or Podman. The engine may run in a
// virtual machine, so nothing but its standard streams is relied on: when the
// input of the container or of a command closes, that ends.
type container struct{ *runner }

// execScript runs the command $2 under the mark $1; $3 is true for a background one.
func execScript() string {
	return sweepScript(listByLimit) + `exec 3<&0 4>&1 </dev/null >/dev/null 2>&1
{ read _ <&3; while :; do sweep "$1"; sleep 1; done; } 4>&- &
(` + markScript + `; exec "$(command -v bash || echo sh)" -c "$2" >&4 2>&4 3<&- 4>&-)
code=$?
while $3 && [ "$(` + listByLimit + `)" ]; do sleep 1; done
kill $!
sweep "$1"
exit $code`
}

func (c container) plan(all, git rules) plan {
	// A container sees nothing of the host but what is mounted.
	var shown rules
	for _, path := range append([]string{logDir(c.dir), filepath.Join(c.Home, ".gitconfig")}, c.caches.sources...) {
		if r := (resolver{}).rule(path, readOnly); all.accessTo(r.path) == readOnly {
			shown = append(shown, r)
		}
	}
	var needed rules
	for _, r := range all.with(shown...) {
		if r.access != hidden || slices.ContainsFunc(needed, func(above rule) bool { return within(r.path, above.path) }) {
			needed = append(needed, r)
		}
	}
	return mountPlan(needed, git)
}

func (c container) arguments(name string, all rules, network bool) []string {
	args := []string{
		"run", "--rm", "--interactive", "--pull=never", "--name", name, "--env-file", filepath.Join(c.dir, name),
		"--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--security-opt=label=disable", "--log-driver=none",
		"--network=" + map[bool]string{false: "none", true: "host"}[network], "--entrypoint=sh",
		fmt.Sprintf("--user=%d:%d", os.Geteuid(), os.Getegid()),
	}
	if os.Geteuid() == 0 {
		args = append(args, "--cap-add=CHOWN", "--cap-add=DAC_OVERRIDE", "--cap-add=FOWNER")
	} else if c.name == "podman" {
		args = append(args, "--userns=keep-id")
	}
	if c.name == "podman" {
		args = append(args, "--http-proxy=false") // a proxy's address may hold a password
	}
	mount := func(fields ...string) {
		var text strings.Builder
		_ = csv.NewWriter(&text).WriteAll([][]string{fields}) // cannot fail on a builder
		args = append(args, "--mount", strings.TrimSuffix(text.String(), "\n"))
	}
	if all.accessTo("/tmp") != writable {
		mount("type=bind", "source="+c.tmp, "target=/tmp")
	}
	for _, r := range all {
		switch {
		case r.access == writable:
			mount("type=bind", "source="+r.path, "target="+r.path)
		case r.access == readOnly:
			mount("type=bind", "source="+r.path, "target="+r.path, "readonly")
		case !r.info.IsDir():
			mount("type=bind", "source="+c.empty, "target="+r.path, "readonly")
		default:
			// Not a tmpfs, which Podman fills with what it covers. The engine
			// cannot make mount points in it, as it is read-only.
			mask := filepath.Join(c.dir, "masks", r.path)
			_ = os.MkdirAll(mask, 0o700) // the engine reports a missing source
			for _, inner := range all {
				if within(inner.path, r.path) && inner.info.IsDir() {
					_ = os.MkdirAll(filepath.Join(c.dir, "masks", inner.path), 0o700)
				} else if file := filepath.Join(c.dir, "masks", inner.path); within(inner.path, r.path) {
					_, _ = os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, nil, 0o600)
				}
			}
			mount("type=bind", "source="+mask, "target="+r.path, "readonly")
		}
	}
	// The first process waits for a child, and so reaps the orphans.
	return append(args, "--", c.Image, "-c", "echo ready; cat >/dev/null; exit 0")
}

func (c container) open(ctx context.Context, all rules, network bool) (box, error) {
	if c.Image == "" {
		return nil, errors.New("sandbox.image names no image")
	}
	engine, err := c.program(c.name)
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("mini-agentic-%d", c.watchdog.nextMark())
	variables := append(c.environment(false, network), "HOME=/tmp", "GIT_CONFIG_GLOBAL="+resolve(filepath.Join(c.Home, ".gitconfig")))
	variables = slices.DeleteFunc(variables, func(variable string) bool { return strings.Contains(variable, "\n") })
	if err := os.WriteFile(filepath.Join(c.dir, name), []byte(strings.Join(variables, "\n")), 0o600); err != nil {
		return nil, err
	}
	p, err := attach(engine, c.arguments(name, all, network)...)
	if err != nil {
		return nil, err
	}
	b := &containerBox{engine: engine, name: name, workspace: c.Workspace, first: p}
	go func() { p.wait(); b.ended.Store(true) }()
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	defer context.AfterFunc(ctx, b.close)()
	var complaint string
	for lines := bufio.NewScanner(p.output); lines.Scan(); complaint = lines.Text() {
		if lines.Text() == "ready" {
			return b, nil
		}
	}
	b.close()
	return nil, cmp.Or(ctx.Err(), fmt.Errorf("cannot start the image %s, which must be pulled already: %s", c.Image, complaint))
}

type containerBox struct {
	engine, name, workspace string
	first                   *process
	ended                   atomic.Bool
}

func (b *containerBox) start(line string, mark int64, background bool) (*process, error) {
	if b.ended.Load() {
		return nil, errors.New("the container has stopped")
	}
	return attach(b.engine, "exec", "--interactive", "--workdir", b.workspace, b.name,
		"sh", "-c", execScript(), "sh", fmt.Sprint(mark), line, fmt.Sprint(background))
}

func (b *containerBox) close() {
	b.first.kill()
	_ = b.first.output.Close()
}

// attach runs an engine's client. To kill the process closes its input.
func attach(engine string, args ...string) (*process, error) {
	output, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	cmd := exec.Command(engine, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = "/", writer, writer
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	var input io.Closer
	if input, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, output.Close())
	}
	wait := sync.OnceValue(func() int { _ = cmd.Wait(); return cmd.ProcessState.ExitCode() })
	return &process{output: output, wait: wait, kill: func() bool {
		_ = input.Close()
		defer time.AfterFunc(5*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		wait()
		return false
	}}, nil
}
