package main

import (
	_ "embed"
	"fmt"
	"strings"
	"time"
)

//go:embed tasks/real/helpers.sh
var helpers string

// loadReal reads the tasks that take place in published packages, which store keeps.
func loadReal(store string) ([]task, error) {
	tasks, err := loadArchives("real")
	if err != nil {
		return nil, err
	}
	for i := range tasks {
		t := &tasks[i]
		about := map[string]string{}
		for line := range strings.Lines(t.about) {
			key, value, _ := strings.Cut(line, ":")
			about[key] = strings.TrimSpace(value)
		}
		t.command, t.source, t.test = about["command"], about["source"], about["test"]
		t.library = &library{store: store}
		if _, err := fmt.Sscan(about["package"], &t.library.client, &t.library.name, &t.library.version); err != nil {
			return nil, fmt.Errorf("%s names no package: %w", t.id(), err)
		}
		preamble := fmt.Sprintf("run_tests() { %s; }\n%s", t.command, helpers)
		t.plant, t.check, t.solve = preamble+t.plant, preamble+t.check, preamble+t.solve
		t.patience = 20 * time.Second
	}
	return tasks, nil
}
