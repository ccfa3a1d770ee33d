package check

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"miniagentic/internal/code"
)

// maxNarrowed is the most files or packages that a narrowed command lists.
const maxNarrowed = 6

// Project is what the usual check is worked out from.
type Project struct {
	// Read returns a file's text, and whether there is such a file.
	Read func(path string) (string, bool)
	// Sources are the files that the request is about, if known. Users are the
	// other files, tests among them, that use their code.
	Sources, Users []string
	// Tests are all the test files.
	Tests []string
}

// Usual returns the command with which such a project is tested, narrowed to
// the sources where the runner allows that. It is "" if none is known.
func (p Project) Usual() string {
	files := slices.Concat(p.Sources, p.Tests)
	if len(files) == 0 {
		return ""
	}
	command := ""
	switch file := files[0]; code.Language(file) {
	case "python":
		command = p.pythonCheck()
	case "go":
		command = p.inFolderOf(file, "go.mod", func(root string) string {
			if root != "." {
				return "go test ./..."
			}
			return p.Narrow("go test ./...")
		})
	case "javascript", "typescript":
		command = p.javaScript(file)
	case "rust":
		command = p.inFolderOf(file, "Cargo.toml", func(string) string { return "cargo test" })
	case "java":
		if command = p.inFolderOf(file, "pom.xml", func(string) string { return "mvn -q test" }); command == "" && p.has("gradlew") {
			command = "./gradlew test"
		}
	}
	makefile, _ := p.Read("Makefile")
	for _, target := range []string{"test", "check"} {
		if command == "" && strings.Contains("\n"+makefile, "\n"+target+":") {
			command = "make " + target
		}
	}
	return command
}

// Narrow holds a command that runs all tests to those that concern the sources.
// Any other command is returned as it is.
func (p Project) Narrow(command string) string {
	var chosen []string
	start, isGo := strings.CutSuffix(command, " ./...")
	switch {
	case isGo && strings.HasPrefix(command, "go test"):
		for _, file := range slices.Concat(p.Sources, p.Users) {
			if code.Language(file) == "go" && p.isBuilt(file) {
				chosen = append(chosen, strings.TrimSuffix("./"+path.Dir(file), "/."))
			}
		}
	case strings.HasSuffix(strings.TrimSuffix(command, " -q"), "pytest"):
		chosen = pythonTests(p.Users)
	}
	if chosen = slices.Compact(slices.Sorted(slices.Values(chosen))); len(chosen) == 0 || len(chosen) > maxNarrowed {
		return command
	}
	return start + " " + Quoted(chosen...)
}

// isBuilt reports whether "./..." is sure to take in a Go file. A package that it leaves out may not build at all.
func (p Project) isBuilt(file string) bool {
	for dir := path.Dir(file); dir != path.Dir(dir); dir = path.Dir(dir) {
		if name := path.Base(dir); name == "testdata" || name[0] == '_' || name[0] == '.' || p.has(dir+"/go.mod") {
			return false
		}
	}
	text, _ := p.Read(file)
	return !buildConstraint().MatchString(text)
}

var buildConstraint = pattern(`(?m)^//(?:go:| \+)build `)

// Python returns the command that starts the project's interpreter.
func (p Project) Python() string {
	for _, environment := range []string{".venv", "venv"} {
		if p.has(environment + "/pyvenv.cfg") {
			return environment + "/bin/python"
		}
	}
	return "python3"
}

func (p Project) pythonCheck() string {
	tests, interpreter := pythonTests(p.Users), p.Python()
	if len(tests) == 0 {
		tests = pythonTests(p.Tests)
	}
	if len(tests) == 0 {
		return ""
	}
	text, _ := p.Read(tests[0])
	switch {
	case strings.Contains(text, "pytest") || len(tests) > maxNarrowed:
	case strings.Contains(text, "unittest") && strings.Contains(text, "TestCase") && !strings.Contains(text, "\ndef test") && !p.has("conftest.py"):
		return interpreter + " -m unittest " + Quoted(tests...)
	case !strings.Contains(text, "def test"):
		return interpreter + " " + Quoted(tests[0])
	}
	return p.Narrow(interpreter + " -m pytest -q")
}

func pythonTests(files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		name := path.Base(file)
		return path.Ext(name) != ".py" || !strings.HasPrefix(name, "test") && !strings.HasSuffix(name, "_test.py") || !code.IsTest(file)
	})
}

func (p Project) javaScript(file string) string {
	command := p.inFolderOf(file, "package.json", func(root string) string {
		text, _ := p.Read(path.Join(root, "package.json"))
		var manifest struct{ Scripts struct{ Test string } }
		if json.Unmarshal([]byte(text), &manifest) != nil || manifest.Scripts.Test == "" || strings.Contains(manifest.Scripts.Test, "no test specified") {
			return ""
		}
		runner, _, _ := strings.Cut(manifest.Scripts.Test, " ")
		switch {
		case runner != "node" && !p.has(path.Join(root, "node_modules/.bin", runner)) && !p.has(path.Join(root, "node_modules/.package-lock.json")) && p.usesNodeTest():
			return "node --test" // nothing is installed, and these tests need nothing
		case p.has("pnpm-lock.yaml"):
			return "pnpm test"
		case p.has("yarn.lock") && p.has("node_modules/.yarn-integrity"):
			return "yarn test"
		}
		return "npm test"
	})
	if command == "" && len(p.Tests) == 1 && code.Language(p.Tests[0]) == "javascript" {
		return "node " + Quoted(p.Tests[0])
	}
	return command
}

func (p Project) usesNodeTest() bool {
	return slices.ContainsFunc(p.Tests[:min(len(p.Tests), maxNarrowed)], func(file string) bool {
		text, _ := p.Read(file)
		return strings.Contains(text, "node:test")
	})
}

// inFolderOf returns the command for the nearest folder above file that holds marker.
func (p Project) inFolderOf(file, marker string, command func(root string) string) string {
	for root := path.Dir(file); ; root = path.Dir(root) {
		if p.has(path.Join(root, marker)) {
			if line := command(root); line == "" || root == "." {
				return line
			}
			return "cd " + Quoted("./"+root) + " && " + command(root)
		}
		if root == path.Dir(root) {
			return ""
		}
	}
}

func (p Project) has(file string) bool {
	_, exists := p.Read(file)
	return exists
}

// Quoted keeps the names of files from being read as shell syntax or as options.
func Quoted(paths ...string) string {
	words := make([]string, len(paths))
	for i, name := range paths {
		if strings.HasPrefix(name, "-") {
			name = "./" + name
		}
		words[i], _ = syntax.Quote(name, syntax.LangBash) // it fails only on a NUL, which no path holds
	}
	return strings.Join(words, " ")
}
