package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"miniagentic/workspace"
)

const instructions = `You are Mini Agentic, a coding agent. Do the task yourself with the tools; do not just describe it.
Look before you answer or change anything, and never guess what a file holds.
Use edit for existing files and write for new ones, then check your work with run.
An edit's result shows the new lines, so do not read the file again.
When you are done, answer briefly, in the user's language.`

const readOnlyInstructions = `You are Mini Agentic, a coding agent in read-only mode: you cannot change files or run commands.
Look with the tools before you answer, and never guess what a file holds.
Answer briefly, in the user's language.`

const skillsPlaceholder = "{SKILLS_METADATA}"

// Sizes in bytes.
const (
	agentsLimit   = 12_000
	agentsMaxFile = 1 << 20
	skillsLimit   = 2500
	notesLimit    = 1500
)

// SystemPrompt returns the instructions, with the skills, the AGENTS.md files and the notes.
func (p *Project) SystemPrompt() string {
	own := instructions
	if p.opts.ReadOnly {
		own = readOnlyInstructions
	}
	opening, skills := cmp.Or(p.opts.SystemPrompt, own), ""
	if p.Skills != nil {
		skills = p.Skills.Prompt(skillsLimit)
		for _, problem := range p.Skills.Problems() {
			p.Notices.Report(problem)
		}
	}
	if strings.Contains(opening, skillsPlaceholder) {
		opening, skills = strings.ReplaceAll(opening, skillsPlaceholder, skills), ""
	}
	sections := []string{
		fmt.Sprintf("%s\nThe platform is %s. Paths are relative to the workspace: %s", opening, runtime.GOOS, p.Workspace.Dir()),
		skills,
		p.AgentsFiles(),
	}
	if p.Notes != nil {
		notes, err := p.Notes.Prompt(notesLimit)
		p.Notices.Report(err)
		sections = append(sections, notes)
	}
	sections = slices.DeleteFunc(sections, func(section string) bool { return section == "" })
	return strings.ToValidUTF8(strings.Join(sections, "\n\n"), "\uFFFD")
}

// AgentsFiles joins the user's AGENTS.md and the repository's, from its root
// down. The nearest matter most, so they get their room first.
func (p *Project) AgentsFiles() string {
	var sections []string
	room := agentsLimit
	add := func(path string, text string, err error) {
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			p.Notices.Report(fmt.Errorf("%s was not used: %w", path, err))
		}
		if len(text) > room {
			p.Notices.Report(fmt.Errorf("%s was cut: the AGENTS.md files may hold %d bytes in all", path, agentsLimit))
			text = text[:strings.LastIndexByte(text[:room], '\n')+1]
		}
		if room -= len(text); text != "" {
			sections = slices.Insert(sections, 0, "Instructions from "+path+":\n"+text)
		}
	}

	text, err := readAgentsFile(p.Workspace)
	add("AGENTS.md", text, err)
	for _, dir := range append(repositoryParents(p.Workspace.Dir()), p.opts.Dirs.Config) {
		if _, err := os.Lstat(filepath.Join(dir, "AGENTS.md")); err != nil {
			continue
		}
		// The user's own file may be a link into their dotfiles; a repository's may not lead out of it.
		cage := workspace.Options{Hidden: p.hidden}
		if dir == p.opts.Dirs.Config {
			cage = workspace.Options{Uncaged: true}
		}
		ws, err := workspace.Open(dir, cage)
		if text = ""; err == nil {
			text, err = readAgentsFile(ws)
			ws.Close()
		}
		add(filepath.Join(dir, "AGENTS.md"), text, err)
	}
	return strings.Join(sections, "\n\n")
}

func readAgentsFile(ws *workspace.Workspace) (string, error) {
	data, err := ws.ReadFile("AGENTS.md", agentsMaxFile)
	if err != nil {
		return "", err
	}
	if target, _ := ws.Target("AGENTS.md"); workspace.IsSecret(target) || workspace.IsPrivateKey(data) {
		return "", errors.New("it leads to a secret file")
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return strings.TrimSpace(strings.ReplaceAll(string(data), "\r\n", "\n")), err
}

// repositoryParents returns the folders above dir as far as its repository's
// root, nearest first. Outside a repository there are none.
func repositoryParents(dir string) []string {
	var parents []string
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return parents
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return nil
		}
		dir, parents = parent, append(parents, parent)
	}
}
