package undo

import (
	"path/filepath"
	"strings"
)

// sideFiles are the endings of the files that SQLite and DuckDB keep beside a
// database. They are only right together with it, as of one moment.
var sideFiles = [...]string{"-wal", "-shm", "-journal", ".wal"}

// mainFile returns the database that a side file belongs to, and any other path as it is.
func mainFile(path string) string {
	for _, ending := range sideFiles {
		if main, ok := strings.CutSuffix(path, ending); ok && filepath.Base(path) != ending {
			return main
		}
	}
	return path
}

// withSideFiles returns a path, followed by those that its side files would have.
func withSideFiles(main string) []string {
	paths := []string{main}
	for _, ending := range sideFiles {
		paths = append(paths, main+ending)
	}
	return paths
}

// witnessDatabase adds the files that belong with one that changed in a folder,
// even if they did not, so that they are kept and restored as one.
func (s *changeSet) witnessDatabase(folder change, name string) error {
	for _, name := range withSideFiles(mainFile(name)) {
		c, err := s.below(folder, name)
		if err != nil {
			return err
		}
		if _, known := s.byPath[c.path]; !known && c.from.isFile() && c.to.isFile() {
			s.byPath[c.path] = c
		}
	}
	return nil
}

// hasSideFiles reports whether a path is part of a database with side files that the changes know of.
func (s *changeSet) hasSideFiles(path string) bool {
	for _, side := range withSideFiles(mainFile(path))[1:] {
		if _, known := s.byPath[side]; known {
			return true
		}
	}
	return false
}

// inUseAmong returns the main files of those changes of which a process holds
// the file open, or any file of the same database.
func inUseAmong(changes []change) map[string]bool {
	var paths []string
	for _, c := range changes {
		if c.isOfFile() {
			paths = append(paths, withSideFiles(mainFile(c.path))...)
		}
	}
	open := map[string]bool{}
	for path := range inUse(paths) {
		open[mainFile(path)] = true
	}
	return open
}
