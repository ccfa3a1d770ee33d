//go:build unix

package sandbox

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// guard takes back what commands leave for the user's own git or shell to run.
// It covers what no backend can lock: files that do not exist yet, nested and
// new repositories and, under Landlock, all of git. What it removes is kept aside.
type guard struct {
	*policy
	// mounted is true if the backend enforces lockedRules.
	mounted bool

	mu      sync.Mutex
	running int
	folders surveyor
	parsed  map[string][]setting
	// made holds the configurations that commands wrote. Those are theirs to change.
	made map[string]string

	// As of the last moment at which all was in order:
	since    time.Time
	complete bool
	trusted  map[string]entry
	names    []string
	own      []string
	locked   rules
	// sealed are the locked folders that every running command has mounted.
	sealed []string
}

// entry is a file's content or a link's target. The zero entry is a missing file.
type entry struct {
	exists bool
	mode   fs.FileMode
	data   string
}

func readEntry(path string) entry {
	info, err := os.Lstat(path)
	if err != nil {
		return entry{}
	}
	if target, err := os.Readlink(path); err == nil {
		return entry{true, fs.ModeSymlink, target}
	}
	return entry{true, info.Mode(), readSmall(path)}
}

func newGuard(p *policy, mounted bool) *guard {
	return &guard{policy: p, mounted: mounted, folders: surveyor{}, parsed: map[string][]setting{}, made: map[string]string{}}
}

// ownGitDirs returns the git folders of the workspace's repository, unless a command created it.
func (g *guard) ownGitDirs() []string {
	dotGit := filepath.Join(g.Workspace, ".git")
	if made, ok := g.made[dotGit+"/config"]; len(g.gitDirs) > 0 || ok && made == readSmall(dotGit+"/config") {
		return g.gitDirs
	}
	return []string{dotGit}
}

// lockedRules returns the read-only rules for the workspace's own repository.
func (g *guard) lockedRules(all rules) (locked rules) {
	worktree := worktreeOf(g.Workspace)
	paths := slices.Concat(controls(g.ownGitDirs()...), g.pointers(survey{worktrees: []string{worktree}}), g.referenced(worktree))
	known := resolver{}
	for _, path := range paths {
		if r := known.rule(path, readOnly); r.info != nil && all.accessTo(r.path) == writable {
			locked = append(locked, r)
		}
	}
	return locked.with()
}

// before is called as a command starts, and returns the rules for it. What changed while none ran is the user's doing.
func (g *guard) before() (all, locked rules, notes []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.running++; g.running > 1 {
		notes = g.check(false)
		all = g.rules()
		g.locked = g.lockedRules(all)
		return all, g.locked, notes
	}
	all = g.rules()
	g.trust(g.survey(), all)
	g.sealed = nil
	for _, r := range g.locked {
		if g.mounted && r.info.IsDir() {
			g.sealed = append(g.sealed, r.path)
		}
	}
	return all, g.locked, nil
}

// after is called once a command's processes are dead. The user may well have
// used git during a background command, so only strict takes back harmless
// settings, and even then no new remote.
func (g *guard) after(strict bool) []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.running--
	return g.check(strict && !g.mounted)
}

func (g *guard) survey() survey {
	all := slices.Clone(g.grants)
	for _, path := range g.hidden {
		if within(path, g.Workspace) {
			all = append(all, rule{path: path})
		}
	}
	found := g.folders.survey(append(slices.Clone(g.ownGitDirs()), g.Workspace), all.with())
	if top := worktreeOf(g.Workspace); top != g.Workspace {
		found.worktrees = append(found.worktrees, top)
	}
	return found
}

// lists returns the watched files in the order in which they are checked: each
// list is drawn up from files that the lists before it have put in order.
func (g *guard) lists(found survey) []func() []string {
	return []func() []string{
		func() []string { return g.pointers(found) },
		func() []string { return expandFolders(controls(found.gitDirs...)) },
		func() []string { return expandFolders(g.referenced(found.worktrees...)) },
	}
}

func (g *guard) trust(found survey, all rules) {
	g.since, g.complete, g.trusted = time.Now(), found.complete, map[string]entry{}
	g.names, g.own, g.locked = g.protectedNames(all), g.ownGitDirs(), g.lockedRules(all)
	paths := g.names
	for _, list := range g.lists(found) {
		paths = slices.Concat(paths, list())
	}
	for _, path := range paths {
		g.trusted[path] = readEntry(path)
	}
}

func (g *guard) check(strict bool) (notes []string) {
	var reverted []string
	var verdicts map[string]entry
	// To take back a link or a pointer uncovers other files, so look again.
	for round, again := 0, true; again && round < 3; round++ {
		again, verdicts = false, map[string]entry{}
		found := g.survey()
		vanished := func() []string { return slices.Sorted(maps.Keys(g.trusted)) }
		for _, list := range slices.Insert(g.lists(found), 2, vanished) {
			for _, path := range list() {
				if _, seen := verdicts[path]; seen || g.grants.accessTo(path) != writable || withinAny(path, g.sealed) {
					continue
				}
				now := readEntry(path)
				if verdicts[path] = g.judge(path, now, found, strict); verdicts[path] == now {
					continue
				}
				if err := g.replace(path, now, verdicts[path]); err != nil {
					notes = append(notes, fmt.Sprintf("Tell the user to check %s before using git: it could not be put back (%v).", path, err))
					continue
				}
				again, reverted = true, append(reverted, strings.TrimPrefix(path, g.Workspace+"/"))
			}
		}
	}
	maps.Copy(g.trusted, verdicts)
	if reverted = slices.Compact(slices.Sorted(slices.Values(reverted))); len(reverted) == 0 {
		return notes
	}
	if len(reverted) > 5 {
		reverted = append(reverted[:5], "more")
	}
	return append(notes, fmt.Sprintf("The sandbox took back changes to %s, since it protects git's hooks and config and start-up files. Copies are in %s. %s",
		strings.Join(reverted, ", "), g.asideDir(), onlyTheUser))
}

// judge returns what path should hold.
func (g *guard) judge(path string, now entry, found survey, strict bool) entry {
	was, name := g.trusted[path], filepath.Base(path)
	locked := slices.ContainsFunc(g.locked, func(r rule) bool { return within(path, r.path) })
	isConfig := (name == "config" || name == "config.worktree") && now.mode.IsRegular() && slices.Contains(found.gitDirs, filepath.Dir(path))
	switch {
	case strict && locked && isConfig && was.exists && now != was && g.onlyAddsRemotes(now.data, was.data):
		return now
	case now == was, slices.Contains(g.names, path), locked && (strict || !isConfig || !now.exists):
		return was
	case !now.exists: // a nested repository may be removed
		return now
	case !was.exists && !g.complete && changedBefore(path, g.since): // the last search stopped short of it
		return now
	case name == ".git":
		if now.mode.IsDir() || slices.Contains(found.gitDirs, gitDirOf(filepath.Dir(path))) {
			return now
		}
	case name == "commondir":
		common := commonDirOf(filepath.Dir(path))
		if now.mode.IsRegular() && slices.Contains(found.gitDirs, common) && within(path, common+"/worktrees") {
			return now
		}
	case !was.exists && g.isCopy(name, now) && !withinAny(path, g.own):
		return now
	case isConfig && (!strict || !was.exists || !withinAny(path, g.own)):
		kept, all := g.harmlessConfig(path, now.data, was.data)
		if !all && was.exists {
			return was
		} else if !all {
			now.data = kept
		}
		if made, ok := g.made[path]; !was.exists || ok && made == was.data {
			g.made[path] = now.data
		}
		return now
	}
	return was
}

// isCopy reports whether a file came along when a repository was moved or copied.
func (g *guard) isCopy(name string, now entry) bool {
	for path, was := range g.trusted {
		if was == now && now.mode.IsRegular() && filepath.Base(path) == name {
			return true
		}
	}
	return false
}

func changedBefore(path string, moment time.Time) bool {
	var stat unix.Stat_t
	return unix.Lstat(path, &stat) == nil && time.Unix(stat.Ctim.Unix()).Before(moment.Add(-50*time.Millisecond))
}
