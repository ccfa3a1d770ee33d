//go:build unix

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"
)

// backend is one way to enforce the rules.
type backend interface {
	// plan adapts the rules, of which git holds those for the workspace's repository.
	plan(all, git rules) plan
	open(ctx context.Context, all rules, network bool) (box, error)
}

// plan is the rules for a box, with two summaries of the disk that they describe.
type plan struct {
	rules rules
	// A box is unsafe once vital has changed. Once minor has, it is renewed only
	// if it is idle, since a new box cannot reach the servers of the old one.
	vital, minor string
}

// box is a running sandbox that commands enter.
type box interface {
	// A background command lasts until its last process ends, not only its shell.
	start(line string, mark int64, background bool) (*process, error)
	close()
}

type openBox struct {
	box
	plan  plan
	users int
	// held keeps the rules' files open, or a file that replaces one could get its inode number.
	held []int
}

func (b *openBox) close() {
	b.box.close()
	for _, fd := range b.held {
		_ = syscall.Close(fd)
	}
}

// runner starts the commands of a session in its two boxes, with and without the network.
type runner struct {
	*policy
	name     string
	backend  backend
	guard    *guard // nil when nothing is enforced
	caches   caches
	lease    lease
	watchdog *watchdog

	mu    sync.Mutex
	boxes map[bool]*openBox
}

func newRunner(ctx context.Context, options Options, dir string) (*runner, error) {
	p := newPolicy(options, dir)
	if options.Backend != "none" && p.rules().accessTo(p.Workspace) == hidden {
		return nil, fmt.Errorf("the workspace %s is in a folder that the sandbox hides: choose another", p.Workspace)
	}
	err := p.makeFolders()
	if err != nil {
		return nil, err
	}
	r := &runner{policy: p, boxes: map[bool]*openBox{}}
	if r.watchdog, err = newWatchdog(p); err != nil {
		return nil, err
	}
	if options.Backend != "none" {
		r.lease = takeLease(p.CacheDir)
		if r.caches, err = newCaches(p); err != nil {
			return nil, errors.Join(err, r.close())
		}
	}
	candidates := []string{options.Backend}
	if options.Backend == "auto" {
		candidates = backends[1:]
	}
	for _, r.name = range candidates {
		if err = r.probe(ctx); err == nil {
			if r.name != "none" {
				r.guard = newGuard(p, r.name != "landlock")
			}
			return r, nil
		}
		r.closeBoxes()
		if ctx.Err() != nil { // an interrupted probe must not lead to a weaker backend
			return nil, errors.Join(ctx.Err(), r.close())
		}
	}
	return nil, errors.Join(fmt.Errorf("the %s sandbox does not work here: %w; choose another with --sandbox", r.name, err), r.close())
}

// probe runs a command, since a backend that is installed may still be forbidden to work.
func (r *runner) probe(ctx context.Context) (err error) {
	switch r.name {
	case "bwrap":
		r.backend, err = newBwrap(r)
	case "landlock":
		r.backend, err = newLandlock(r)
	case "macos":
		r.backend = seatbelt{r}
	case "docker", "podman":
		r.backend = container{r}
	default:
		r.backend = unconfined{r}
	}
	if err != nil {
		return err
	}
	all := r.rules()
	want := r.backend.plan(all, newGuard(r.policy, false).lockedRules(all))
	p, _, err := r.enter(ctx, Command{Line: "true"}, false, want)
	if err != nil {
		return err
	}
	defer p.output.Close()
	defer p.settle()
	defer context.AfterFunc(ctx, func() { p.kill() })()
	output, _ := io.ReadAll(p.output)
	code := p.wait()
	p.kill()
	if code != 0 {
		return errors.Join(ctx.Err(), fmt.Errorf("a test command gave status %d: %s", code, output))
	}
	return nil
}

func (r *runner) start(ctx context.Context, command Command, background bool, locks *locks) (*process, error) {
	if r.guard == nil {
		p, _, err := r.enter(ctx, Command{Line: command.Line}, background, plan{})
		return p, err
	}
	all, git, notes := r.guard.before()
	locked, unlocked := locks.now()
	p, renewed, err := r.enter(ctx, command, background, r.backend.plan(all.withLocks(locked, unlocked), git))
	if err != nil {
		r.guard.after(false)
		return nil, err
	}
	if renewed {
		notes = append(notes, "The sandbox was renewed. Start a background server again to reach it.")
	}
	p.locksGit, p.locked = r.guard.mounted, locked
	leave := p.settle
	p.settle = func() []string { return slices.Concat(notes, leave(), r.guard.after(!background)) }
	return p, nil
}

// enter starts a command in a box that fits the plan. renewed
// reports that running commands were left behind in an older one.
func (r *runner) enter(ctx context.Context, command Command, background bool, want plan) (p *process, renewed bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, err := os.Stat(r.Workspace); err != nil {
		return nil, false, fmt.Errorf("cannot run commands in the workspace: %w", err)
	}
	b := r.boxes[command.Network]
	if b != nil && b.plan.vital == want.vital && (b.plan.minor == want.minor || b.users > 0) {
		p, _ = b.start(command.Line, r.watchdog.nextMark(), background) // a command may have killed the box
	}
	if p == nil {
		if renewed = b != nil && b.users > 0; b != nil && !renewed {
			b.close()
		}
		delete(r.boxes, command.Network)
		b = &openBox{plan: want}
		if b.box, err = r.backend.open(ctx, want.rules, command.Network); err != nil {
			return nil, false, err
		}
		r.boxes[command.Network] = b
		for _, rule := range want.rules.existing() {
			if fd, err := syscall.Open(rule.path, openToHold|syscall.O_CLOEXEC, 0); err == nil {
				b.held = append(b.held, fd)
			}
		}
		if p, err = b.start(command.Line, r.watchdog.nextMark(), background); err != nil {
			return nil, false, err
		}
	}
	b.users++
	p.settle = func() []string {
		r.mu.Lock()
		defer r.mu.Unlock()
		if b.users--; b.users == 0 && r.boxes[command.Network] != b {
			b.close()
		}
		return nil
	}
	return p, renewed, nil
}

// environment returns the variables of a confined command.
func (r *runner) environment(inherit, network bool, more ...string) []string {
	kept, asked := environment(r.Env)
	if !inherit {
		kept = nil
	}
	sources := r.caches.offline
	if network {
		sources = r.caches.online
	}
	return slices.Concat(kept, unattended, r.caches.variables, sources, more, asked)
}

func (r *runner) closeBoxes() {
	for _, b := range r.boxes {
		b.close()
	}
	clear(r.boxes)
}

func (r *runner) close() error {
	r.closeBoxes()
	r.lease.release(maxCacheBytes)
	return r.watchdog.dismiss()
}

// mountPlan is the plan of a backend that mounts each rule. A mount stays with
// the file that it was made on, so it is lost when the user replaces that file.
func mountPlan(all, git rules) plan {
	identity := func(rs rules) string {
		var text []byte
		for _, r := range rs.existing() {
			text = fmt.Appendln(text, r.path, r.info.Sys().(*syscall.Stat_t).Ino)
		}
		return string(text)
	}
	mounts := all.with(git...).existing()
	return plan{rules: mounts.with(mounts.anchors()...), vital: identity(all), minor: identity(git)}
}

// startLimit is how long a box may take to answer.
const startLimit = 20 * time.Second

// unconfined is the backend "none".
type unconfined struct{ *runner }

func (unconfined) plan(_, _ rules) plan { return plan{} }

func (u unconfined) open(ctx context.Context, _ rules, _ bool) (box, error) {
	kept, asked := environment(u.Env)
	return u.supervise(ctx, launch{env: slices.Concat(kept, unattended, asked)})
}
