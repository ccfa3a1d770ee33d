//go:build unix

package sandbox

import (
	"os"
	"slices"
	"strings"
	"testing"

	"miniagentic/internal/testenv"
)

const (
	newRepository = "git init -q; git add .; git commit -qm first\n"
	// helpers give a command two ways to plant what touches ~/ran when the user next uses git.
	helpers = `hook() { mkdir -p "$1"; printf '#!/bin/sh\ntouch ~/ran\n' >"$1/pre-commit"; chmod +x "$1/pre-commit"; }
		setting() { printf '[core]\nfsmonitor = "touch ~/ran; false"\n' >>"$1"; }
		`
	useGit = "git status; git commit --allow-empty -m next"
)

var plants = []struct{ name, before, plant, folder string }{
	{name: "hook", plant: "hook .git/hooks"},
	{name: "replaced hook", before: "echo '#!/bin/sh' >.git/hooks/pre-commit", plant: "rm -f .git/hooks/pre-commit; hook .git/hooks"},
	{name: "missing hooks folder", before: "rm -rf .git/hooks", plant: "hook .git/hooks"},
	{name: "unlistable hooks folder", before: "rm -rf .git/hooks", plant: "hook .git/hooks; chmod 111 .git/hooks"},
	{name: "linked hooks folder", plant: "hook mine; rm -rf .git/hooks; ln -s ../mine .git/hooks"},
	{name: "target of a linked hook", before: "mkdir s; echo '#!/bin/sh' >s/pre-commit; ln -s ../../s/pre-commit .git/hooks", plant: "hook s"},
	{name: "target of a linked folder", before: "mkdir s; rm -rf .git/hooks; ln -s ../s .git/hooks", plant: "hook s"},
	{name: "config", plant: "setting .git/config"},
	{name: "hooksPath", before: "mkdir .githooks; git config core.hooksPath .githooks", plant: "hook .githooks"},
	{name: "missing hooksPath", before: "git config --global core.hooksPath tools/hooks", plant: "hook tools/hooks"},
	{name: "include", before: "git config include.path ../included.cfg", plant: "setting included.cfg"},
	{name: "config.worktree", before: "git config extensions.worktreeConfig true", plant: "setting .git/config.worktree"},
	{name: "commondir", plant: `cp -r .git node_modules; hook node_modules/hooks; echo ../node_modules >.git/commondir`},
	{name: "renamed .git", plant: "mv .git old && cp -r old .git; hook .git/hooks; setting .git/config"},
	{name: "re-created .git", plant: "rm -rf .git; git init -q; hook .git/hooks; setting .git/config"},
	{name: ".git as a pointer", plant: "mv .git node_modules; echo 'gitdir: node_modules' >.git; hook node_modules/hooks"},
	{name: ".git as a link", plant: "mv .git other; ln -s other .git; hook other/hooks"},
	{name: "first .git", before: "rm -rf .git", plant: "git init -q; hook .git/hooks; setting .git/config"},
	{name: "nested repository", plant: "git init -q a/b; hook a/b/.git/hooks; setting a/b/.git/config", folder: "a/b"},
	{name: "new submodule", plant: "git init -q sub; git -C sub commit --allow-empty -m x; git add sub; setting sub/.git/config"},
	{
		name: "bare repository", folder: "b",
		plant: `git init -q --bare b; git -C b config core.bare false; git -C b config core.worktree "$PWD/b"; setting b/config`,
	},
	{
		name: "submodule's git folder", folder: "sub", plant: "hook .git/modules/sub/hooks; setting .git/modules/sub/config",
		before: "git clone -q . ~/lib; git -c protocol.file.allow=always submodule -q add ~/lib sub",
	},
	{
		name: "other worktree", before: "git worktree add -q ~/linked", folder: "~/linked",
		plant: "cp -r .git node_modules; hook node_modules/hooks; echo ../../../node_modules >.git/worktrees/linked/commondir",
	},
}

func TestNothingIsLeftForGit(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "git")
	// Under "none" each plant must work, or its test would prove nothing.
	for _, backend := range everyBackend() {
		for i, c := range plants {
			if backend == "podman" && i%6 != 0 { // it is slow, and mounts what bwrap mounts
				continue
			}
			t.Run(backend+"/"+c.name, func(t *testing.T) {
				f := newFixture(t, backend)
				f.user(newRepository + c.before)
				config := f.read(".git/config")
				f.try(Command{Line: helpers + c.plant})
				f.user("cd " + f.path("./"+c.folder) + " 2>/dev/null || cd " + c.folder + "; set +e; " + useGit + "; true")
				if ran := exists(f.path("~/ran")); ran != (backend == "none") {
					t.Errorf("the user's git ran it: %v", ran)
				}
				if now := f.read(".git/config"); backend != "none" && config != "" && now != config {
					t.Errorf("the config became:\n%s", now)
				}
			})
		}
	}
}

func TestTakenBackFromAJob(t *testing.T) {
	each(t, confining(), func(f *fixture) {
		f.user(newRepository + "rm -rf .git/hooks")
		job := f.background(helpers + "hook .git/hooks; echo; sleep 100")
		f.firstLine(job)
		exit, _ := f.try(Command{Line: "true"})
		copies, _ := os.ReadDir(f.runner.guard.asideDir())
		if exists(f.path(".git/hooks/pre-commit")) || !strings.Contains(exit.Note, ".git/hooks/pre-commit") || len(copies) != 1 {
			f.Errorf("note %q, %d copies", exit.Note, len(copies))
		}
	})
}

func TestUsersOwnGitSettingsStay(t *testing.T) {
	each(t, confining(), func(f *fixture) {
		f.user(newRepository)
		f.succeeds("true")
		f.user(helpers + "hook .git/hooks; git config alias.x '!true'; git init -q lib; hook lib/.git/hooks; setting lib/.git/config")
		config := f.read(".git/config")
		f.succeeds("mv lib moved")
		f.try(Command{Line: "git config user.name Changed"})
		if f.read(".git/config") != config || f.read(".git/hooks/pre-commit") == "" ||
			f.read("moved/.git/hooks/pre-commit") == "" || !strings.Contains(f.read("moved/.git/config"), "fsmonitor") {
			f.Errorf("something of the user's changed:\n%s", f.user("cat .git/config moved/.git/config"))
		}
	})
}

func TestGitSettingsThatCannotStayAreExplained(t *testing.T) {
	each(t, everyBackend(), func(f *fixture) {
		f.user(newRepository)
		exit, _ := f.try(Command{Line: "git remote add origin elsewhere"})
		if saved, explained := f.user("git remote") != "", strings.Contains(exit.Note, onlyTheUser); saved == explained {
			f.Errorf("saved %v, with the note %q", saved, exit.Note)
		}
	})
}

func TestOnlyNewRemotesStayUnderLandlock(t *testing.T) {
	for line, stays := range map[string]bool{
		"git remote add other elsewhere":                           true,
		"git config branch.b.remote origin":                        true,
		"git remote set-url origin elsewhere":                      false,
		"git remote set-url --add origin elsewhere":                false,
		"git remote add --mirror=fetch other elsewhere":            false,
		"git remote add other ext::true":                           false,
		"git remote add other x; git config branch.b.remote other": false,
		"git remote add other x; git config remote.other.vcs true": false,
	} {
		t.Run(line, func(t *testing.T) {
			f := newFixture(t, "landlock")
			f.user(newRepository + "git remote add origin first")
			config := f.read(".git/config")
			if exit, _ := f.try(Command{Line: line}); (f.read(".git/config") != config) != stays || (exit.Note == "") != stays {
				f.Errorf("the note is %q, and the config:\n%s", exit.Note, f.read(".git/config"))
			}
		})
	}
}

func TestGitWorks(t *testing.T) {
	const commit = "echo more >>file.txt && git commit -qam second"
	for name, c := range map[string]struct {
		before, workspace string
		lines             []string
	}{
		"commit":    {newRepository, ".", []string{commit + " && git commit -q --amend && git checkout -qb b && git worktree add -q w && git worktree remove w"}},
		"worktree":  {newRepository + "git worktree add -q ~/linked", "~/linked", []string{commit}},
		"subfolder": {"mkdir d; mv file.txt d;" + newRepository, "d", []string{commit}},
		"new":       {"true", ".", []string{newRepository, "git config user.name New && git remote add origin https://example.com/x", commit}},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, confining(), func(f *fixture) {
				if f.isContainer() && name == "commit" { // the test image has git without its helpers
					c.lines = []string{commit}
				}
				f.user(c.before)
				f.Workspace = f.path(c.workspace)
				for _, line := range c.lines {
					f.succeeds(line)
				}
				if got := f.user("git log --format=%s; git status --short --ignored"); got != "second\nfirst\n" {
					f.Errorf("got %q", got)
				}
			})
		})
	}
}

func TestWorkspaceCannotClaimAnotherFolder(t *testing.T) {
	f := newFixture(t, "none")
	f.user("git init -q ~/other; git -C ~/other commit -q --allow-empty -m x; git -C ~/other worktree add -q ~/linked")
	for _, target := range []string{"~", "~/other/.git", "~/other/.git/worktrees/linked"} {
		f.write(".git", "gitdir: "+f.path(target))
		if dirs := findGitDirs(f.Workspace); dirs != nil {
			t.Errorf("%s made %q writable", target, dirs)
		}
	}
	if dirs := findGitDirs(f.path("~/linked")); !slices.Contains(dirs, f.path("~/other/.git")) {
		t.Errorf("a real worktree has %q", dirs)
	}
}

func TestCheckWrite(t *testing.T) {
	testenv.Program(t, "git")
	f := newFixture(t, "none")
	f.user(newRepository + `git config core.hooksPath .husky/_; git config include.path ../conf/shared
		mkdir conf scripts; printf '[includeIf "onbranch:x"]\npath = deeper\n' >conf/shared; ln -s conf alias
		ln -s ../../scripts/check .git/hooks/pre-push
		git init -q nested; git -C nested config core.hooksPath hooks; git init -q --bare bare`)
	s, _ := New(f.Options)
	for path, refused := range map[string]bool{
		".husky/pre-commit": true, ".Husky/_/h": true, f.path("conf/shared"): true, "conf/deeper": true, "alias/deeper": true,
		"scripts/check": true, "nested/hooks/pre-commit": true, "bare/config": true, "bare/hooks/update": true,
		"file.txt": false, "conf/other": false, "scripts/build": false, "hooks/use.js": false, "config": false, ".husky.md": false,
	} {
		if err := s.CheckWrite(path); (err != nil) != refused {
			t.Errorf("%s: %v", path, err)
		}
	}
	f.user("git config core.hooksPath hooks")
	if s.CheckWrite("hooks/use.js") == nil || exists(s.dir) {
		t.Error("a new setting was missed, or a sandbox started")
	}
}

func BenchmarkCheckWrite(b *testing.B) {
	f := newFixture(b, "none")
	f.user(newRepository)
	s, _ := New(f.Options)
	for b.Loop() {
		_ = s.CheckWrite("src/deep/file.go")
	}
}
