// Package home says where the agent keeps its own files.
package home

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"unicode"
)

const product = "mini-agentic"

// Dirs are the agent's folders. They need not exist yet.
type Dirs struct {
	// Config holds what the user writes: config.yaml, mcp.json, skills.
	Config string
	// State holds what the agent must not lose: sessions, notes, approvals.
	State string
	// Cache holds what can be made again.
	Cache string
}

// Default returns the folders in MINIAGENTIC_HOME, else the platform's usual ones.
func Default() (Dirs, error) {
	if dir := os.Getenv("MINIAGENTIC_HOME"); dir != "" {
		dir, err := filepath.Abs(Expand(dir))
		return In(dir), err
	}
	user, err := os.UserHomeDir()
	if err != nil || !filepath.IsAbs(user) {
		return Dirs{}, fmt.Errorf("your home folder is unknown; set MINIAGENTIC_HOME to a folder for %s's own files", product)
	}
	// A relative variable is ignored: it would let the current folder configure the agent.
	folder := func(variable, usual string) string {
		if dir := os.Getenv(variable); filepath.IsAbs(dir) {
			return filepath.Join(dir, product)
		}
		return filepath.Join(user, usual, product)
	}
	if runtime.GOOS == "windows" {
		dirs := In(folder("LOCALAPPDATA", "AppData/Local"))
		dirs.Config = folder("APPDATA", "AppData/Roaming")
		return dirs, nil
	}
	state, cache := ".local/state", ".cache"
	if runtime.GOOS == "darwin" {
		state, cache = "Library/Application Support", "Library/Caches"
	}
	return Dirs{
		Config: folder("XDG_CONFIG_HOME", ".config"),
		State:  folder("XDG_STATE_HOME", state),
		Cache:  folder("XDG_CACHE_HOME", cache),
	}, nil
}

// In returns folders that all lie in dir.
func In(dir string) Dirs {
	return Dirs{Config: dir, State: filepath.Join(dir, "state"), Cache: filepath.Join(dir, "cache")}
}

// Workspace returns the state folder of the workspace at an absolute path.
func (d Dirs) Workspace(absWorkspace string) string {
	path := filepath.Clean(absWorkspace)
	name := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' {
			return r
		}
		return '-'
	}, filepath.Base(path))
	sum := sha256.Sum256([]byte(path))
	return filepath.Join(d.State, "workspaces", strings.TrimLeft(fmt.Sprintf("%.40s-%x", name, sum[:8]), "-"))
}

// Expand replaces a leading ~ with the user's home folder.
func Expand(path string) string {
	rest, found := strings.CutPrefix(path, "~")
	if !found || rest != "" && !os.IsPathSeparator(rest[0]) {
		return path
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return path
	}
	return filepath.Join(user, rest)
}
