package miniagentic

import (
	"path/filepath"

	"miniagentic/internal/home"
	"miniagentic/internal/skills"
	"miniagentic/workspace"
)

// Skill is a set of instructions that the model can load when it needs them.
type Skill struct {
	Name, Description string
	// Source is the path of its SKILL.md, or "built-in".
	Source string
}

// Skills lists the skills on offer, and says why any others were skipped.
func (a *Agent) Skills() (offered []Skill, problems []error) {
	if a.project.skills == nil {
		return nil, nil
	}
	for _, skill := range a.project.skills.List() {
		offered = append(offered, Skill(skill))
	}
	return offered, a.project.skills.Problems()
}

func skillFolders(opts Options) []string {
	if !opts.Skills {
		return nil
	}
	return append(absolute(opts.SkillDirs...), absolute("~/.agents/skills", "~/.claude/skills")...)
}

func builtInSkillsDir(dirs home.Dirs) string { return filepath.Join(dirs.Cache, "skills") }

func loadSkills(ws *workspace.Workspace, opts Options, dirs home.Dirs) *skills.Catalog {
	return skills.Load(skills.Options{Dirs: skillFolders(opts), Workspace: ws, Cache: builtInSkillsDir(dirs)})
}
