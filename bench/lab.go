package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Build builds mini-agentic as a release is built.
func Build(program string) error {
	build := exec.Command("go", "build", "-trimpath", "-ldflags", "-s -w", "-o", program, "miniagentic/cmd/mini-agentic")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	return Do(build)
}

// Do runs cmd, and puts its output in any error.
func Do(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%v: %w\n%s", cmd.Args, err, output)
	}
	return nil
}

// File gives the path of file n of a [Repository], and the line that ends it and is in no other.
func File(n int) (path, lastLine string) {
	return fmt.Sprintf("package%d/file%d.go", n/20, n), fmt.Sprintf("the end of file %d.", n)
}

// Repository makes dir a git repository of 500 files of 20 lines.
func Repository(dir string) error {
	for n := range 500 {
		path, lastLine := File(n)
		path = filepath.Join(dir, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		text := strings.Repeat(fmt.Sprintln("// a line of file", n), 19) + "// " + lastLine + "\n"
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	for _, args := range []string{"init -q", "add .", "-c user.name=bench -c user.email=bench@example.com commit -qm start"} {
		if err := Do(exec.Command("git", append([]string{"-C", dir}, strings.Fields(args)...)...)); err != nil {
			return err
		}
	}
	return nil
}
