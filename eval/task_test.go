package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"miniagentic/internal/testenv"
)

func madeUpData(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	archive, err := txtar.ParseFile("testdata/data.txtar")
	if err == nil {
		err = txtar.Write(archive, dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func mustPick(t *testing.T, data, globs string) []task {
	t.Helper()
	tasks, err := loadTasks(data)
	if err == nil {
		tasks, err = pick(tasks, globs, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	return tasks
}

func TestEveryCheckFailsUntouchedAndPassesSolved(t *testing.T) {
	testenv.Program(t, "bash")
	for _, task := range mustPick(t, madeUpData(t), "*/small-*,*/*-007,*/exercism-*,tuning/real-bug-command-go") {
		t.Run(task.fullName(), func(t *testing.T) {
			t.Parallel()
			for _, program := range []string{"python3", "node"} {
				if strings.Contains(task.check, program) {
					testenv.Program(t, program)
				}
			}
			task.patience = 2 * time.Minute // Go's build cache may be cold
			if flaw, err := (stage{t.TempDir(), "none"}).verify(t.Context(), task); flaw != "" || err != nil {
				t.Fatal(flaw, err)
			}
		})
	}
}

func TestAProblemIsInOneHalf(t *testing.T) {
	tasks := mustPick(t, madeUpData(t), "*/*-007")
	if len(tasks) != 6 || slices.ContainsFunc(tasks, func(other task) bool { return other.half != tasks[0].half }) {
		t.Fatal(tasks)
	}
}

func TestAPackageIsInOneHalf(t *testing.T) {
	halves := map[string]string{}
	for _, task := range mustPick(t, t.TempDir(), "*/real-*") {
		if half, ok := halves[task.library.name]; ok && half != task.half {
			t.Errorf("%s is in both halves", task.library.name)
		}
		halves[task.library.name] = task.half
		if downloads[task.library.client] == "" || strings.Contains(task.prompt, task.source) {
			t.Errorf("%s has an unknown client, or gives its file away", task.id())
		}
	}
}

func TestASmallSampleBeginsALargeOne(t *testing.T) {
	var tasks []task
	for i := range 100 {
		tasks = append(tasks, task{half: halfOf(fmt.Sprint(i)), set: "set", name: fmt.Sprint(i)})
	}
	few, _ := pick(tasks, "unseen/*", 3)
	many, _ := pick(tasks, "unseen/*", 30)
	if len(few) != 3 || len(many) != 30 || !slices.EqualFunc(few, many[:3], func(a, b task) bool { return a.id() == b.id() }) {
		t.Fatal(few, many)
	}
}
