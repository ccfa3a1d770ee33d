package project

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"miniagentic/internal/permit"
	"miniagentic/internal/sandbox"
	"miniagentic/tool"
)

// Approval is a question for the user.
type Approval struct {
	Kind ApprovalKind
	// Subject is the command line, the tool's name or the file's path.
	Subject string
	// Detail is the rest of what is being approved, such as a tool's arguments.
	Detail string
	// CallID is the id of the model's call, if one led to the question.
	CallID string
	// Sandbox names the backend that will confine a command, or is "none".
	Sandbox string
	// Network is true when a command asks for the network.
	Network bool
	// Check is true for the request's check, which the agent runs of its own
	// accord. A yes lasts for the request, and after a no the request goes on unchecked.
	Check bool
	// Unprotected names the paths that undo has no copy of, and that the command
	// or tool could change all the same.
	Unprotected []string
}

// ApprovalKind says what an [Approval] is about.
type ApprovalKind string

// The kinds of [Approval].
const (
	RunCommand   ApprovalKind = "command"
	CallTool     ApprovalKind = "tool"
	SendSecret   ApprovalKind = "secret"  // a .env file or a private key, to a hosted model
	StartServers ApprovalKind = "servers" // those of a workspace's .mcp.json
)

// Decision is the answer to an [Approval].
type Decision int

// The decisions.
const (
	Deny Decision = iota
	Once
	OnceWithNetwork
	// Always also allows the same subject later in this workspace. The network
	// is never allowed this way.
	Always
)

// ErrNobodyToAsk is the refusal of something that needs approval when nobody
// can give it. An Approve function may return it too.
var ErrNobodyToAsk = errors.New("there is nobody to ask")

// gate is the one place that decides what may happen without a question.
type gate struct {
	opts    Options
	shell   *sandbox.Session
	always  *permit.Store
	notices *Notices
	// unprotected gives the value of [Approval.Unprotected].
	unprotected func(ctx context.Context, sandboxed bool) []string

	// asking keeps the questions of calls that run side by side apart.
	asking    sync.Mutex
	disclosed map[string]bool
	// standing holds the answers that last for the current request: a yes to its check, and a no to anything else.
	standing map[subject]Decision
}

// subject is what a question is about.
type subject struct {
	kind         ApprovalKind
	text, detail string
	network      bool
}

type checkKey struct{}

// AsCheck returns a context in which a command is approved as the request's check.
func AsCheck(ctx context.Context) context.Context { return context.WithValue(ctx, checkKey{}, true) }

// resetAnswers forgets the answers of the last request.
func (g *gate) resetAnswers() {
	g.asking.Lock()
	defer g.asking.Unlock()
	g.standing = map[subject]Decision{}
}

const unconfined = "none"

// command approves a command line, and says whether it gets the network.
func (g *gate) command(ctx context.Context, line string, wantsNetwork bool) (network bool, err error) {
	backend, err := g.shell.Backend(ctx)
	if err != nil {
		return false, err
	}
	allowed := g.opts.Yes && g.yesCovers(backend) || permit.Rules(g.opts.Allow).AllowsCommand(line)
	asksForNetwork := wantsNetwork && !g.opts.AllowNetwork
	question := Approval{Kind: RunCommand, Subject: line, Sandbox: backend, Network: asksForNetwork, Check: ctx.Value(checkKey{}) != nil}
	decision, err := g.decide(ctx, question, line, allowed)
	if err != nil && g.opts.Yes && !g.yesCovers(backend) {
		err = fmt.Errorf("%w (%w)", err, errNoSandbox)
	}
	return err == nil && (wantsNetwork || g.opts.AllowNetwork || decision == OnceWithNetwork), err
}

var errNoSandbox = errors.New("no sandbox works here, so nothing runs unasked unless the sandbox is set to none")

// yesCovers is false when commands would run unconfined without the user having chosen that.
func (g *gate) yesCovers(backend string) bool {
	return backend != unconfined || g.opts.Sandbox.Backend == unconfined
}

func (g *gate) tool(ctx context.Context, name string, args json.RawMessage) error {
	allowed := g.opts.Yes || permit.Rules(g.opts.Allow).AllowsTool(name)
	_, err := g.decide(ctx, Approval{Kind: CallTool, Subject: name, Detail: string(args)}, name, allowed)
	return err
}

// disclose approves the content of a secret file for the model.
func (g *gate) disclose(ctx context.Context, path string) error {
	if !g.opts.Hosted() {
		return nil
	}
	_, err := g.decide(ctx, Approval{Kind: SendSecret, Subject: path}, path, false)
	return err
}

func (g *gate) hasDisclosed(path string) bool {
	g.asking.Lock()
	defer g.asking.Unlock()
	return g.disclosed[path] || g.always.Allows(string(SendSecret), path)
}

// decide asks the user, unless the matter is allowed already; key is what
// Always remembers. A refusal is an error that wraps tool.ErrDeclined.
func (g *gate) decide(ctx context.Context, question Approval, key string, allowed bool) (Decision, error) {
	g.asking.Lock()
	defer g.asking.Unlock()
	allowed = allowed || question.Kind == SendSecret && g.disclosed[question.Subject]
	if !question.Network && (allowed || g.always.Allows(string(question.Kind), key)) {
		return Once, nil
	}

	decision, err := g.ask(ctx, question)
	switch {
	case ctx.Err() != nil:
		return Deny, fmt.Errorf("%w: the user cancelled the request", tool.ErrDeclined)
	case err != nil:
		return Deny, fmt.Errorf("%w: %w", tool.ErrDeclined, err)
	case decision == Deny:
		return Deny, fmt.Errorf("%w by the user; do not try it again or another way", tool.ErrDeclined)
	case decision == Always:
		g.notices.Report(g.always.Remember(string(question.Kind), key))
	}
	if question.Kind == SendSecret {
		if g.disclosed == nil {
			g.disclosed = map[string]bool{}
		}
		g.disclosed[question.Subject] = true
	}
	return decision, nil
}

func (g *gate) ask(ctx context.Context, question Approval) (Decision, error) {
	about := subject{question.Kind, question.Subject, question.Detail, question.Network}
	if decision, answered := g.standing[about]; answered {
		return decision, nil
	}
	if g.opts.Approve == nil {
		return Deny, ErrNobodyToAsk
	}
	question.CallID = tool.ScopeOf(ctx).CallID
	if question.Kind == RunCommand || question.Kind == CallTool {
		question.Unprotected = g.unprotected(ctx, question.Kind == RunCommand)
	}
	decision, err := g.opts.Approve(ctx, question)
	// A no to the check is not a no to the model, should it ask to run the same.
	if err == nil && (decision == Deny) != question.Check {
		g.standing[about] = decision
	}
	return decision, err
}
