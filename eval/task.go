package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
)

// task is a request, the files that it is about, and the means to judge the outcome.
type task struct {
	half, set, name, prompt string
	files                   []txtar.File
	// The test command, source file and test file, for agents that must be told them.
	command, source, test string
	// In the set real, about names the library, whose files the script plant then changes.
	about, plant string
	library      *library
	// The agent never sees these scripts.
	check, solve string
	// patience is the time allowed for a script.
	patience time.Duration
}

func (t task) fullName() string { return t.set + "-" + t.name }
func (t task) id() string       { return t.half + "/" + t.fullName() }

func (t task) unpack(ctx context.Context, dir string) error {
	if t.library != nil {
		if err := t.library.copyTo(ctx, dir); err != nil {
			return err
		}
		if err := shell(ctx, dir, t.plant); err != nil {
			return fmt.Errorf("cannot plant the change: %w", err)
		}
	}
	return txtar.Write(&txtar.Archive{Files: slices.Clone(t.files)}, dir)
}

// judgeByTests makes the task's own test the judge, and reference the proof that it can pass.
func (t *task) judgeByTests(reference string) {
	t.check = fmt.Sprintf("rm -f %[1]s\ncp \"$ORIGINAL/%[1]s\" .\n%s", t.test, t.command)
	t.solve = fmt.Sprintf("cat >%s <<'END_OF_REFERENCE'\n%s\nEND_OF_REFERENCE", t.source, reference)
	t.patience = 8 * time.Second
}

// loadTasks returns the built-in tasks, and those whose sources are in the folder data.
func loadTasks(data string) ([]task, error) {
	small, err := loadArchives("small")
	if data == "" || err != nil {
		return small, err
	}
	humanEval, humanEvalErr := loadHumanEval(filepath.Join(data, "octopack"))
	exercism, exercismErr := loadExercism(filepath.Join(data, "exercism-python"))
	published, publishedErr := loadReal(filepath.Join(data, "packages"))
	return slices.Concat(small, humanEval, exercism, published), errors.Join(humanEvalErr, exercismErr, publishedErr)
}

// pick returns the tasks whose ids match one of the comma-separated globs. With
// a sample, it keeps that many of each set and half, in the order of their hashes.
func pick(tasks []task, globs string, sample int) ([]task, error) {
	if sample > 0 {
		slices.SortFunc(tasks, func(a, b task) int { return bytes.Compare(hash(a.id()), hash(b.id())) })
	}
	var picked []task
	taken := map[string]int{}
	for _, t := range tasks {
		matches := slices.ContainsFunc(strings.Split(globs, ","), func(glob string) bool {
			ok, _ := path.Match(glob, t.id()) // a malformed glob matches nothing
			return ok
		})
		if group := t.half + t.set; matches && (sample <= 0 || taken[group] < sample) {
			picked = append(picked, t)
			taken[group]++
		}
	}
	if len(picked) == 0 {
		return nil, fmt.Errorf("no task matches %q; try 'tuning/*', and -data for the sets that are not built in", globs)
	}
	return picked, nil
}

// halfOf places a problem by its name alone, so that no translation of a tuning problem is unseen.
func halfOf(problem string) string { return choose(problem, "tuning", "unseen") }

// choose always makes the same choice for a key.
func choose(key string, options ...string) string { return options[int(hash(key)[31])%len(options)] }

func hash(key string) []byte {
	sum := sha256.Sum256([]byte(key))
	return sum[:]
}
