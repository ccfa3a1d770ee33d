package steer

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"miniagentic/internal/code"
	"miniagentic/internal/project"
	"miniagentic/internal/steer/check"
	"miniagentic/internal/steer/intent"
	"miniagentic/internal/steer/locate"
	"miniagentic/internal/toolbox"
	"miniagentic/tool"
)

// How long a check may run. Bugs and attempts alike can loop for ever, and
// waiting the full time for each would take longer than all the rest.
const (
	fullTime = 120 * time.Second
	// oneFileTime is the first limit for a single file of tests in a language that needs no compiling.
	oneFileTime = 8 * time.Second
	leastTime   = 4 * time.Second
	brokenTime  = 30 * time.Second
	// slowdown is how many times longer than at first a check may take after an attempt.
	slowdown = 5
)

// checker runs a request's check, and remembers how it went.
type checker struct {
	task *task

	// command is empty until a check has been chosen. given is true if it came from the user.
	command string
	given   bool
	// modelsOwn is the last check that the model has run. It serves if no other is found, since it may cover less.
	modelsOwn string
	// disabled is true once it is clear that there is no check to run.
	// refused is true if that is because it was not allowed to run.
	disabled, refused bool
	limit             time.Duration

	// first is the outcome before the request changed anything, and latest the
	// newest one. Either may be nil. current says that no file has changed since latest.
	first, latest *check.Outcome
	current       bool

	// owed is true if the check failed at first for the reason that the request is
	// about. owedTests, if any, narrows that to some of the failing tests.
	owed      bool
	owedTests []string
	// abandoned says why a change that was asked for has been left undone, although no test demanded it.
	abandoned string
}

// begin settles on the check that the user has given, if any.
func (c *checker) begin(ctx context.Context) {
	t := c.task
	_, canRun := t.project.BuiltIn("run")
	c.disabled, c.command = !canRun || t.request.NoCheck, t.request.Command
	if first := t.request.Parts[0]; c.command == "" && (t.request.AboutFailure || first.Kind == intent.Fix && len(first.Names)+len(first.Paths) == 0) {
		c.command = t.failing
	}
	c.given, t.failing = c.command != "", ""
	if c.given && t.request.Command == "" {
		t.request.AboutFailure = true
	}
	if t.request.AboutFailure && (t.request.Question || t.request.AsksForChange()) {
		c.choose(ctx, nil, nil)
		c.runFirst(ctx)
	}
}

// choose settles on a check for work on some source files and definitions, unless
// there is one: that of AGENTS.md, or else the usual one of such a project.
func (c *checker) choose(ctx context.Context, sources, names []string) {
	if c.disabled || c.command != "" {
		return
	}
	files := c.task.files()
	p := check.Project{Read: files.Text, Sources: sources, Tests: files.Tests(ctx), Users: files.Mentioning(ctx, locate.IsSource, names...)}
	for _, test := range p.Tests {
		isNamed := slices.ContainsFunc(c.task.request.Parts[0].Paths, func(name string) bool { return strings.HasSuffix("/"+test, "/"+name) })
		if isNamed || slices.ContainsFunc(sources, func(source string) bool { return test == source || locate.IsTestOf(test, source) }) {
			p.Users = append(p.Users, test)
		}
	}
	p.Users = slices.Compact(slices.Sorted(slices.Values(p.Users)))
	if c.command = p.Narrow(intent.CheckIn(c.task.project.AgentsFiles())); c.command == "" {
		c.command = p.Usual()
	}
}

// runFirst runs the check before the request's first change.
func (c *checker) runFirst(ctx context.Context) {
	if c.first != nil || c.latest != nil {
		return
	}
	if isOneFile(c.command) && !c.task.turn.Info().Hosted { // a false alarm would cost a hosted model more than the wait
		c.limit = oneFileTime
	}
	began := time.Now()
	if c.first = c.run(ctx); c.first == nil {
		return
	}
	switch took := time.Since(began); {
	case c.first.TimedOut:
		c.limit = min(took, fullTime)
	case c.first.Broken: // it stopped before the tests began
		c.limit = max(brokenTime, slowdown*took)
	default:
		c.limit = max(leastTime, slowdown*took)
	}
}

// run returns the outcome on the files as they are, or nil if there is no check to run.
func (c *checker) run(ctx context.Context) *check.Outcome {
	if c.disabled || c.command == "" {
		return nil
	}
	if c.current {
		return c.latest
	}
	run, _ := c.task.project.BuiltIn("run")
	c.limit = cmp.Or(c.limit, fullTime)
	result, err := c.task.turn.Call(project.AsCheck(ctx), run, toolbox.RunArgs{Command: c.command, Timeout: c.limit.Seconds()})
	if err != nil || result.Exit == nil { // the user has seen why
		c.disabled, c.refused, c.latest = true, true, nil
		return nil
	}
	switch c.note(result); {
	case c.latest.Unavailable && c.first == nil && !c.given:
		c.giveUp("it cannot run here")
	case c.latest.TimedOut && c.first == nil && !c.given && c.limit >= fullTime:
		c.giveUp("it takes over two minutes")
	case c.latest.TimedOut:
		c.limit *= 2 // in case it is only slow
	}
	return c.latest
}

func (c *checker) giveUp(reason string) {
	c.task.notify("`" + c.command + "` will not serve as the check: " + reason + ".")
	c.disabled, c.first, c.latest = true, nil, nil
}

func (c *checker) brokeIt() string {
	return "The check failed with the change that was asked for: " + c.command
}

// note takes in a run of the check, by the harness or by the model.
func (c *checker) note(result tool.Result) {
	_, output, _ := strings.Cut(result.Text, "\n")
	if len(result.Secrets) > 0 { // only a tool's result can carry the mark that keeps it from a hosted model
		output = "(the output quotes a secret file)"
	}
	outcome := check.Read(result.Exit.Code, output, c.task.project.Workspace.Dir())
	c.latest, c.current = &outcome, true
}

// met reports whether an outcome is all that the request has to reach.
func (c *checker) met(o *check.Outcome) bool {
	switch {
	case o == nil || o.Passed:
		return true
	case c.first == nil || o.Worse(*c.first):
		return false
	case !c.owed:
		return true
	}
	return len(c.owedTests) > 0 && !o.Broken && !slices.ContainsFunc(o.Failing, func(test string) bool { return slices.Contains(c.owedTests, test) })
}

// isOneFile reports whether a command has an interpreter run a single file.
func isOneFile(command string) bool {
	words, files := strings.Fields(command), 0
	for _, word := range words {
		if name, _, _ := strings.Cut(word, "::"); code.Language(name) != "" {
			files++
		}
	}
	if files != 1 {
		return false
	}
	program := path.Base(words[0])
	return strings.HasPrefix(program, "python") || program == "pytest" || program == "node"
}
