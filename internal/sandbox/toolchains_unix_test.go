//go:build unix

package sandbox

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"miniagentic/internal/testenv"
)

// Each project uses a dependency that only the scratch home's real cache holds.
var projects = []struct {
	name  string
	needs []string
	files map[string]string
	// before runs as the user; made is what the test itself may add to the workspace.
	before, test string
	made         []string
}{
	{
		name: "go", needs: []string{"go", "python3"}, test: "go test -count=1 -vet=off ./...",
		files: map[string]string{
			"~/dep/example.com/dep@v1.0.0/go.mod": "module example.com/dep\n",
			"~/dep/example.com/dep@v1.0.0/dep.go": "package dep\nconst Address = \"127.0.0.1:0\"\n",
			"go.mod":                              "module m\ngo 1.21\nrequire example.com/dep v1.0.0\n",
			"m_test.go": `package m
				import ("net"; "testing"; "example.com/dep")
				func TestServer(t *testing.T) {
					l, err := net.Listen("tcp", dep.Address)
					if err == nil { _, err = net.Dial("tcp", l.Addr().String()) }
					if err != nil { t.Fatal(err) }
				}`,
		},
		before: `v=~/proxy/example.com/dep/@v; mkdir -p $v; cp ~/dep/example.com/*/go.mod $v/v1.0.0.mod
			(cd ~/dep; python3 -c 'import glob, sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as z: [z.write(f) for f in glob.glob("*/*/*")]' $v/v1.0.0.zip)
			GOPROXY=file://$HOME/proxy GOSUMDB=off go mod tidy; rm -r ~/proxy ~/dep`,
	},
	{
		name: "pytest", needs: []string{"python3", "pytest"}, test: ". .venv/bin/activate && python -m pytest -q", made: []string{".pytest_cache"},
		// The default way to start a pool leaves a server running for a moment after Python ends.
		files: map[string]string{"test_m.py": "import multiprocessing\ndef test_pool(tmp_path):\n" +
			"    (tmp_path / 'f').write_text('x')\n    assert multiprocessing.get_context('fork').Pool(1).map(abs, [-1]) == [1]\n"},
		before: "python3 -m venv --without-pip --system-site-packages .venv",
	},
	{
		name: "npm", needs: []string{"npm"}, test: "npm test && npm config get registry | grep -q registry.example && ! grep -r hunter2 $npm_config_userconfig",
		files: map[string]string{
			"~/.npmrc":     "registry=https://registry.example/\n//registry.example/:_authToken=hunter2\n",
			"package.json": `{"scripts": {"test": "node test.js"}}`,
			"test.js":      `const s = require("net").createServer(c => { c.end(); s.close() }).listen(0, "127.0.0.1", () => require("net").connect(s.address().port, "127.0.0.1").resume())`,
		},
	},
	{
		name: "cargo", needs: []string{"cargo", "git"}, test: "cargo test -q --lib", made: []string{"target"},
		files: map[string]string{
			"~/dep/Cargo.toml": "[package]\nname = \"dep\"\nversion = \"1.0.0\"\n",
			"~/dep/src/lib.rs": "pub const N: u8 = 2;",
			"src/lib.rs":       "extern crate dep;\n#[test] fn n() { assert_eq!(dep::N, 2) }",
		},
		before: `(cd ~/dep;` + newRepository + `)
			printf '[package]\nname = "m"\nversion = "0.1.0"\n[dependencies]\ndep = { git = "file://%s/dep" }\n' ~ >Cargo.toml
			cargo fetch -q; rm -rf ~/dep`,
	},
}

func TestToolchains(t *testing.T) {
	if racing {
		t.Skip("too slow for the race detector, which sees nothing of it")
	}
	t.Parallel()
	// The test image has no toolchains.
	for _, backend := range slices.DeleteFunc(confining(), func(name string) bool { return name == "podman" }) {
		for _, p := range projects {
			t.Run(backend+"/"+p.name, func(t *testing.T) {
				for _, program := range p.needs {
					testenv.Program(t, program)
				}
				f := newFixture(t, backend)
				for name, text := range p.files {
					f.write(name, text)
				}
				f.user(p.before)
				f.CacheDir = filepath.Join(shared, "cache-"+p.name) // compiling the standard library once is enough
				want := slices.Sorted(slices.Values(append(strings.Fields(f.user("ls -A")), p.made...)))
				_ = exec.Command("sh", "-c", `chmod -R u+w "$0"; cd "$0/build" && rm -rf gomodcache cargo_home`, f.CacheDir).Run()
				f.succeeds(p.test)
				if got := slices.Sorted(slices.Values(strings.Fields(f.user("ls -A")))); !slices.Equal(got, want) {
					t.Errorf("the workspace holds %q, want %q", got, want)
				}
				f.try(Command{Line: "mkdir -p ~/go/pkg/mod/x ~/.cargo/git/x ~/.npm/x"})
				f.user("test ! -e ~/go/pkg/mod/x -a ! -e ~/.cargo/git/x -a ! -e ~/.npm/x")
			})
		}
	}
}
