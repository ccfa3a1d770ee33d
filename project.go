package miniagentic

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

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

// project is everything that belongs to one workspace.
type project struct {
	opts     Options
	ws       *workspace.Workspace
	hidden   []string // what no tool may read
	stateDir string
	shell    *sandbox.Session
	gate     *gate
	changes  *changes
	files    *toolbox.Files
	notes    *notes.Store    // nil without Options.Notes
	skills   *skills.Catalog // nil without Options.Skills
	servers  servers
	tools    tool.Set // all but the servers'
	notices  *notices
}

func openProject(dir string, opts Options, dirs home.Dirs, hosted func() bool) (*project, error) {
	// The protected lists depend on the folder's real path, and the cage on them.
	probe, err := workspace.Open(dir, workspace.Options{})
	if err != nil {
		return nil, err
	}
	dir = probe.Dir()
	probe.Close()

	policy := sandboxOptions(dir, opts, dirs)
	p := &project{opts: opts, stateDir: dirs.Workspace(dir), notices: &notices{}}
	if p.shell, err = sandbox.New(policy); err != nil {
		return nil, err
	}
	hidden, readOnly := sandbox.Protected(policy)
	p.hidden = hidden
	if p.ws, err = workspace.Open(dir, workspace.Options{Hidden: hidden, ReadOnly: readOnly, Readable: []string{p.shell.LogDir()}}); err != nil {
		return nil, err
	}

	p.gate = &gate{opts: opts, shell: p.shell, always: permit.Open(p.stateDir), hosted: hosted, notices: p.notices}
	p.changes = &changes{notices: p.notices}
	if opts.Undo {
		skip := append(slices.Clone(hidden), dirs.Cache)
		p.changes.store = undo.Open(undo.Options{Dir: filepath.Join(p.stateDir, "undo"), Workspace: dir, Skip: skip})
	}
	if opts.Notes {
		p.notes = notes.Open(p.stateDir, p.ws)
	}
	if opts.Skills && !opts.ReadOnly {
		p.skills = loadSkills(p.ws, opts, dirs)
	}
	p.files = toolbox.NewFiles(p.ws, toolbox.FileOptions{
		Disclose: p.gate.disclose, BeforeWrite: p.beforeWrite, AfterWrite: p.changes.afterWrite,
	})
	if err := p.chooseTools(opts); err != nil {
		return nil, errors.Join(err, p.close())
	}
	p.connectUsersServers()
	return p, nil
}

// beforeWrite keeps the file tools from git's hooks, wherever those are, as the sandbox keeps commands.
func (p *project) beforeWrite(path string) error {
	if err := p.shell.CheckWrite(path); err != nil {
		return err
	}
	return p.changes.beforeWrite(path)
}

func sandboxOptions(dir string, opts Options, dirs home.Dirs) sandbox.Options {
	userHome, _ := os.UserHomeDir() // without one, there is nothing in it to protect
	return sandbox.Options{
		Backend:   opts.Sandbox.Backend,
		Workspace: dir,
		Home:      userHome,
		Own:       slices.Concat([]string{dirs.Config, dirs.State}, absolute(opts.Protect...), absolute(opts.MCP.File)),
		CacheDir:  dirs.Cache,
		Writable:  opts.Sandbox.Writable,
		Readable:  slices.Concat(opts.Sandbox.Readable, skillFolders(opts), []string{builtInSkillsDir(dirs)}),
		Env:       opts.Sandbox.Env,
		Image:     opts.Sandbox.Image,
	}
}

// absolute makes the user's paths absolute, and leaves out empty ones.
func absolute(paths ...string) (all []string) {
	for _, path := range paths {
		if abs, err := filepath.Abs(home.Expand(path)); path != "" && err == nil {
			all = append(all, abs)
		}
	}
	return all
}

func (p *project) chooseTools(opts Options) error {
	f, vouch := p.files, p.gate.vouch
	p.tools = tool.Set{
		f.Tree(), f.Ls(), vouch(f.Find()), vouch(f.Grep()), vouch(f.Read()),
		vouch(p.keepKeys(f.Edit())), vouch(p.keepKeys(f.Write())), f.Mkdir(),
		p.watchOutput(toolbox.Run(toolbox.RunOptions{Session: p.shell, Approve: p.gate.command, Around: p.changes.around})),
	}
	if p.notes != nil {
		p.tools = append(p.tools, p.withoutKeys(toolbox.Note(p.notes)))
	}
	if p.skills != nil {
		p.tools = append(p.tools, toolbox.Skill(p.skills, p.ws.AllowRead))
	}
	p.tools = slices.DeleteFunc(p.tools, func(t tool.Tool) bool { return slices.Contains(opts.Without, t.Name) })

	for _, t := range opts.Tools {
		if _, taken := p.tools.Find(t.Name); taken {
			return fmt.Errorf("there are two tools named %q; rename yours, or list the built-in one in Without", t.Name)
		}
		p.tools = append(p.tools, p.guard(t))
	}
	if opts.ReadOnly {
		p.tools = slices.DeleteFunc(p.tools, func(t tool.Tool) bool { return t.Effect != tool.Reads })
	}
	return nil
}

// guard puts approval and undo around a tool that knows of neither.
func (p *project) guard(t tool.Tool) tool.Tool {
	if t.Effect != tool.Executes && t.Effect != tool.Writes {
		return t
	}
	return t.Around(func(ctx context.Context, args json.RawMessage) (result tool.Result, err error) {
		if t.Effect == tool.Executes {
			if err := p.gate.tool(ctx, t.Name, args); err != nil {
				return tool.Result{}, err
			}
		}
		unsaved := p.changes.around(ctx, func() { result, err = t.Call(ctx, args) })
		return result, errors.Join(unsaved, err)
	})
}

func (p *project) close() error {
	p.servers.close()
	return errors.Join(p.shell.Close(), p.changes.close(), p.ws.Close())
}

// notices holds what the user should know until a request can yield it.
type notices struct {
	mu      sync.Mutex
	pending []string
}

func (n *notices) report(err error) {
	if err != nil {
		n.mu.Lock()
		defer n.mu.Unlock()
		if !slices.Contains(n.pending, err.Error()) {
			n.pending = append(n.pending, err.Error())
		}
	}
}

func (n *notices) take() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	taken := n.pending
	n.pending = nil
	return taken
}
