//go:build unix

package sandbox

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// maxSaved is the most that is read of one of git's files.
const maxSaved = 16 << 20

// readSmall returns the start of a regular file, or nothing. It never waits on a pipe.
func readSmall(path string) string {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := io.ReadAll(io.LimitReader(file, maxSaved))
	return string(data)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// follow returns the path that one of git's pointer files holds, or else otherwise.
func follow(file, prefix, otherwise string) string {
	if target, ok := strings.CutPrefix(strings.TrimRight(readSmall(file), "\r\n"), prefix); ok && target != "" {
		if !filepath.IsAbs(target) {
			target = filepath.Dir(file) + "/" + target
		}
		// Not cleaned first: after a link, ".." is the parent of its target.
		otherwise, _ = filepath.EvalSymlinks(target)
		return cmp.Or(otherwise, "/dev/null")
	}
	return resolve(otherwise)
}

// worktreeOf returns the top of the repository that holds dir, or else dir.
func worktreeOf(dir string) string {
	for top := dir; top != "/"; top = filepath.Dir(top) {
		if exists(filepath.Join(top, ".git")) {
			return top
		}
	}
	return dir
}

// isGitDir goes by the name too, since a folder that lacks a part can be completed later.
func isGitDir(dir string) bool {
	has := func(name string) bool { return exists(filepath.Join(dir, name)) }
	return filepath.Base(dir) == ".git" || has("HEAD") && (has("objects") && has("refs") || has("commondir"))
}

// gitDirOf returns the git folder of a worktree.
func gitDirOf(worktree string) string {
	return follow(filepath.Join(worktree, ".git"), "gitdir: ", filepath.Join(worktree, ".git"))
}

func commonDirOf(gitDir string) string { return follow(filepath.Join(gitDir, "commondir"), "", gitDir) }

// findGitDirs returns the git folders of the repository that holds workspace.
// They become writable, so the workspace's word for where they are is checked.
func findGitDirs(workspace string) []string {
	worktree := worktreeOf(workspace)
	gitDir := gitDirOf(worktree)
	common := commonDirOf(gitDir)
	dotGit := filepath.Join(worktree, ".git")
	switch {
	case !exists(filepath.Join(gitDir, "HEAD")) || !exists(filepath.Join(common, "objects")):
		return nil
	case gitDir == common && (gitDir == dotGit || filepath.Base(gitDir) != ".git"): // else it is another project's
		return []string{gitDir}
	case filepath.Dir(gitDir) == filepath.Join(common, "worktrees") && follow(filepath.Join(gitDir, "gitdir"), "", "/") == dotGit:
		return []string{gitDir, common}
	}
	return nil
}

// setting is one entry of a git configuration file.
type setting struct{ key, value string }

// parseConfig has git read a configuration, since only git knows how git would.
func (p *policy) parseConfig(text string) (settings []setting, err error) {
	git, err := p.program("git")
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(git, "config", "--file", "-", "--no-includes", "--null", "--list")
	cmd.Dir, cmd.Env, cmd.Stdin = "/", []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_DIR=/dev/null"}, strings.NewReader(text)
	output, err := cmd.Output()
	for entry := range strings.SplitSeq(string(output), "\x00") {
		if key, value, valued := strings.Cut(entry, "\n"); valued {
			settings = append(settings, setting{key, value})
		} else if key != "" {
			settings = append(settings, setting{key, "true"})
		}
	}
	return settings, err
}

// harmlessKey matches the settings that name no program and no file, among
// them all that git writes when it creates or clones a repository.
var harmlessKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|eol|sparsecheckout(cone)?)` +
		`|extensions\.(objectformat|refstorage|worktreeconfig|partialclone|relativeworktrees)|user\.(name|email)|(commit|tag)\.gpgsign` +
		`|(color|advice)\..*|pull\.(rebase|ff)|push\.(default|autosetupremote)|fetch\.prune|gc\.auto|init\.defaultbranch|index\.sparse|lfs\.repositoryformatversion` +
		`|remote\..*\.(url|fetch|mirror|promisor|partialclonefilter|tagopt|gh-resolved)` +
		`|branch\..*\.(remote|merge|rebase|description|vscode-merge-base)|submodule\.(.*\.)?(url|active))$`)
})

func (s setting) isHarmless() bool {
	namesHelper := strings.HasSuffix(s.key, ".url") && strings.Contains(s.value, "::")
	return harmlessKey().MatchString(s.key) && !namesHelper
}

// isOfPlainRemote is true for what git remote add writes. With another refspec,
// the user's next fetch could overwrite their branches.
func (s setting) isOfPlainRemote() bool {
	rest, isRemote := strings.CutPrefix(s.key, "remote.")
	name, isFetch := strings.CutSuffix(rest, ".fetch")
	return isRemote && (strings.HasSuffix(rest, ".url") || isFetch && s.value == "+refs/heads/*:refs/remotes/"+name+"/*")
}

// onlyAddsRemotes reports whether a configuration differs from its earlier text
// by nothing but new remotes, and upstreams at old ones for branches that had none.
func (p *policy) onlyAddsRemotes(text, earlier string) bool {
	before, errBefore := p.parseConfig(earlier)
	after, errAfter := p.parseConfig(text)
	sectionOf := func(s setting) string { return s.key[:strings.LastIndex(s.key, ".")+1] }
	rest := slices.DeleteFunc(slices.Clone(after), func(s setting) bool {
		isNew := !slices.ContainsFunc(before, func(old setting) bool { return sectionOf(old) == sectionOf(s) })
		// An upstream at a new remote would send the user's next push there.
		leadsAway := strings.HasSuffix(s.key, ".remote") && !slices.ContainsFunc(before, func(old setting) bool { return old.key == "remote."+s.value+".url" })
		return isNew && s.isHarmless() && !leadsAway && (s.isOfPlainRemote() || strings.HasPrefix(s.key, "branch."))
	})
	return errBefore == nil && errAfter == nil && len(text) < maxSaved && len(rest) < len(after) && slices.Equal(rest, before)
}

// harmlessConfig returns the settings of text, the file at path, that are
// harmless or were in its earlier text, and whether those are all of them.
func (p *policy) harmlessConfig(path, text, earlier string) (kept string, all bool) {
	trusted, _ := p.parseConfig(earlier)
	settings, err := p.parseConfig(text)
	all = err == nil && len(text) < maxSaved
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for _, s := range settings {
		harmless := s.isHarmless() || s.key == "core.worktree" && within(resolve(from(filepath.Dir(path), s.value)), p.Workspace)
		if !harmless && !slices.Contains(trusted, s) {
			all = false
			continue
		}
		dot := strings.LastIndex(s.key, ".")
		section, subsection, nested := strings.Cut(s.key[:max(dot, 0)], ".")
		if nested {
			section += ` "` + escape.Replace(subsection) + `"`
		}
		kept += fmt.Sprintf("[%s]\n\t%s = \"%s\"\n", section, s.key[dot+1:], escape.Replace(s.value))
	}
	return kept, all
}
