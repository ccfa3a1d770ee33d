package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"miniagentic"
)

//go:embed tasks
var taskFiles embed.FS

// task is a txtar archive: the prompt, the workspace's files, and under judge/
// two scripts that the agent never sees.
type task struct {
	group, name, prompt string
	files               []txtar.File
	check, solve        string
}

func loadTasks(pattern string) ([]task, error) {
	names, err := fs.Glob(taskFiles, "tasks/"+pattern+".txtar")
	if err != nil || len(names) == 0 {
		return nil, errors.Join(fmt.Errorf("no task matches %q; try 'tuning/*'", pattern), err)
	}
	var tasks []task
	for _, name := range names {
		data, err := taskFiles.ReadFile(name)
		if err != nil {
			return nil, err
		}
		archive := txtar.Parse(data)
		t := task{group: path.Base(path.Dir(name)), name: strings.TrimSuffix(path.Base(name), ".txtar"), prompt: strings.TrimSpace(string(archive.Comment))}
		for _, file := range archive.Files {
			switch file.Name {
			case "judge/check.sh":
				t.check = string(file.Data)
			case "judge/solve.sh":
				t.solve = string(file.Data)
			default:
				t.files = append(t.files, file)
			}
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}

// stage is the folder of one attempt at a task.
type stage string

func (s stage) workspace() string { return filepath.Join(string(s), "project") }
func (s stage) answer() string    { return filepath.Join(string(s), "answer.txt") }

func (t task) unpack(dir string) error {
	return txtar.Write(&txtar.Archive{Files: slices.Clone(t.files)}, dir)
}

// judge reports whether a script passes in the stage's workspace. It may run
// code that a model wrote, so it gets the agent's sandbox.
func (t task) judge(ctx context.Context, script string, s stage, backend string) (passed bool, output string, err error) {
	original := filepath.Join(string(s), "original")
	if err := errors.Join(os.RemoveAll(original), t.unpack(original)); err != nil {
		return false, "", err
	}
	a, err := miniagentic.New(miniagentic.Options{Workspace: string(s), Sandbox: miniagentic.Sandbox{Backend: backend}})
	if err != nil {
		return false, "", err
	}
	defer a.Close()

	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	var printed strings.Builder
	const preamble = `set -e; export ANSWER="$PWD/answer.txt" ORIGINAL="$PWD/original"; cd project` + "\n{\n"
	code, err := a.Shell(ctx, miniagentic.ShellLine{Command: preamble + script + "} > >(head -c 10000) 2>&1", Output: &printed})
	if errors.Is(err, context.DeadlineExceeded) {
		return false, "the check timed out", nil
	}
	return code == 0 && err == nil, printed.String(), err
}
