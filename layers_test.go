package miniagentic_test

import (
	"go/build"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// layers is the project from the bottom up. A package imports only from lower
// rows and from within its own folder.
var layers = [][]string{
	{"internal/home", "internal/termtext", "internal/crash", "internal/testenv", "internal/ignore", "internal/address", "internal/jobobject", "internal/record", "internal/code", "skills", "install"},
	{"workspace", "internal/permit"},
	{"internal/edit", "internal/search", "internal/sandbox", "internal/undo", "internal/config", "internal/notes", "internal/skills"},
	{"llm"},
	{"tool"},
	{"agent", "internal/online"},
	{"internal/toolbox", "internal/session", "internal/repair", "internal/setup", "internal/provider"},
	{"internal/mcp"},
	{"internal/project"},
	{"internal/steer"},
	{"."},
	{"internal/console"},
	{"internal/acp"},
	{"internal/tui"},
	{"internal/cli"},
	{"internal/cloud/registry", "internal/cloud/store"},
	{"internal/cloud/ledger"},
	{"internal/cloud/proxy", "internal/cloud/accounts"},
	{"internal/cloud/billing"},
	{"internal/cloud/web"},
	{"internal/cloud/service"},
	{"cmd", "bench", "eval"},
}

func place(pkg string) (row int, owner string) {
	for row, owners := range layers {
		for _, owner := range owners {
			if pkg == owner || strings.HasPrefix(pkg, owner+"/") {
				return row, owner
			}
		}
	}
	return -1, ""
}

func TestImportsPointDown(t *testing.T) {
	check(t, filepath.WalkDir(".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if dir != "." && strings.HasPrefix(entry.Name(), ".") || entry.Name() == "testdata" {
			return filepath.SkipDir
		}
		if pkg, err := build.ImportDir(dir, 0); err == nil {
			checkImports(t, filepath.ToSlash(dir), pkg.Imports)
		}
		return nil
	}))
}

func checkImports(t *testing.T, pkg string, imports []string) {
	row, owner := place(pkg)
	if row < 0 {
		t.Errorf("%s is in no layer", pkg)
	}
	for _, path := range imports {
		if pkg == "agent" && (strings.Contains(path, "internal/") || strings.HasPrefix(path, "miniagentic/llm/") ||
			slices.Contains([]string{"os", "os/exec", "net", "net/http", "miniagentic/workspace"}, path)) {
			t.Errorf("the loop imports %s, but should know no provider, disk, network or terminal", path)
		}
		if path == "miniagentic" {
			path += "/."
		}
		if imported, ours := strings.CutPrefix(path, "miniagentic/"); ours {
			if importedRow, importedOwner := place(imported); importedRow >= row && importedOwner != owner {
				t.Errorf("%s imports %s, which is not below it", pkg, imported)
			}
		}
	}
}

func TestTheAgentLinksNothingOfTheCloud(t *testing.T) {
	linked := func(program string) string {
		list, err := exec.Command("go", "list", "-deps", "./cmd/"+program).Output()
		check(t, err)
		return string(list)
	}
	agent, cloud := linked("mini-agentic"), linked("mini-agentic-cloud")
	for _, name := range []string{"internal/cloud", "database/sql\n", "sqlite", "pgx", "goose", "prometheus", "stripe", "argon2", "gjson"} {
		if strings.Contains(agent, name) || !strings.Contains(cloud, name) {
			t.Errorf("%q should be linked into mini-agentic-cloud, and only into that", name)
		}
	}
}
