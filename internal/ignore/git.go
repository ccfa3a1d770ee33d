package ignore

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// MaxFileSize is how much of an ignore file counts.
const MaxFileSize = 1 << 20

// findRepository returns the top of the working tree that holds dir, and the
// folder with its configuration. Outside a repository they are dir and "".
func findRepository(dir string) (top, gitDir string) {
	for top = dir; ; top = filepath.Dir(top) {
		if gitDir = gitDirOf(top); gitDir != "" {
			return top, gitDir
		}
		if top == filepath.Dir(top) {
			return dir, ""
		}
	}
}

// gitDirOf follows top's .git, which is a file in a submodule or a linked
// worktree, to the folder that holds config and info/exclude.
func gitDirOf(top string) string {
	gitDir := filepath.Join(top, ".git")
	info, err := os.Stat(gitDir)
	if err != nil {
		return ""
	}
	if info.IsDir() {
		return gitDir
	}
	gitDir = resolve(top, strings.TrimPrefix(string(readFile(gitDir)), "gitdir:"))
	return resolve(gitDir, string(readFile(filepath.Join(gitDir, "commondir"))))
}

// globalExcludes returns the path of the file that core.excludesFile names.
func globalExcludes(gitDir string) string {
	home, _ := os.UserHomeDir() // without one, these files are not found
	userDir := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	configs := []string{filepath.Join(userDir, "config"), filepath.Join(home, ".gitconfig")}
	if config := os.Getenv("GIT_CONFIG_GLOBAL"); config != "" {
		configs = []string{config}
	}
	if gitDir != "" {
		configs = append(configs, filepath.Join(gitDir, "config"))
	}
	file := filepath.Join(userDir, "ignore")
	for _, config := range configs {
		file = cmp.Or(excludesFileIn(config), file)
	}
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		return filepath.Join(home, rest)
	}
	return file
}

func excludesFileIn(config string) (file string) {
	inCore := false
	for line := range strings.Lines(strings.TrimPrefix(string(readFile(config)), "\uFEFF")) {
		if header, ok := strings.CutPrefix(strings.TrimSpace(line), "["); ok {
			header, line, _ = strings.Cut(header, "]")
			inCore = strings.EqualFold(header, "core")
		}
		key, value, _ := strings.Cut(line, "=")
		if !inCore || !strings.EqualFold(strings.TrimSpace(key), "excludesfile") {
			continue
		}
		if quoted, ok := strings.CutPrefix(strings.TrimSpace(value), `"`); ok {
			value, _, _ = strings.Cut(quoted, `"`)
		} else if comment := strings.IndexAny(value, "#;"); comment >= 0 {
			value = value[:comment]
		}
		file = strings.ReplaceAll(strings.TrimSpace(value), `\\`, `\`)
	}
	return file
}

// resolve interprets the path that a file in dir holds.
func resolve(dir, path string) string {
	if path = strings.TrimSpace(path); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// readFile returns the start of a regular file, and nothing for anything else.
func readFile(path string) []byte {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	text, _ := io.ReadAll(io.LimitReader(file, MaxFileSize)) // git, too, goes on without it
	return text
}
