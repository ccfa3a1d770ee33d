package console

import (
	"os"
	"path/filepath"
	"testing"
)

func project(t *testing.T) string {
	dir := t.TempDir()
	for _, folder := range []string{"src", "my docs"} {
		if err := os.Mkdir(filepath.Join(dir, folder), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for name, content := range map[string]string{"main.go": "", "Makefile": "deploy: all\n", "LICENSE": ""} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestShellLinesAndSentences(t *testing.T) {
	dir := project(t)
	for kind, lines := range map[Kind][]string{
		Shell: {
			"ls", "ls -la src", "pwd", "find . -name '*.go'", "find src -type f", "make", "make test", "make -j4 deploy",
			"go test ./...", "go build .", "go mod tidy", "git status", "git checkout main", `git commit -m "fix the bug"`,
			"git push origin main", "git log --oneline | head -5", "rm old.txt", "rm -rf build", "rm LICENSE", "npm test",
			"npm run build", "./x", "./run.sh fast", "du -sh .", "cat main.go | wc -l", "echo done > a.txt", "mkdir build",
			"mv main.go old.go", "grep -rn TODO .", "python3 tool.py input.txt", "python -m pytest", "cd src && ls", "chmod +x run.sh",
			"pip install -r requirements.txt", "git log --oneline | head", "cat main.go | sort | uniq", "npm i", "ps aux",
			"tar xzf a.tgz", "CGO_ENABLED=0 go build ./...", "git switch topic", "chmod 644 main.go", "head -n 5 main.go",
			"ls; pwd", "echo $?", "npm install express", "npm i -D vite react-dom@18", "pip install requests", "uv pip install httpx",
			"python3 -m pip install numpy", "cargo add serde serde-json", "git merge topic", "git push origin topic", "git show 1a2b3c",
			"docker pull redis:7", "npm run test:unit",
		},
		Prompt: {
			"find the bug", "make it faster", "go ahead", "rm the old files", "du coup corrige le test", "go", "make sense",
			"find what's wrong", "git commit the changes", "go test the parser", "npm install fails", "python is slow",
			"cat main.go please", "ls shows nothing?", "rm main.go and update the docs", "rm main.go && update the docs",
			"which file has main", "sort imports", "find bugs.", "./main.go crashes", "git add 所有文件", "make a plan",
			"make all tests pass", "head over to src", "rm -rf the build folder", "/usr/bin/env is missing", "// what is this",
			"ls\nthen explain", "test everything", "quit smoking", "cd into src and build", "touch up main.go for me",
			"go fix it", "Find main.go", "rm unused", "printf output > README.md is garbled", "mv main.go elsewhere", "touch up main.go",
			"npm install dependencies", "pip install required packages", "cargo add error handling", "git revert last commit",
			"git status looks weird", "go fix login bug", "python app.py throws KeyError", "java 17 migration", "make 3 tests",
			"echo the user input back", "rm src LICENSE", "x=1 is wrong", "x=1", "!!! this is broken", "/usr is full",
			"npm is broken", "npm install takes forever", "npm install errors", "git merge conflict", "git checkout new branch",
			"git pull request", "pip install it", "go install docker", "git log looks odd",
		},
	} {
		for _, line := range lines {
			if got := Route(line, dir); got != (Line{kind, line}) {
				t.Errorf("%q: got %v, want kind %d", line, got, kind)
			}
		}
	}
}

func TestRoute(t *testing.T) {
	dir := project(t)
	for typed, want := range map[string]Line{
		" \r":                       {Empty, ""},
		"Exit":                      {Quit, ""},
		"/q":                        {Quit, ""},
		"\uFEFF/ls src\r":           {SlashCommand, "/ls src"},
		"/nonsense":                 {SlashCommand, "/nonsense"},
		"cd ..":                     {SlashCommand, "/path .."},
		"cd my docs":                {SlashCommand, "/path my docs"},
		"! find the bug":            {Shell, "find the bug"},
		"cat @main.go":              {Shell, "cat main.go"},
		"!!vim":                     {HostShell, "vim"},
		"@main.go is wrong":         {Prompt, "main.go is wrong"},
		"see (@src), @LICENSE.":     {Prompt, "see (src), LICENSE."},
		`open @"my docs"`:           {Prompt, `open "my docs"`},
		"create @new.py":            {Prompt, "create new.py"},
		"解释@main.go，谢谢":             {Prompt, "解释main.go，谢谢"},
		"note@mail and me@main.go":  {Prompt, "note@mail and me@main.go"},
		"add @dataclass, @types/fs": {Prompt, "add @dataclass, @types/fs"},
	} {
		if got := Route(typed, dir); got != want {
			t.Errorf("%q: got %v, want %v", typed, got, want)
		}
	}
}
