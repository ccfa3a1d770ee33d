// Package project wires one workspace: its tools, and around each of them the
// same chain of secrets, approval and undo. It knows no model and no conversation.
package project

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"miniagentic/internal/home"
	"miniagentic/internal/notes"
	"miniagentic/internal/permit"
	"miniagentic/internal/sandbox"
	"miniagentic/internal/skills"
	"miniagentic/internal/toolbox"
	"miniagentic/internal/undo"
	"miniagentic/tool"
	"miniagentic/workspace"
)

// Options are the library's options that concern a workspace, under the same names.
type Options struct {
	Dirs home.Dirs

	SystemPrompt string
	Tools        []tool.Tool
	Without      []string
	ReadOnly     bool

	Approve           func(context.Context, Approval) (Decision, error)
	Yes, AllowNetwork bool
	Allow             []string
	// Sandbox lacks the workspace and the agent's own folders, which Open adds.
	Sandbox sandbox.Options

	Undo, Notes, Skills bool
	// SkillDirs are absolute.
	SkillDirs []string
	MCP       MCP

	// Hosted reports whether tool results are on their way off the user's machines.
	Hosted func() bool
	// Keys are the strings that nothing stored may hold.
	Keys func() []string
}

// Project is everything that belongs to one workspace.
type Project struct {
	Workspace *workspace.Workspace
	// StateDir holds what is stored about the workspace.
	StateDir string
	Shell    *sandbox.Session
	Files    *toolbox.Files
	// Tools are all but those of MCP servers.
	Tools   tool.Set
	Notices Notices

	// Each of these is nil without its option.
	Undo   *undo.Store
	Notes  *notes.Store
	Skills *skills.Catalog

	opts    Options
	hidden  []string // what no tool may read
	gate    *gate
	step    *undo.Step
	between betweenSteps
	told    map[[2]string]bool // by sentence and path
	servers servers
}

// Open wires the workspace in dir. It starts the user's MCP servers, but does not wait for them.
func Open(dir string, opts Options) (*Project, error) {
	// The protected lists depend on the folder's real path, and the cage on them.
	probe, err := workspace.Open(dir, workspace.Options{})
	if err != nil {
		return nil, err
	}
	dir = probe.Dir()
	probe.Close()

	builtInSkills := filepath.Join(opts.Dirs.Cache, "skills")
	policy := opts.Sandbox
	policy.Workspace, policy.CacheDir = dir, opts.Dirs.Cache
	policy.Own = slices.Concat([]string{opts.Dirs.Config, opts.Dirs.State}, policy.Own)
	policy.Readable = slices.Concat(policy.Readable, opts.SkillDirs, []string{builtInSkills})

	p := &Project{opts: opts, StateDir: opts.Dirs.Workspace(dir), told: map[[2]string]bool{}}
	policy.TookBack, policy.JobEnded = p.keepTakenBack, p.jobEnded
	if p.Shell, err = sandbox.New(policy); err != nil {
		return nil, err
	}
	hidden, readOnly := sandbox.Protected(policy)
	p.hidden = hidden
	if p.Workspace, err = workspace.Open(dir, workspace.Options{Hidden: hidden, ReadOnly: readOnly, Readable: []string{p.Shell.LogDir()}}); err != nil {
		return nil, err
	}

	p.gate = &gate{opts: opts, shell: p.Shell, always: permit.Open(p.StateDir), notices: &p.Notices, unprotected: p.unprotected, standing: map[subject]Decision{}}
	if opts.Undo {
		skip := append(slices.Clone(hidden), opts.Dirs.Cache)
		p.Undo = undo.Open(undo.Options{Dir: filepath.Join(p.StateDir, "undo"), Workspace: dir, Skip: skip, JobsRunning: p.jobsRunning})
	}
	if opts.Notes {
		p.Notes = notes.Open(p.StateDir, p.Workspace)
	}
	if opts.Skills && !opts.ReadOnly {
		p.Skills = skills.Load(skills.Options{Dirs: opts.SkillDirs, Workspace: p.Workspace, Cache: builtInSkills})
	}
	p.Files = toolbox.NewFiles(p.Workspace, toolbox.FileOptions{Disclose: p.gate.disclose, BeforeWrite: p.beforeWrite, AfterWrite: p.afterWrite})
	if err := p.chooseTools(); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	p.connectUsersServers()
	return p, nil
}

func (p *Project) chooseTools() error {
	f := p.Files
	own := tool.Set{f.Tree(), f.Ls(), f.Find(), f.Grep(), f.Read(), f.Edit(), f.Write(), f.Mkdir(), toolbox.Run(p.Shell)}
	if p.Notes != nil {
		own = append(own, toolbox.Note(p.Notes))
	}
	if p.Skills != nil {
		own = append(own, toolbox.Skill(p.Skills, p.Workspace.AllowRead))
	}
	for _, t := range own {
		if !slices.Contains(p.opts.Without, t.Name) {
			p.Tools = append(p.Tools, p.chain(t, builtIn))
		}
	}
	for _, t := range p.opts.Tools {
		if _, taken := p.Tools.Find(t.Name); taken {
			return fmt.Errorf("there are two tools named %q; rename yours, or list the built-in one in Without", t.Name)
		}
		p.Tools = append(p.Tools, p.chain(t, outside))
	}
	if p.opts.ReadOnly {
		p.Tools = slices.DeleteFunc(p.Tools, func(t tool.Tool) bool { return t.Effect != tool.Reads })
	}
	return nil
}

// BuiltIn returns the built-in tool of that name, if the model is offered it.
func (p *Project) BuiltIn(name string) (tool.Tool, bool) {
	if slices.Contains(p.opts.Without, name) {
		return tool.Tool{}, false
	}
	return p.Tools.Find(name)
}

// CheckUnattended refuses to run a command with nobody watching on a backend
// that would leave it unconfined, unless the user has chosen that.
func (p *Project) CheckUnattended(backend string) error {
	if p.gate.yesCovers(backend) {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrNobodyToAsk, errNoSandbox)
}

// Close stops the servers and background commands, and releases the files.
func (p *Project) Close() error {
	p.servers.close()
	err := p.Shell.Close()
	if p.Undo != nil {
		err = errors.Join(err, p.Undo.Close())
	}
	return errors.Join(err, p.Workspace.Close())
}
