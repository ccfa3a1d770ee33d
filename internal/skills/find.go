package skills

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"miniagentic/internal/crash"
	"miniagentic/internal/termtext"
	"miniagentic/workspace"
)

const (
	fileName = "SKILL.md"
	// maxDepth leaves room for a cloned collection: repo/plugins/NAME/skills/GROUP/SKILL.
	maxDepth   = 6
	maxFolders = 5000
	readers    = 4
)

var ignored = []string{".git", ".venv", "node_modules", "__MACOSX"}

// opener opens a file or folder by its absolute path, and never blocks.
type opener func(path string) (*os.File, error)

func openOwn(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// openCaged keeps a link in a cloned project from bringing other files into the prompt.
func openCaged(w *workspace.Workspace) opener {
	return func(path string) (*os.File, error) {
		// Only a link can give a secret file a skill's name.
		entry, _ := os.Lstat(path)
		file, err := w.Open(path)
		if err != nil {
			return nil, err
		}
		opened, err := file.Stat()
		if err == nil && (opened.IsDir() || os.SameFile(entry, opened)) {
			return file, nil
		}
		file.Close()
		target, err := w.Target(path)
		if err != nil {
			return nil, err
		}
		if workspace.IsSecret(target) {
			return nil, errors.New("it is a link to a secret file")
		}
		return w.Open(target)
	}
}

// finder searches one folder of skills.
type finder struct {
	open     opener
	listed   []fs.FileInfo // links may lead in a circle
	budget   int
	skills   []installed
	problems []error
}

func find(dir string, open opener) ([]installed, []error) {
	f := finder{open: open, budget: maxFolders}
	f.list(dir, 0)
	if f.budget < 0 {
		f.problems = append(f.problems, skipped(dir,
			fmt.Errorf("only its first %d folders were searched; move out what is no skill", maxFolders)))
	}
	return f.skills, f.problems
}

// list searches the folders in dir. Those in a skill's folder are its own files.
func (f *finder) list(dir string, depth int) {
	entries, err := f.entries(dir)
	if err != nil && !absent(err) {
		f.problems = append(f.problems, skipped(dir, err))
	}
	var folders []string
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case strings.EqualFold(entry.Name(), fileName):
			if f.record(read(path, f.open)) && depth > 0 {
				return
			}
		case depth < maxDepth && !entry.Type().IsRegular() && !slices.Contains(ignored, entry.Name()):
			if f.budget--; f.budget >= 0 {
				folders = append(folders, path)
			}
		}
	}
	// Trying the usual name first saves listing nearly every folder.
	attempts := make([]attempt, len(folders))
	var reading sync.WaitGroup
	for first := range min(readers, len(folders)) {
		reading.Go(crash.Guard(func() {
			for i := first; i < len(folders); i += readers {
				attempts[i] = read(filepath.Join(folders[i], fileName), f.open)
			}
		}))
	}
	reading.Wait()
	for i, folder := range folders {
		if !f.record(attempts[i]) {
			f.list(folder, depth+1)
		}
	}
}

// entries returns what dir holds, by name, unless it was listed before.
func (f *finder) entries(dir string) ([]fs.DirEntry, error) {
	folder, err := f.open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	info, err := folder.Stat()
	if err != nil || !info.IsDir() || slices.ContainsFunc(f.listed, func(seen fs.FileInfo) bool { return os.SameFile(seen, info) }) {
		return nil, err
	}
	f.listed = append(f.listed, info)
	entries, err := folder.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// attempt is the outcome of reading a SKILL.md that may not exist.
type attempt struct {
	skill installed
	err   error
}

func read(path string, open opener) attempt {
	skill := installed{Source: path, open: open}
	err := skill.readHeader()
	return attempt{skill, err}
}

// record keeps a skill or its problem, and reports whether there was either.
func (f *finder) record(a attempt) bool {
	switch {
	case absent(a.err):
		return false
	case a.err != nil:
		f.problems = append(f.problems, skipped(a.skill.Source, a.err))
	default:
		f.skills = append(f.skills, a.skill)
	}
	return true
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func skipped(path string, why error) error {
	if pathError, ok := errors.AsType[*fs.PathError](why); ok {
		why = pathError.Err
	}
	return fmt.Errorf("skipped the skill at %s: %w", termtext.Visible(path), why)
}
