package console

import (
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// Shell lines run unasked, so a line counts as one only if every word fits its
// verb. In doubt it goes to the model.
const (
	// Each argument of these is an option, a path or quoted.
	pathVerbs = "ls ll cat rm rmdir find du df head tail wc tree stat file diff sort uniq cut pwd tar unzip sed awk jq curl wget " +
		"gofmt pytest mypy tsc eslint prettier gcc g++ clang javac rustc cmake ps date whoami uname env"
	// These take one free word as well: a name to create or to look for.
	namingVerbs = "mkdir touch cp mv ln chmod grep rg fd which printenv"
	// These take a script, then whatever it takes.
	interpreters = "python python3 node bash sh ruby perl php java"
	// These are too common as words to be commands on their own.
	notAlone = "go find file sort cut head tail touch which diff cat rm"

	makeTargets = "all build check clean fmt install lint run test"

	proseWords = `a an the this that these those it its my me our your i we you is are was be has have does do not and or but
		to of for in on into with from about please again everything something what why how when if then so
		fails failed failing broken breaks crashes hangs works should
		le la les un une des du de ce cet cette ces mon ma mes et ou est pas pour dans sur avec tout tous stp svp`
)

// subcommands returns what may follow a verb that takes one.
func subcommands(verb string) string {
	switch verb {
	case "git":
		return "add am apply bisect blame branch checkout cherry-pick clean clone commit config describe diff fetch grep init log " +
			"ls-files merge mv pull push rebase reflog remote reset restore rev-parse revert rm shortlog show stash status " +
			"submodule switch tag worktree"
	case "go":
		return "build clean doc env fix fmt generate get install list mod run test tool version vet work"
	case "npm", "pnpm", "yarn", "bun", "deno":
		return "add audit build ci dev exec i init install lint list ls outdated remove run start t task test uninstall update"
	case "npx":
		return "eslint jest playwright prettier tsc vite vitest"
	case "cargo":
		return "add bench build check clean clippy doc fmt init new remove run test tree update"
	case "pip", "pip3", "uv", "poetry":
		return "add freeze install list lock pip remove run show sync uninstall venv"
	case "docker", "podman":
		return "build compose exec images logs ps pull run stop"
	case "mvn", "gradle", "dotnet":
		return "build clean compile install package restore run test verify"
	case "ruff":
		return "check format"
	}
	return ""
}

func isShell(line, dir string) bool {
	if strings.Contains(line, "\n") || strings.HasSuffix(line, "?") && !strings.HasSuffix(line, "$?") {
		return false
	}
	// Most lines are sentences; those need no parsing.
	verb, _ := cutWord(line)
	verb, _, _ = strings.Cut(verb, ";")
	if !isVerb(verb, dir) {
		return false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return false
	}
	shell := true
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			shell = shell && fits(call.Args[0].Lit(), freeWords(call.Args[1:], dir), call.Args[1:], dir)
		}
		return shell
	})
	return shell
}

func isVerb(word, dir string) bool {
	if strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../") {
		info, err := os.Stat(filepath.Join(dir, word))
		return err != nil || info.Mode().IsRegular() && info.Mode()&0o111 != 0
	}
	return hasWord(pathVerbs, word) || hasWord(namingVerbs, word) || hasWord(interpreters, word) ||
		hasWord("make echo printf cd", word) || subcommands(word) != ""
}

// fits reports whether the arguments, of which free could be prose, suit the verb.
func fits(verb string, free []string, args []*syntax.Word, dir string) bool {
	if verb == "echo" || verb == "printf" {
		return true
	}
	if verb == "make" {
		return areTargets(free, dir)
	}
	for _, word := range free {
		if isProse(word) {
			return false
		}
	}
	startsFree := len(free) > 0 && free[0] == args[0].Lit()
	switch {
	case len(args) == 0:
		return !hasWord(notAlone, verb)
	case hasWord(pathVerbs, verb):
		return len(free) == 0
	case hasWord(namingVerbs, verb), verb == "cd":
		return len(free) <= 1
	case hasWord(interpreters, verb):
		return !startsFree
	case subcommands(verb) != "":
		first := args[0].Lit()
		return (hasWord(subcommands(verb), first) || strings.HasPrefix(first, "-")) && len(free) <= 4
	}
	return true
}

// freeWords returns the arguments that nothing marks as shell.
func freeWords(args []*syntax.Word, dir string) []string {
	var free []string
	afterOption := false
	for _, arg := range args {
		word := arg.Lit() // empty if quoted or expanded
		isOption := strings.HasPrefix(word, "-")
		isValue := afterOption && !isProse(word)
		if word != "" && !isOption && !isValue && !isMarked(word) && !exists(dir, word) {
			free = append(free, word)
		}
		afterOption = isOption
	}
	return free
}

// isMarked reports a word that no sentence would hold: a path, a pattern, a number.
func isMarked(word string) bool {
	if strings.HasSuffix(word, "/...") || strings.Trim(word, "0123456789") == "" {
		return true
	}
	return !endsClause(word) && strings.ContainsAny(word, "/.*=+~_{\\")
}

func isProse(word string) bool {
	return hasWord(proseWords, strings.ToLower(word)) || endsClause(word) ||
		strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxASCII })
}

func endsClause(word string) bool {
	return word != "" && strings.ContainsAny(word[len(word)-1:], ".,!:")
}

func areTargets(words []string, dir string) bool {
	var makefile []byte
	if info, err := os.Stat(filepath.Join(dir, "Makefile")); err == nil && info.Mode().IsRegular() && info.Size() < 1<<20 {
		makefile, _ = os.ReadFile(filepath.Join(dir, "Makefile")) // unreadable is as good as absent
	}
	for _, word := range words {
		if !hasWord(makeTargets, word) && !strings.Contains("\n"+string(makefile), "\n"+word+":") {
			return false
		}
	}
	return true
}
