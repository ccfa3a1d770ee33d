// Package config gathers the agent's settings. Flags beat variables, which beat
// config.yaml. Nothing is read from the workspace.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"miniagentic/internal/home"
	"miniagentic/internal/permit"
)

// Sources are the places that settings come from.
type Sources struct {
	// File is the file named with --config, or "" for config.yaml in Dirs.Config.
	File   string
	Dirs   home.Dirs
	Getenv func(string) string
	// Flags holds the flags that were given, by long name. A switch is "true" or "false".
	Flags map[string]string
	// Allow holds the rules given with --allow.
	Allow []string
}

// With returns the sources with one flag given another value, or none.
func (s Sources) With(flag, value string) Sources {
	flags := map[string]string{}
	maps.Copy(flags, s.Flags)
	flags[flag], s.Flags = value, flags
	return s
}

// Config is every setting. Its paths are absolute.
type Config struct {
	// File is the configuration file that was read, if any. It may hold a key.
	File      string
	Workspace string

	Provider string
	// Host, Model and Think are "", and ContextWindow is 0, where the provider is left to choose.
	Host, Model, Think string
	ContextWindow      int
	// APIKey is the key meant for this provider and host. The vendors' own
	// variables are left to the providers, which know the vendors' hosts.
	APIKey string
	// Secrets lists every key that was seen, in use or not, for redaction.
	Secrets []string
	// CloudURL and CloudToken are the online service and the token that belongs to it.
	CloudURL, CloudToken string
	Retry                Retry

	MaxRounds, MalformedRetries int
	// Attempts is 0 unless the user set it.
	Attempts int
	// CharBudget is 0 unless the user set it.
	CharBudget int

	Yes, ReadOnly, AllowNetwork, Setup bool
	Allow                              permit.Rules
	Sandbox                            Sandbox
	Plain, NoColor                     bool

	// SystemPrompt is the content of the user's prompt file, or "".
	SystemPrompt                       string
	FileTools, Bash, Note, Skills, MCP bool
	// SkillsDir and MCPConfigPath need not exist if they have their usual names.
	SkillsDir, MCPConfigPath                                string
	MCPConnectTimeout, MCPExecuteTimeout, MCPSSEReadTimeout time.Duration

	promptPath string
	// sources says where each setting came from, by name.
	sources map[string]string
}

// Sandbox chooses a backend and widens what commands may reach.
type Sandbox struct {
	Backend            string
	Writable, Readable []string
	// Env names the variables that commands get although they look secret.
	Env []string
	// Image is the image for docker and podman, or "" for the usual one.
	Image string
}

// Retry is how a hosted provider's passing errors are retried.
type Retry struct {
	Enabled                bool
	MaxRetries             int
	InitialDelay, MaxDelay time.Duration
	ExponentialBase        float64
}

// Setting is one line of /config.
type Setting struct {
	Name, Value string
	// Source is a flag, a variable, file:line or "default".
	Source string
}

// value is a setting's text and where it was found.
type value struct{ text, source string }

const byDefault = "default"

// loader holds what Load has gathered so far.
type loader struct {
	Sources
	config Config
	file   file
}

// Load reads and checks every setting. An error names the flag, variable or
// line at fault, and never shows a key.
func Load(sources Sources) (Config, error) {
	l := loader{Sources: sources, config: Config{sources: map[string]string{}}}
	for _, step := range []func() error{l.readFile, l.chooseProvider, l.setAll, l.finishProvider, l.findLogin, l.checkPaths} {
		if err := step(); err != nil {
			return Config{}, err
		}
	}
	return l.config, nil
}

// Settings returns each setting and where it came from, with secrets masked.
func (c Config) Settings() []Setting {
	var all []Setting
	for _, s := range settings(&c, "") {
		all = append(all, Setting{s.name, s.show(), c.sources[s.name]})
	}
	return all
}

func (l *loader) setAll() error {
	if dir := l.file.first("workspace_dir"); dir.text != "" {
		// Mini-Agent's files name a folder that few of its users have.
		if info, err := os.Stat(home.Expand(dir.text)); err != nil || !info.IsDir() {
			delete(l.file.values, "workspace_dir")
		}
	}
	for _, s := range settings(&l.config, l.file.dir) {
		if err := l.set(s); err != nil {
			return err
		}
	}
	return nil
}

// set gives a setting its value from the strongest source that has one.
func (l *loader) set(s setting) error {
	values := l.file.values[s.name]
	switch given := l.given(s); {
	case s.flag == "allow":
		for _, rule := range l.Allow {
			values = append(values, value{rule, "--allow"})
		}
	case given.text != "":
		values = []value{given}
	case len(values) == 0 && s.fallback != "":
		values = []value{{s.fallback, byDefault}}
	}
	sources := []string{}
	for _, v := range values {
		if err := s.set(v); err != nil {
			return fmt.Errorf("%s: %s %w", v.source, s.name, err)
		}
		sources = append(sources, v.source)
	}
	if len(sources) == 0 {
		sources = append(sources, byDefault)
	}
	l.config.sources[s.name] = strings.Join(slices.Compact(sources), ", ")
	return nil
}

// given returns the value of a setting's flag, else of its variable.
func (l *loader) given(s setting) value {
	if text := l.Flags[s.flag]; text != "" {
		return value{text, "--" + s.flag}
	}
	if s.variable == "" || s.variable == ollamaHost && l.config.Provider != "ollama" {
		return value{}
	}
	return value{strings.TrimSpace(l.Getenv(s.variable)), s.variable}
}

// checkPaths reads the prompt, and reports a path that the user chose and that leads nowhere.
func (l *loader) checkPaths() error {
	c := &l.config
	check := func(name, path, usualName string, err error) error {
		if err == nil || errors.Is(err, fs.ErrNotExist) && path == filepath.Join(l.file.dir, usualName) {
			return nil
		}
		return fmt.Errorf("%s: %s cannot be read: %w; correct the path, which starts from %s", c.sources[name], name, err, l.file.dir)
	}
	exists := func(name, path, usualName string, used bool) error {
		if !used || c.sources[name] == byDefault {
			return nil
		}
		_, err := os.Stat(path)
		return check(name, path, usualName, err)
	}
	var err error
	c.SystemPrompt, err = readText(c.promptPath)
	return errors.Join(
		check("system_prompt_path", c.promptPath, usualPrompt, err),
		exists("tools.skills_dir", c.SkillsDir, usualSkills, c.Skills),
		exists("tools.mcp_config_path", c.MCPConfigPath, usualMCP, c.MCP),
	)
}
