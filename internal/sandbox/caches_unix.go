//go:build unix

package sandbox

import (
	"cmp"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// caches points build tools at private caches, which start from what the user
// has downloaded. The real ones stay read-only: the user's own builds run what is in them.
type caches struct {
	variables []string
	// online and offline are added for a command with and without the network.
	online, offline []string
	// sources are the real folders that the private ones read.
	sources []string
	// goBuild and goModules are the user's own, and need not exist.
	goBuild, goModules string
}

// cacheVariables each get a folder of their name.
const cacheVariables = `XDG_CACHE_HOME GOCACHE GOMODCACHE CARGO_HOME npm_config_cache YARN_CACHE_FOLDER
	YARN_GLOBAL_FOLDER BUN_INSTALL_CACHE_DIR DENO_DIR PIP_CACHE_DIR UV_CACHE_DIR POETRY_CACHE_DIR
	CCACHE_DIR GRADLE_USER_HOME NUGET_PACKAGES DOTNET_CLI_HOME COMPOSER_CACHE_DIR MPLCONFIGDIR`

func newCaches(p *policy) (c caches, err error) {
	if err := os.MkdirAll(p.cache, 0o700); err != nil {
		return c, fmt.Errorf("cannot make the build caches: %w", err)
	}
	root, err := os.OpenRoot(p.cache)
	if err != nil {
		return c, err
	}
	defer root.Close()
	names := strings.Fields(cacheVariables)
	if _, err := p.program("pnpm"); err == nil { // npm warns about this one on every run
		names = append(names, "npm_config_store_dir")
	}
	for _, name := range names {
		c.variables = append(c.variables, name+"="+filepath.Join(p.cache, strings.ToLower(name)))
	}
	c.variables = append(c.variables, "TMPDIR="+p.tmp, "XDG_RUNTIME_DIR="+p.tmp)
	_ = root.Mkdir("xdg_cache_home", 0o700) // programs expect this one to exist, as it mostly does by now
	usual := cmp.Or(os.Getenv("XDG_CACHE_HOME"), p.Home+"/.cache")
	for _, name := range []string{"ms-playwright", "node/corepack", "Cypress"} {
		seeder{root}.link(filepath.Join(usual, name), "xdg_cache_home/"+name)
	}

	gopath, _, _ := strings.Cut(cmp.Or(goSetting(p.Home, "GOPATH"), p.Home+"/go"), ":")
	c.goBuild = cmp.Or(goSetting(p.Home, "GOCACHE"), filepath.Join(usual, "go-build"))
	c.goModules = cmp.Or(goSetting(p.Home, "GOMODCACHE"), filepath.Join(gopath, "pkg/mod"))
	c.offline = []string{goProxy(c.goModules), "GONOPROXY=none", "GOSUMDB=off"}
	// A download also writes to GOPATH, to record the state of the checksum database.
	c.online = []string{"GOPATH=" + filepath.Join(p.cache, "gopath")}
	seeder{root}.link(gopath+"/bin", "gopath/bin")

	cargo := filepath.Clean(cmp.Or(os.Getenv("CARGO_HOME"), p.Home+"/.cargo"))
	seeder{root}.cargo(cargo)
	c.sources = []string{filepath.Join(c.goModules, "cache/download"), cargo + "/registry", cargo + "/git"}

	// The hidden .npmrc also names registries, without which npm would ask the public one.
	if npmrc := resolve(p.Home + "/.npmrc"); exists(npmrc) && p.rules().accessTo(npmrc) == hidden {
		c.variables = append(c.variables, "npm_config_userconfig="+p.tmp+"/.npmrc")
		err = os.WriteFile(p.tmp+"/.npmrc", withoutSecrets(readSmall(npmrc)), 0o600)
	}
	return c, err
}

// goProxy makes Go fetch from a module cache, whose downloads are laid out as a proxy.
func goProxy(modules string) string {
	return "GOPROXY=" + (&url.URL{Scheme: "file", Path: filepath.Join(modules, "cache/download")}).String()
}

func withoutSecrets(settings string) (public []byte) {
	for line := range strings.Lines(settings) {
		if key, _, _ := strings.Cut(line, "="); !secretName().MatchString(strings.TrimSpace(key)) && !secretValue().MatchString(line) {
			public = append(public, line...)
		}
	}
	return public
}

// seeder fills the private caches, where any path may be a command's link that
// leads out. It ignores errors: most mean that the work is done already, and
// after any other a tool only downloads again.
type seeder struct{ *os.Root }

func (s seeder) link(target, name string) {
	if exists(target) {
		_, _ = s.MkdirAll(filepath.Dir(name), 0o700), s.Symlink(target, name)
	}
}

func (s seeder) cargo(home string) {
	for _, name := range []string{"config.toml", "config", "bin"} {
		s.link(home+"/"+name, "cargo_home/"+name)
	}
	const stampName = "cargo_home/.seeded"
	stamp := cargoStamp(home)
	if last, _ := s.Readlink(stampName); last == stamp {
		return
	}
	for _, top := range []string{"/registry/cache", "/registry/index", "/git/db"} {
		_ = filepath.WalkDir(home+top, func(path string, entry fs.DirEntry, _ error) error {
			switch name := "cargo_home" + strings.TrimPrefix(path, home); {
			case entry == nil:
			case entry.IsDir() && entry.Name() == "objects": // cargo's git follows no links here
				_, _ = s.MkdirAll(name+"/info", 0o700), s.MkdirAll(name+"/pack", 0o700)
				_ = s.WriteFile(name+"/info/alternates", []byte(path+"\n"), 0o600)
				return fs.SkipDir
			case entry.IsDir():
				_ = s.MkdirAll(name, 0o700)
			case top == "/git/db" || entry.Name() == "config.json": // cargo rewrites these in place
				_ = s.WriteFile(name, []byte(readSmall(path)), 0o600)
			default:
				_ = s.Symlink(path, name)
			}
			return nil
		})
	}
	_, _ = s.Remove(stampName), s.Symlink(stamp, stampName)
}

// goSetting does as "go env", without the cost of starting it.
func goSetting(home, name string) string {
	for _, dir := range []string{cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), filepath.Join(home, "Library/Application Support")} {
		text, _ := os.ReadFile(filepath.Join(dir, "go/env"))
		for line := range strings.Lines(string(text)) {
			if value, ok := strings.CutPrefix(strings.TrimSpace(line), name+"="); ok {
				return cmp.Or(os.Getenv(name), value)
			}
		}
	}
	return os.Getenv(name)
}

// cargoStamp changes whenever cargo has downloaded something.
func cargoStamp(cargo string) string {
	var newest int64
	for _, name := range []string{"registry/cache", "git/checkouts"} {
		entries, _ := os.ReadDir(filepath.Join(cargo, name))
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil {
				newest = max(newest, info.ModTime().UnixNano())
			}
		}
	}
	if newest == 0 {
		return ""
	}
	return fmt.Sprint(newest)
}
