package console

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// Shell lines run unasked, so a line counts as one only if every word fits its
// verb. In doubt it goes to the model.
const (
	// Each argument of these is an option, a path or quoted.
	pathVerbs = "ls ll cat cp mv ln rm rmdir find du df head tail wc tree stat file diff sort uniq cut pwd tar unzip sed awk jq curl wget " +
		"gofmt pytest mypy tsc eslint prettier gcc g++ clang javac rustc cmake ps date whoami uname env"
	// These take one free word as well: a name to create or to look for.
	namingVerbs = "mkdir touch chmod grep rg fd which printenv"
	// These take a script, then whatever it takes.
	interpreters = "python python3 node bash sh ruby perl php java"
	// These are too common as words to be commands on their own.
	notAlone = "go find file sort cut head tail touch which diff cat rm"

	makeTargets = "all build check clean fmt install lint run test"

	proseWords = `a an the this that these those it its my me our your i we you is are was be has have does do not and or but
		to of for in on into with from about please again everything something what why how when if then so
		fails failed failing broken breaks crashes hangs works should
		le la les un une des du de ce cet cette ces mon ma mes et ou est pas pour dans sur avec tout tous stp svp`

	// After a subcommand, these are likelier to end a sentence than to be a name.
	notNames = `all dependencies dependency deps packages package modules libraries requirements latest missing unused first now here
		error errors failure issue issues problem problems warnings conflict conflicts output changes branches slow stuck timeout`
)

// subcommands returns the words that may follow a verb that takes subcommands.
// Those in naming may be followed in turn by the name of a package, branch or script.
func subcommands(verb string) (plain, naming string) {
	switch verb {
	case "git":
		return "add am apply bisect blame clean clone commit config describe fetch init ls-files mv pull push reflog remote " +
				"restore rev-parse revert rm shortlog stash status submodule worktree HEAD main master list pop drop",
			"branch checkout cherry-pick diff grep log merge rebase reset show switch tag origin upstream"
	case "go":
		return "build clean env fix fmt generate get install list mod run test version vet work tidy download", "doc tool"
	case "npm", "pnpm", "yarn", "bun", "deno":
		return "audit build ci dev init lint list ls outdated start t test", "add exec i install remove run task uninstall update"
	case "npx":
		return "eslint jest playwright prettier tsc vite vitest test", "run"
	case "cargo":
		return "bench build check clean clippy doc fmt init run test tree update", "add install new remove"
	case "pip", "pip3", "uv", "poetry":
		return "freeze list lock pip sync venv pytest", "add install remove run show uninstall"
	case "docker", "podman":
		return "build compose images ps up down", "exec logs pull run stop"
	case "mvn", "gradle", "dotnet":
		return "build clean compile install package restore run test verify", ""
	case "ruff":
		return "check format", ""
	case "ps":
		return "aux", ""
	case "tar":
		return "xf xzf xvf xzvf cf czf cvf czvf tf tzf", ""
	}
	return "", ""
}

func isShell(line, dir string) bool {
	if strings.Contains(line, "\n") || strings.HasSuffix(line, "?") && !strings.HasSuffix(line, "$?") || hasWord(notAlone, line) {
		return false
	}
	// Most lines are sentences; those need no parsing.
	if first, _ := cutWord(strings.ReplaceAll(line, ";", " ")); !isVerb(first, dir) && !strings.Contains(first, "=") {
		return false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return false
	}
	commands, shell := 0, true
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			verb := call.Args[0].Lit()
			shell = shell && (isVerb(verb, dir) || commands > 0 && !isProse(verb)) && fits(verb, call.Args[1:], dir)
			commands++
		}
		return shell
	})
	return shell && commands > 0
}

func isVerb(word, dir string) bool {
	if strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../") {
		info, err := os.Stat(filepath.Join(dir, word))
		return err != nil || info.Mode().IsRegular() && info.Mode()&0o111 != 0
	}
	plain, _ := subcommands(word)
	return hasWord(pathVerbs, word) || hasWord(namingVerbs, word) || hasWord(interpreters, word) ||
		hasWord("make echo printf cd", word) || plain != ""
}

// fits reports whether the arguments suit the verb.
func fits(verb string, args []*syntax.Word, dir string) bool {
	if len(args) == 0 {
		return true
	}
	first := args[0].Lit()
	plain, naming := subcommands(verb)
	isKnown := func(word string) bool { return hasWord(plain, word) || hasWord(naming, word) }
	free := slices.DeleteFunc(freeWords(args, dir), isKnown)
	switch {
	case hasWord(interpreters, verb) && first == "-m" && len(args) > 1 && isVerb(args[1].Lit(), dir):
		return fits(args[1].Lit(), args[2:], dir)
	case verb == "make":
		return areTargets(free, dir)
	case slices.ContainsFunc(free, isProse):
		return false
	case verb == "echo":
		return true
	case verb == "rm" && len(args) > 1 && !slices.ContainsFunc(args, looksTyped): // "rm old tests"
		return false
	case hasWord(pathVerbs, verb), hasWord(interpreters, verb), verb == "printf":
		return len(free) == 0
	case plain != "":
		return (isKnown(first) || strings.HasPrefix(first, "-")) && (len(free) == 0 || areNames(free, args, plain, naming))
	case verb == "mkdir" || verb == "touch":
		return len(free) == 0 || len(args) == 1
	}
	return len(free) <= 1
}

// areNames reports whether the free words follow a subcommand that takes names.
// Only one of them may be a bare word: "cargo add error handling" is a sentence.
func areNames(free []string, args []*syntax.Word, plain, naming string) bool {
	named, bare := false, 0
	for _, arg := range args {
		switch word := arg.Lit(); {
		case hasWord(naming, word) || hasWord(plain, word):
			named = hasWord(naming, word)
			if bare > 0 {
				return false // "git checkout new branch"
			}
		case !slices.Contains(free, word):
		case !named || hasWord(notNames, strings.ToLower(word)):
			return false
		case !strings.ContainsAny(word, "-@:0123456789"):
			bare++
		}
	}
	return bare <= 1
}

// freeWords returns the arguments that nothing marks as shell.
func freeWords(args []*syntax.Word, dir string) []string {
	var free []string
	afterOption := false
	for _, arg := range args {
		word := arg.Lit()
		isValue := afterOption && !isProse(word)
		if !looksTyped(arg) && !isValue && !exists(dir, word) {
			free = append(free, word)
		}
		afterOption = strings.HasPrefix(word, "-")
	}
	return free
}

// looksTyped reports a word that no sentence would hold: an option, a path, a pattern.
func looksTyped(arg *syntax.Word) bool {
	word := arg.Lit() // empty if quoted or expanded
	return word == "" || word[0] == '-' || strings.HasSuffix(word, "/...") || strings.Trim(word, ".") == "" ||
		!endsClause(word) && strings.ContainsAny(word, "/.*=+~_{\\")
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
