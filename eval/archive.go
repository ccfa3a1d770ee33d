package main

import (
	"embed"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
)

//go:embed tasks
var archives embed.FS

// loadArchives reads a set whose tasks are txtar archives: the prompt, the
// workspace's files, and under judge/ what the agent never sees.
func loadArchives(set string) ([]task, error) {
	names, err := fs.Glob(archives, "tasks/"+set+"/*/*.txtar")
	if err != nil {
		return nil, err
	}
	var tasks []task
	for _, name := range names {
		data, err := archives.ReadFile(name)
		if err != nil {
			return nil, err
		}
		archive := txtar.Parse(data)
		t := task{
			half: path.Base(path.Dir(name)), set: set, name: strings.TrimSuffix(path.Base(name), ".txtar"),
			prompt: strings.TrimSpace(string(archive.Comment)), patience: 2 * time.Minute,
		}
		fields := map[string]*string{"judge/check.sh": &t.check, "judge/solve.sh": &t.solve, "judge/plant.sh": &t.plant, "judge/about": &t.about}
		for _, file := range archive.Files {
			if field, ok := fields[file.Name]; ok {
				*field = strings.TrimSpace(string(file.Data))
			} else {
				t.files = append(t.files, file)
			}
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}
