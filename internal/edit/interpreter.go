package edit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const checkTimeout = 5 * time.Second

const compilePython = `import sys
try:
    compile(sys.stdin.buffer.read().decode("utf-8", "replace"), "<text>", "exec")
except SyntaxError as e:
    sys.exit("SyntaxError: line %s: %s" % (e.lineno, ascii(e.msg)[1:-1]))`

var moduleSyntax = pattern(`(?m)^\s*(?:import[\s{*"']|export\s)`)

func (c Checker) checkPython(ctx context.Context, text string) error {
	_, err := c.interpret(ctx, text, "python3", "-I", "-S", "-W", "ignore", "-c", compilePython)
	return err
}

// checkJavaScript accepts either kind of module, and reports on the likelier.
func (c Checker) checkJavaScript(ctx context.Context, text string) error {
	kinds := []string{"commonjs", "module"}
	if moduleSyntax().MatchString(text) {
		slices.Reverse(kinds)
	}
	var first error
	for _, kind := range kinds {
		output, err := c.interpret(ctx, text, "node", "--check", "--input-type="+kind)
		if err == nil || errors.Is(err, errNoTelling) {
			return err
		}
		if strings.Contains(err.Error(), "token '<'") || strings.Contains(text, "@flow") {
			return errNoTelling // JSX or Flow
		}
		if first == nil {
			_, place, _ := strings.Cut(output, "[stdin]:")
			line, _, _ := strings.Cut(place, "\n")
			first = fmt.Errorf("line %s: %w", strings.TrimSpace(line), err)
		}
	}
	return first
}

// interpret gives text to an interpreter, and returns its output and the
// SyntaxError in that. Nothing untrusted can reach the interpreter: not through
// PATH, a variable such as NODE_OPTIONS, or a file in its working folder.
func (c Checker) interpret(ctx context.Context, text, name string, args ...string) (string, error) {
	var program string
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), c.distrusts)
	for _, folder := range folders {
		if found, err := exec.LookPath(filepath.Join(folder, name)); err == nil && !c.distrusts(found) {
			program = found
			break
		}
	}
	if program == "" {
		return "", errNoTelling
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = filepath.VolumeName(program) + string(filepath.Separator)
	cmd.Env = []string{"PATH=" + strings.Join(folders, string(filepath.ListSeparator))}
	if home := os.Getenv("HOME"); !c.distrusts(home) {
		cmd.Env = append(cmd.Env, "HOME="+home) // version managers need it
	}
	cmd.Stdin = strings.NewReader(text)
	cmd.WaitDelay = 50 * time.Millisecond
	bytes, err := cmd.CombinedOutput()
	if err == nil {
		return "", nil
	}
	output := "\n" + string(bytes)
	_, message, found := strings.CutLast(output, "\nSyntaxError: ")
	if !found {
		return "", errNoTelling
	}
	message, _, _ = strings.Cut(message, "\n")
	return output, errors.New(strings.TrimSpace(message))
}

// distrusts reports whether path is relative, or lies or leads in the untrusted folder.
func (c Checker) distrusts(path string) bool {
	target, err := filepath.EvalSymlinks(path)
	if err != nil || !filepath.IsAbs(path) {
		return true
	}
	untrusted, err := os.Stat(c.Untrusted)
	if err != nil {
		return true
	}
	for _, path := range []string{filepath.Clean(path), target} {
		for below := ""; path != below; below, path = path, filepath.Dir(path) {
			if info, err := os.Stat(path); err == nil && os.SameFile(info, untrusted) {
				return true
			}
		}
	}
	return false
}
