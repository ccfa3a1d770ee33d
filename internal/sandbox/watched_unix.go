//go:build unix

package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The lists in this file name whatever can make the user's own programs run a command's code.

// pointers lists the .git files and links, which say where a git folder is.
func (g *guard) pointers(found survey) (paths []string) {
	for _, worktree := range found.worktrees {
		path := filepath.Join(worktree, ".git")
		if info, err := os.Lstat(path); err == nil && !info.IsDir() {
			paths = append(paths, path)
		}
	}
	return paths
}

// protectedNames lists what no mount can hold: the protected paths that do not
// exist, and the links that lead to the others.
func (g *guard) protectedNames(all rules) (paths []string) {
	for _, r := range all {
		if r.info == nil && r.access != writable {
			paths = append(paths, r.path)
		}
	}
	known, seen := resolver{}, map[string]bool{}
	for _, path := range slices.Concat(g.hidden, g.readOnly) {
		for dir := filepath.Dir(path); dir != path && !seen[path]; path, dir = dir, filepath.Dir(dir) {
			seen[path] = true
			name := filepath.Join(known.rule(dir, readOnly).path, filepath.Base(path))
			if g.grants.accessTo(name) == writable && known.rule(path, readOnly).path != name {
				paths = append(paths, name)
			}
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return g.grants.accessTo(path) != writable })
}

// controls lists what git obeys in git folders.
func controls(gitDirs ...string) (paths []string) {
	for _, dir := range gitDirs {
		paths = append(paths, dir+"/commondir", dir+"/config", dir+"/config.worktree", dir+"/hooks")
	}
	return paths
}

// referenced lists the hook folders and further configuration files that the
// settings of worktrees name, and the targets of those that are links.
func (g *guard) referenced(worktrees ...string) (paths []string) {
	for _, worktree := range worktrees {
		gitDir := gitDirOf(worktree)
		common := commonDirOf(gitDir)
		files := []string{
			gitDir + "/config.worktree", common + "/config", "/etc/gitconfig", g.Home + "/.gitconfig",
			cmp.Or(os.Getenv("XDG_CONFIG_HOME"), g.Home+"/.config") + "/git/config",
		}
		named := []string{common + "/hooks", common + "/config"}
		for i := 0; i < len(files) && i < 100; i++ { // files may include each other
			for _, s := range g.pathSettings(readSmall(files[i])) {
				if strings.HasPrefix(s.value, "~/") {
					s.value = g.Home + s.value[1:]
				}
				if s.key != "core.hookspath" {
					files = append(files, from(filepath.Dir(files[i]), s.value))
					named = append(named, files[len(files)-1])
					continue
				}
				hooks := from(worktree, s.value)
				if filepath.Base(hooks) == "_" { // Husky's stubs run the scripts one folder up
					hooks = filepath.Dir(hooks)
				}
				if !within(worktree, hooks) {
					named = append(named, hooks)
				}
			}
		}
		for _, path := range expandFolders(named) {
			if target := resolve(path); target != path && !within(worktree, target) {
				named = append(named, target)
			}
		}
		paths = append(paths, named[2:]...)
	}
	return paths
}

// steersGit reports whether git would run path, or read settings from it, in the
// workspace or in a repository on the way to path.
func (g *guard) steersGit(path string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	path = resolve(path)
	worktrees, watched := []string{worktreeOf(g.Workspace)}, []string(nil)
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if dir != worktrees[0] && exists(dir+"/.git") {
			worktrees = append(worktrees, dir)
		}
		if isGitDir(dir) {
			watched = append(watched, controls(dir)...)
		}
	}
	// A file system may ignore case.
	return slices.ContainsFunc(append(watched, g.referenced(worktrees...)...), func(top string) bool {
		return within(strings.ToLower(path), strings.ToLower(resolve(top)))
	})
}

func gitCheck(options Options, dir string) func(string) bool {
	return newGuard(newPolicy(options, dir), false).steersGit
}

// pathSettings returns the settings in a configuration that name hooks or includes.
func (g *guard) pathSettings(text string) []setting {
	settings, ok := g.parsed[text]
	if lower := strings.ToLower(text); !ok && (strings.Contains(lower, "hookspath") || strings.Contains(lower, "include")) {
		settings, _ = g.parseConfig(text) // git obeys no file that it cannot read
		settings = slices.DeleteFunc(settings, func(s setting) bool {
			return s.key != "core.hookspath" && (!strings.HasPrefix(s.key, "include") || !strings.HasSuffix(s.key, ".path"))
		})
		g.parsed[text] = settings
	}
	return settings
}

// expandFolders replaces each folder with the files in it, but for git's samples.
func expandFolders(paths []string) (files []string) {
	for _, top := range paths {
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case entry == nil, strings.HasSuffix(path, ".sample"):
			case err != nil, !entry.IsDir(): // git can run what is in a folder that we cannot list
				files = append(files, path)
			}
			return nil
		})
	}
	return files
}
