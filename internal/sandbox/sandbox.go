// Package sandbox runs shell commands under one policy: they may write to the
// workspace, may not read credentials, have no network unless it is granted,
// and leave no process behind. Several backends enforce it; [Gaps] says where
// each falls short.
package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"miniagentic/internal/crash"
)

// backends lists the values of [Options.Backend]. "auto" takes the first of the others that works.
var backends = []string{"auto", "bwrap", "landlock", "macos", "docker", "podman", "none"}

// maxLine stays under Linux's limit of 128 KiB for one argument.
const maxLine = 120_000

var errClosed = errors.New("the sandbox is closed")

// Options is the policy of a session. Paths are absolute, except that those in
// Writable and Readable may start with "~" or be relative to the workspace.
type Options struct {
	// Backend is the name of a backend; empty means "auto".
	Backend   string
	Workspace string
	// Home is the user's home folder; empty means the usual one.
	Home string
	// Own lists the agent's configuration and state, which commands can neither
	// read nor write, even inside the workspace. Readable may name a part of it.
	Own []string
	// CacheDir keeps the private build caches between sessions, within a limit.
	// It may lie under Own. If it is empty they last as long as the session.
	CacheDir string
	// Writable and Readable widen the policy by paths, Env by the names of
	// variables, in which * is a wildcard.
	Writable, Readable, Env []string
	// Image is the container image for docker and podman. It is never pulled.
	Image string

	// TookBack, if set, gets each file or link that is taken back after a
	// command, as it was then. It may have been the user's.
	TookBack func(path string, mode fs.FileMode, content []byte)
	// JobEnded, if set, is called once a job no longer runs.
	JobEnded func(byItself bool)
}

// Command is a shell line to run in the workspace.
type Command struct {
	Line string
	// Network shares the host's network with the command.
	Network bool
	// Timeout ends the command; zero means never.
	Timeout time.Duration
	// Output receives both streams, in the order in which they were written.
	Output io.Writer
}

// Exit is how a command ended.
type Exit struct {
	// Code is the shell's exit status, or 124 after a timeout.
	Code     int
	TimedOut bool
	// Note says what the sandbox did about the command, such as putting a git hook back.
	Note string
	// Locked is true if Note says that a locked path may have stopped the command.
	Locked bool
}

// Session is one sandbox, shared by its commands. It is safe for concurrent use.
type Session struct {
	options Options
	dir     string // private, and removed with the session

	steersGit func() func(path string) bool
	locks     locks

	life    context.Context // ends on Close
	end     context.CancelFunc
	running sync.WaitGroup

	mu     sync.Mutex
	runner *runner // nil until the first need

	jobsMu sync.Mutex
	jobs   []*job
}

// process is a command that a runner has started.
type process struct {
	output io.ReadCloser
	// wait returns the exit status of the shell.
	wait func() int
	// kill ends the whole tree, and reports whether any of it was still alive.
	kill func() bool
	// settle, called once the tree is dead, returns the notes for [Exit].
	settle func() []string
	// locksGit is true if the sandbox keeps git from writing its config.
	locksGit bool
	// locked are the paths of [Session.Lock] that are read-only for it.
	locked []string
}

// New returns a session without touching the disk or starting anything.
func New(options Options) (*Session, error) {
	options = options.withDefaults()
	if !slices.Contains(backends, options.Backend) {
		return nil, fmt.Errorf("unknown sandbox %q: choose one of %s", options.Backend, strings.Join(backends, ", "))
	}
	s := &Session{options: options, dir: filepath.Join(os.TempDir(), "mini-agentic-"+strings.ToLower(rand.Text()[:10]))}
	s.steersGit = sync.OnceValue(func() func(string) bool { return gitCheck(options, s.dir) })
	s.life, s.end = context.WithCancel(context.Background())
	return s, nil
}

func (o Options) withDefaults() Options {
	o.Backend = cmp.Or(o.Backend, "auto")
	if o.Home == "" {
		o.Home, _ = os.UserHomeDir() // without a home there is nothing in it to protect
	}
	return o
}

// CheckWrite refuses a path, absolute or relative to the workspace, from which
// git takes hooks or settings, so that file tools can keep to the same rule as
// commands. It starts no sandbox.
func (s *Session) CheckWrite(path string) error {
	if s.steersGit()(from(s.options.Workspace, path)) {
		return errors.New("protected: git takes hooks or settings from here, so only the user can change it")
	}
	return nil
}

// Backend returns the name of the backend in use, which the first call finds
// by running a command in it. "auto" gives "none" if nothing else works; a
// named backend that does not work is an error.
func (s *Session) Backend(ctx context.Context) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.open(ctx); err != nil {
		return "", err
	}
	return s.runner.name, nil
}

func (s *Session) open(ctx context.Context) (err error) {
	if s.life.Err() != nil {
		return errClosed
	}
	if s.runner != nil {
		return nil
	}
	if _, err := os.Stat(s.options.Workspace); err != nil {
		return fmt.Errorf("cannot run commands in the workspace: %w", err)
	}
	if err := errors.Join(os.Mkdir(s.dir, 0o700), os.Mkdir(s.LogDir(), 0o700)); err != nil {
		return fmt.Errorf("cannot make a temporary folder (check TMPDIR): %w", err)
	}
	if s.runner, err = newRunner(ctx, s.options, s.dir); err != nil {
		_ = os.RemoveAll(s.dir)
	}
	return err
}

// Run runs a command to its end, and then ends whatever it left running. A
// command that fails or times out is no error; one that ctx cancels is.
func (s *Session) Run(ctx context.Context, command Command) (Exit, error) {
	p, err := s.start(ctx, command, false)
	if err != nil {
		return Exit{}, err
	}
	defer s.running.Done()
	return s.finish(ctx, p, command)
}

// start launches a command. On success the caller owes s.running a Done.
func (s *Session) start(ctx context.Context, command Command, background bool) (*process, error) {
	switch {
	case len(command.Line) > maxLine:
		return nil, fmt.Errorf("the command is longer than %d bytes: write it to a file and run that", maxLine)
	case strings.ContainsRune(command.Line, 0):
		return nil, errors.New(`the command holds a NUL byte: write it as an escape, such as printf '\0'`)
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.open(ctx); err != nil {
		return nil, err
	}
	p, err := s.runner.start(ctx, command, background, &s.locks)
	if err == nil {
		s.running.Add(1)
	}
	return p, err
}

func (s *Session) finish(ctx context.Context, p *process, command Command) (exit Exit, err error) {
	copied := make(chan struct{})
	var complaint complaints
	crash.Go(func() {
		defer close(copied)
		output := io.TeeReader(p.output, &complaint)
		if command.Output != nil {
			_, _ = io.Copy(command.Output, output)
		}
		_, _ = io.Copy(io.Discard, output) // a writer that fails must not block the command
	})
	exited := make(chan int, 1)
	go func() { exited <- p.wait() }()
	var timeout <-chan time.Time
	if command.Timeout > 0 {
		timeout = time.After(command.Timeout)
	}

	ranToEnd := false
	exit.Code = killedCode
	select {
	case exit.Code = <-exited:
		ranToEnd = true
	case <-timeout:
		exit = Exit{Code: 124, TimedOut: true}
	case <-ctx.Done():
		err = ctx.Err()
	case <-s.life.Done():
		err = errClosed
	}
	leftovers := p.kill()
	notes := p.settle()
	if ranToEnd && leftovers {
		notes = append(notes, "Processes that the command left running were ended; only a background command lives on.")
	}

	// A process that the kill could not reach may hold the pipe open.
	giveUp := time.AfterFunc(2*time.Second, func() { _ = p.output.Close() })
	<-copied
	giveUp.Stop()
	_ = p.output.Close()
	if p.locksGit && complaint.ofGitConfig {
		notes = append(notes, "Git could not save a setting, such as a remote or an upstream, because the sandbox locks its config. "+onlyTheUser)
	}
	if note := s.lockNote(p.locked, command.Line, exit.Code != 0, complaint.ofLock && !complaint.ofGitConfig); note != "" {
		exit.Locked, notes = true, append(notes, note)
	}
	exit.Note = strings.Join(notes, "\n")
	return exit, err
}

const onlyTheUser = "To make such a change, the user can run the command in their own shell, or type !! before it."

// killedCode is how a shell reports SIGKILL.
const killedCode = 137

// Close ends every command and job, and removes the temporary folder and the logs.
func (s *Session) Close() error {
	s.end()
	s.mu.Lock()
	runner := s.runner
	s.runner = nil
	s.mu.Unlock()
	if runner == nil {
		return nil
	}
	s.running.Wait()
	return runner.close()
}
