package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

// loadExercism makes a task of each practice exercise in a checkout of exercism/python, if there is one.
func loadExercism(checkout string) ([]task, error) {
	root := os.DirFS(checkout)
	references, err := fs.Glob(root, "exercises/practice/*/.meta/example.py")
	if err != nil {
		return nil, err
	}
	var tasks []task
	for _, reference := range references {
		t, err := exercise(root, path.Dir(path.Dir(reference)))
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}

func exercise(root fs.FS, dir string) (task, error) {
	var failed error
	read := func(name string) []byte {
		data, err := fs.ReadFile(root, name)
		failed = errors.Join(failed, err)
		return data
	}
	matching := func(glob string) []string {
		names, err := fs.Glob(root, dir+"/"+glob)
		failed = errors.Join(failed, err)
		return names
	}

	name := path.Base(dir)
	module := strings.ReplaceAll(name, "-", "_")
	t := task{half: halfOf(name), set: "exercism", name: name, source: module + ".py", test: module + "_test.py"}
	t.command = "python3 -m unittest " + t.test
	t.prompt = fmt.Sprintf(choose(t.id(),
		"Solve this exercise in %s, so that `%s` passes.",
		"Please fill in the stub in %s, following the instructions below. The tests run with `%s`.",
		"Implement %s as described here, and check it with `%s`. Don't change the tests.",
	), t.source, t.command)
	for _, page := range append(matching(".docs/instructions.md"), matching(".docs/instructions.append.md")...) {
		t.prompt += "\n\n" + strings.TrimSpace(string(read(page)))
	}
	for _, file := range matching("*.py") {
		t.files = append(t.files, txtar.File{Name: path.Base(file), Data: read(file)})
	}
	t.judgeByTests(string(read(dir + "/.meta/example.py")))
	return t, failed
}
