package undo

import (
	"bytes"
	"os"
	"slices"
	"strings"
)

// cacheFolders come back by themselves, so nobody needs to hear that one is gone.
var cacheFolders = strings.Fields("__pycache__ .pytest_cache .mypy_cache .ruff_cache .parcel-cache .zig-cache")

// toolFolders are made and filled by a tool alone, which makes them again when they are missing.
var toolFolders = slices.Concat(cacheFolders, strings.Fields(`node_modules bower_components .hypothesis .tox .nox
	.next .nuxt .svelte-kit .angular .turbo .dart_tool .stack-work CMakeFiles`))

// environmentParts is all that a Python virtual environment holds. With
// anything else in it, someone keeps work there.
var environmentParts = strings.Fields("pyvenv.cfg bin etc include lib lib64 man share Include Lib Scripts .gitignore .lock")

// A cache says that it is one as https://bford.info/cachedir describes.
const (
	cacheTag       = "CACHEDIR.TAG"
	cacheSignature = "Signature: 8a477f597d28d172789f06886806bc55"
)

// looksRebuildable judges a folder by the names in it.
func looksRebuildable(dir *os.File, names []string) bool {
	if slices.Contains(names, "pyvenv.cfg") {
		return !slices.ContainsFunc(names, func(name string) bool { return name != cacheTag && !slices.Contains(environmentParts, name) })
	}
	if !slices.Contains(names, cacheTag) {
		return slices.Contains(names, "conda-meta")
	}
	start := &node{name: cacheTag, Stamp: stamp{Size: int64(len(cacheSignature))}}
	text, _ := readContent(dir, "", start) // unreadable, it marks nothing
	return bytes.Equal(text, []byte(cacheSignature))
}

// mayExempt is false for a folder that looks rebuildable but has held work:
// git tracks a file in it, or it has been saved before, without that look.
func (s *scan) mayExempt(v *visit) bool {
	wasSaved := v.old.isDir() && v.old.Blob.Size > 0
	return v.path != v.root && v.repo == "" && !wasSaved && !s.tracked.has(v.path)
}
