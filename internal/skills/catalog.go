// Package skills finds skills in the Agent Skills format, lists them for the
// system prompt and opens them on demand.
package skills

import (
	"fmt"
	"path/filepath"
	"slices"

	"miniagentic/workspace"
)

// Options says where skills are. No folder need exist.
type Options struct {
	// Dirs are the user's own folders, absolute, in order of precedence.
	Dirs []string
	// Workspace, if set, adds its .agents/skills and .claude/skills, opened through its cage.
	Workspace *workspace.Workspace
	// Cache is where the built-in skills are unpacked when one is first opened.
	// Commands must be able to read it, and should not be able to write it.
	Cache string
}

// Skill is a skill as it is listed. Its name and description are each one printable line.
type Skill struct {
	Name        string
	Description string
	// Source is the absolute path of its SKILL.md, or "built-in".
	Source string
}

// Catalog is the skills that were found. It is safe for concurrent use.
type Catalog struct {
	installed []installed
	builtIn   []string // those that no installed skill replaces
	problems  []error
	cache     string
}

// installed is a skill on disk.
type installed struct {
	Skill
	open opener
	size int64
}

// Load finds the skills. Of two with one name, the user's own beats the
// workspace's, and either beats a built-in one.
func Load(options Options) *Catalog {
	c := &Catalog{cache: options.Cache}
	for _, dir := range options.Dirs {
		c.add(find(dir, openOwn))
	}
	if w := options.Workspace; w != nil {
		for _, dir := range []string{".agents/skills", ".claude/skills"} {
			c.add(find(w.Abs(dir), openCaged(w)))
		}
	}
	c.builtIn = slices.DeleteFunc(builtInNames(), func(name string) bool { return c.lookUp(name) != nil })
	return c
}

func (c *Catalog) add(skills []installed, problems []error) {
	c.problems = append(c.problems, problems...)
	for _, skill := range skills {
		switch first := c.lookUp(skill.Name); {
		case first == nil:
			c.installed = append(c.installed, skill)
		// One skill is often linked or copied into several folders, which is no problem.
		case first.size != skill.size || first.Description != skill.Description:
			c.problems = append(c.problems, skipped(skill.Source,
				fmt.Errorf("%s already has the name %s; rename one of them", first.Source, skill.Name)))
		}
	}
}

func (c *Catalog) lookUp(name string) *installed {
	for i := range c.installed {
		if c.installed[i].Name == name {
			return &c.installed[i]
		}
	}
	return nil
}

// List returns the installed skills in order of precedence, then the built-in ones.
func (c *Catalog) List() []Skill {
	var all []Skill
	for _, skill := range c.installed {
		all = append(all, skill.Skill)
	}
	for _, name := range c.builtIn {
		all = append(all, builtInSkill(name))
	}
	return all
}

// Problems names each skill or folder that was skipped, and says why.
func (c *Catalog) Problems() []error { return c.problems }

// Open returns a skill's instructions and the absolute path of its folder. In
// the instructions, the paths of the skill's own files are absolute too. The
// error for an unknown name lists the skills that may have been meant.
func (c *Catalog) Open(name string) (body, dir string, err error) {
	name = normalName(name)
	skill := c.lookUp(name)
	if skill == nil {
		if !slices.Contains(c.builtIn, name) {
			return "", "", c.unknown(name)
		}
		root, err := unpack(c.cache)
		if err != nil {
			return "", "", fmt.Errorf("cannot unpack the built-in skills: %w; set MINIAGENTIC_HOME to a folder that can be written", err)
		}
		skill = &installed{Source: filepath.Join(root, name, fileName), open: openOwn}
	}
	if body, err = skill.body(); err != nil {
		return "", "", fmt.Errorf("cannot load %s: %w", skill.Source, err)
	}
	dir = filepath.Dir(skill.Source)
	return withAbsolutePaths(body, dir), dir, nil
}
