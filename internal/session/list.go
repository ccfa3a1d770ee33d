package session

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"miniagentic/internal/termtext"
	"miniagentic/llm"
)

const extension = ".jsonl"

// Summary describes a session in a list.
type Summary struct {
	ID string
	// Time is when the session was last written.
	Time time.Time
	// Request is the start of the first request, on one line that is safe to print.
	Request string
}

// List describes the sessions in dir, the most recently used first.
func List(dir string) ([]Summary, error) {
	all, err := byRecency(dir)
	var listed []Summary
	for _, summary := range all {
		if summary.describe(dir) {
			listed = append(listed, summary)
		}
	}
	return listed, err
}

// Latest returns the id of the most recently used session in dir.
func Latest(dir string) (id string, err error) {
	all, err := byRecency(dir)
	if err != nil {
		return "", err
	}
	for _, summary := range all {
		if summary.describe(dir) {
			return summary.ID, nil
		}
	}
	return "", errors.New("no session in this workspace yet; start one with a prompt")
}

// Locate returns the folder that holds a session, whatever its workspace.
func Locate(stateDir, id string) (dir string, err error) {
	root := filepath.Join(stateDir, "workspaces")
	workspaces, err := readDir(root)
	if err != nil {
		return "", err
	}
	var dirs []string
	for _, workspace := range workspaces {
		if workspace.IsDir() {
			dirs = append(dirs, filepath.Join(root, workspace.Name(), "sessions"))
		}
	}
	path, err := find(id, dirs...)
	if err != nil {
		return "", err
	}
	return filepath.Dir(path), nil
}

// describe reads as far as the first request. It reports false for a session
// that was cut off before anything was said. A damaged one stays in sight.
func (summary *Summary) describe(dir string) bool {
	s, _, err := loadUntil(filepath.Join(dir, summary.ID+extension), func(s *Session) bool {
		return slices.ContainsFunc(s.messages, llm.Message.IsRequest)
	})
	if err != nil {
		summary.Request = "(cannot be read)"
		return !errors.Is(err, errEmpty)
	}
	if i := slices.IndexFunc(s.messages, llm.Message.IsRequest); i >= 0 {
		start := fmt.Sprintf("%.200s", strings.TrimSpace(s.messages[i].Text()))
		summary.Request = strings.Join(strings.Fields(termtext.Clean(start)), " ")
	}
	return s.revision > 0
}

func byRecency(dir string) ([]Summary, error) {
	files, err := sessionFiles(dir)
	var all []Summary
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			all = append(all, Summary{ID: idOf(file.Name()), Time: info.ModTime()})
		}
	}
	slices.SortStableFunc(all, func(a, b Summary) int { return b.Time.Compare(a.Time) })
	return all, err
}

// find returns the path of the one session whose id starts with prefix.
func find(prefix string, dirs ...string) (string, error) {
	var paths []string
	for _, dir := range dirs {
		files, err := sessionFiles(dir)
		if err != nil {
			return "", err
		}
		for _, file := range files {
			if prefix != "" && strings.HasPrefix(file.Name(), prefix) {
				paths = append(paths, filepath.Join(dir, file.Name()))
			}
		}
	}
	switch len(paths) {
	case 0:
		return "", fmt.Errorf("no session %q; `mini-agentic sessions` lists them", prefix)
	case 1:
		return paths[0], nil
	}
	return "", fmt.Errorf("%d sessions start with %q, such as %s and %s; give more of the id", len(paths), prefix, idOf(paths[0]), idOf(paths[1]))
}

func sessionFiles(dir string) ([]fs.DirEntry, error) {
	files, err := readDir(dir)
	return slices.DeleteFunc(files, func(file fs.DirEntry) bool { return filepath.Ext(file.Name()) != extension }), err
}

// readDir takes a missing folder for an empty one.
func readDir(dir string) ([]fs.DirEntry, error) {
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return files, err
}

func idOf(path string) string { return strings.TrimSuffix(filepath.Base(path), extension) }
