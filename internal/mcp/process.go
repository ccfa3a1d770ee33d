package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"miniagentic/internal/home"
)

// inherited lists the agent's variables that a server gets: what programs need
// to run and to reach the network, and no key.
const inherited = " PATH HOME USER LOGNAME SHELL LANG LC_ALL LC_CTYPE TZ TMPDIR DISPLAY WAYLAND_DISPLAY" +
	" XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_RUNTIME_DIR" +
	" HTTP_PROXY HTTPS_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS" +
	" APPDATA LOCALAPPDATA COMSPEC HOMEDRIVE HOMEPATH PATHEXT PROCESSOR_ARCHITECTURE PROGRAMDATA PROGRAMFILES" +
	" SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE WINDIR "

func environment(own map[string]string) []string {
	env := []string{} // nil would stand for all of ours
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.Contains(inherited, " "+strings.ToUpper(name)+" ") {
			env = append(env, variable)
		}
	}
	for name, value := range own {
		env = append(env, name+"="+value)
	}
	return env
}

// program finds a server's command, first on the PATH that its settings give.
func program(s Server) string {
	for _, dir := range filepath.SplitList(s.Env["PATH"]) {
		if path, err := exec.LookPath(filepath.Join(dir, s.Command)); err == nil && filepath.IsAbs(dir) && filepath.Base(s.Command) == s.Command {
			return path
		}
	}
	return home.Expand(s.Command)
}

// process is a stdio server, and the SDK's connection to it. The SDK's own
// gives up at the first line that is no message, and many servers print a banner.
type process struct {
	link    *link
	cmd     *exec.Cmd
	tree    *tree
	exited  chan struct{}
	printed tail

	writing sync.Mutex
	input   io.WriteCloser
	output  *os.File
	lines   *bufio.Scanner
}

var errExited = errors.New("it stopped")

func start(l *link) (*process, error) {
	p := &process{link: l, cmd: exec.Command(program(l.Server), l.Args...), exited: make(chan struct{})}
	// Wait would close a StdoutPipe under a last answer that is still unread.
	output, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = l.hub.opts.Dir, environment(l.Env), theirs, &p.printed
	p.cmd.WaitDelay = grace // its children may hold standard error open
	if p.input, err = p.cmd.StdinPipe(); err == nil {
		p.tree, err = startTree(p.cmd)
	}
	if err != nil {
		output.Close()
		return nil, fmt.Errorf(`cannot start it: %w; install the program or correct "command" (its arguments belong in "args")`, err)
	}
	p.output, p.lines = output, bufio.NewScanner(output)
	p.lines.Buffer(nil, maxFlow)
	go func() {
		_ = p.cmd.Wait() // stop reports the status
		close(p.exited)
		time.AfterFunc(grace, func() { l.fail(errExited) }) // or standard output
	}()
	return p, nil
}

func (p *process) Connect(context.Context) (sdk.Connection, error) { return p, nil }
func (p *process) SessionID() string                               { return "" }
func (p *process) Close() error                                    { return p.output.Close() }

func (p *process) Read(context.Context) (jsonrpc.Message, error) {
	for p.lines.Scan() {
		if err := p.link.received(len(p.lines.Bytes()), 1); err != nil {
			return nil, err
		}
		line := bytes.TrimSpace(bytes.TrimPrefix(p.lines.Bytes(), []byte("\uFEFF")))
		if bytes.HasPrefix(line, []byte("{")) {
			if message, err := jsonrpc.DecodeMessage(line); err == nil {
				return message, nil
			}
		}
		fmt.Fprintf(&p.printed, "%.*s\n", tailSize, line)
	}
	switch err := p.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		p.link.fail(errFlood)
	case err == nil: // otherwise the SDK has closed the pipe, for a reason of its own
		p.link.fail(errExited)
	}
	return nil, errExited
}

func (p *process) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	defer p.link.send()()
	p.writing.Lock()
	defer p.writing.Unlock()
	if _, err := p.input.Write(append(line, '\n')); err != nil {
		p.link.fail(errExited)
		return errExited
	}
	return nil
}

// stop asks the server to leave, then makes it, and completes the reason why.
func (p *process) stop(reason error) error {
	p.input.Close()
	if !p.leaves(grace / 5) {
		p.tree.terminate()
	}
	if !p.leaves(grace) && p.link.session == nil {
		// It may still be installing itself. Killed before it has tidied up, npx never starts it again.
		p.link.hub.running.Go(func() { p.killAfter(tidyingUp) })
	} else if p.killAfter(0) && errors.Is(reason, errExited) {
		reason = fmt.Errorf("%w (%v)", errExited, p.cmd.ProcessState)
	}
	if printed := p.printed.String(); printed != "" && !errors.Is(reason, errClosed) {
		return fmt.Errorf("%w. It last printed:\n%s", reason, printed)
	}
	return reason
}

func (p *process) killAfter(patience time.Duration) (gone bool) {
	p.leaves(patience)
	p.tree.kill()
	p.output.Close()
	return p.leaves(4 * grace)
}

func (p *process) leaves(within time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(within):
		return false
	}
}

const tailSize = 1000

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.text = append(t.text, p...); len(t.text) > tailSize {
		t.text, t.cut = append(t.text[:0], t.text[len(t.text)-tailSize:]...), true
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.text)
	if t.cut { // half of a secret would escape redaction
		text = text[max(strings.IndexAny(text, " \n"), 0):]
	}
	return strings.TrimSpace(text)
}
