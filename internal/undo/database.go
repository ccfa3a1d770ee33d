package undo

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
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

// folderMarkers are the names by which the folder of a database is known: those
// of PostgreSQL, MySQL, MongoDB, LMDB, and LevelDB or RocksDB.
var folderMarkers = [][]string{{"PG_VERSION"}, {"ibdata1"}, {"WiredTiger"}, {"data.mdb"}, {"CURRENT", "LOCK"}}

// databaseFolders remembers, by folder, the database's folder that it is or lies in.
type databaseFolders map[string]string

// around returns the folder of the database that a change lies in, or "".
func (d databaseFolders) around(c change) string {
	dir := filepath.Dir(c.path)
	if c.repo != "" || c.path == c.root || dir == c.root {
		return ""
	}
	if _, known := d[dir]; !known {
		if d[dir] = d.around(change{root: c.root, path: dir}); d[dir] == "" && isDatabaseFolder(dir) {
			d[dir] = dir
		}
	}
	return d[dir]
}

func isDatabaseFolder(dir string) bool {
	lacks := func(name string) bool {
		_, _, err := lstat(nil, filepath.Join(dir, name))
		return err != nil
	}
	return slices.ContainsFunc(folderMarkers, func(names []string) bool { return !slices.ContainsFunc(names, lacks) })
}

// databaseOf returns the folder or the main file that a change is part of. A
// file that belongs to no database stands for itself, and anything else gives "".
func (d databaseFolders) databaseOf(c change) string {
	if folder := d.around(c); folder != "" || !c.isOfFile() {
		return folder
	}
	return mainFile(c.path)
}

// inUseAmong returns those databases of some changes of which a process holds any file open.
func (d databaseFolders) inUseAmong(changes []change) map[string]bool {
	owners := map[string]string{}
	for _, c := range changes {
		switch database := d.databaseOf(c); {
		case database == "" || owners[database] != "":
		case d.around(c) == "":
			for _, path := range withSideFiles(database) {
				owners[path] = database
			}
		default:
			_ = filepath.WalkDir(database, func(path string, _ fs.DirEntry, _ error) error { // it never fails
				owners[path] = database
				return nil
			})
		}
	}
	open := map[string]bool{}
	for path := range inUse(slices.Collect(maps.Keys(owners))) {
		open[owners[path]] = true
	}
	return open
}
