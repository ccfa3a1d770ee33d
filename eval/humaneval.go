package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

// problem is a line of HumanEvalPack.
type problem struct {
	ID        string `json:"task_id"`
	Head      string `json:"prompt"` // imports, helpers, the documentation and the signature
	Function  string `json:"entry_point"`
	Buggy     string `json:"buggy_solution"`
	Reference string `json:"canonical_solution"`
	Test      string `json:"test"`
}

var wordings = map[string][]string{
	"fix": {
		"`{command}` fails. Fix the bug in {source}.",
		"There is a bug in {function}. Fix it so that `{command}` passes.",
		"The tests are failing (I run them with `{command}`). Can you find out why and fix the code?",
		"Fix {function} in {source}, and check it with `{command}`. Don't change the tests.",
	},
	"write": {
		"Implement {function} in {source} so that `{command}` passes.",
		"{function} is only a stub. Please write it as its documentation describes. The tests run with `{command}`.",
		"Finish the function in {source}. You can check it with `{command}`.",
		"Write the body of {function}, and make sure that `{command}` succeeds. Don't change the tests.",
	},
}

// loadHumanEval makes a task to fix and a task to write of each problem in a
// checkout of bigcode-project/octopack, if there is one.
func loadHumanEval(checkout string) ([]task, error) {
	var tasks []task
	for _, l := range languages {
		name := filepath.Join(checkout, "evaluation/create/humaneval-x/data", l.folder, "data/humanevalpack.jsonl")
		data, err := os.ReadFile(name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for line := range bytes.Lines(data) {
			var p problem
			if err := json.Unmarshal(line, &p); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			tasks = append(tasks, p.task(l, "fix", p.Buggy), p.task(l, "write", l.stub))
		}
	}
	return tasks, nil
}

func (p problem) task(l language, kind, body string) task {
	number := fmt.Sprintf("%03s", path.Base(p.ID))
	t := task{half: halfOf(number), set: kind + "-" + l.name, name: number, command: l.command, source: l.source, test: l.test}
	t.prompt = strings.NewReplacer("{command}", l.command, "{source}", l.source, "{function}", p.Function).
		Replace(choose(t.id(), wordings[kind]...))
	t.files = append(slices.Clone(l.support),
		txtar.File{Name: l.source, Data: []byte(l.sourceFile(p.Head, body))},
		txtar.File{Name: l.test, Data: []byte(l.testFile(p.Head, p.Test))})
	t.judgeByTests(l.sourceFile(p.Head, p.Reference))
	return t
}
