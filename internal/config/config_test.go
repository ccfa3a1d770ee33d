package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"miniagentic/internal/home"
	"miniagentic/internal/permit"
)

const key = "sk-s3cr3t0123456789"

type words = map[string]string

func write(t testing.TB, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// sources puts file in a new configuration folder. Of given, names in capitals are variables and the rest flags.
func sources(t testing.TB, file string, given words) Sources {
	t.Helper()
	dirs := home.In(t.TempDir())
	write(t, filepath.Join(dirs.Config, "config.yaml"), file)
	return Sources{Dirs: dirs, Flags: given, Getenv: func(name string) string { return given[name] }}
}

func unset(string) string { return "" }

func load(t testing.TB, s Sources) Config {
	t.Helper()
	c, err := Load(s)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func shown(c Config, name string) Setting {
	all := c.Settings()
	return all[slices.IndexFunc(all, func(s Setting) bool { return s.Name == name })]
}

func TestDefaults(t *testing.T) {
	workspace, dir := t.TempDir(), t.TempDir()
	t.Chdir(workspace)
	write(t, "config.yaml", "provider: openai")
	write(t, "system_prompt.md", "from the workspace")
	want := Config{
		Workspace: workspace, Provider: "ollama", Secrets: []string{}, MaxRounds: 40, MalformedRetries: 3,
		Retry: Retry{true, 3, time.Second, time.Minute, 2}, Sandbox: Sandbox{Backend: "auto"},
		FileTools: true, Bash: true, Note: true, Skills: true, MCP: true,
		MCPConnectTimeout: 10 * time.Second, MCPExecuteTimeout: time.Minute, MCPSSEReadTimeout: 2 * time.Minute,
	}
	want.SkillsDir, want.MCPConfigPath = filepath.Join(dir, "skills"), filepath.Join(dir, "mcp.json")
	got := load(t, Sources{Dirs: home.In(dir), Getenv: unset})
	got.sources, got.promptPath = nil, ""
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

const everyKey = `# Every key, none at its default.
provider: openai
api_key: "` + key + `"
api_base: https://llm.example/v1
model: big
context_window: 16384
think: on
cloud_url: https://cloud.example
max_steps: 100
workspace_dir: ./workspace
system_prompt_path: prompt.md
permissions:
  allow:
    - go test *
    - github_*
sandbox:
  backend: podman
  writable: [out]
  readable: in
  env: [NPM_TOKEN]
  image: golang:1
retry:
  enabled: false
  max_retries: 0
  initial_delay: 0.5
  max_delay: 9
  exponential_base: 1.5
tools:
  enable_file_tools: false
  enable_bash: false
  enable_note: false
  enable_skills: false
  skills_dir: more
  enable_mcp: false
  mcp_config_path: servers.json
  mcp:
    connect_timeout: 1
    execute_timeout: 2.0
    sse_read_timeout: 3
`

func TestEveryKeyHoweverSaved(t *testing.T) {
	here, dir := t.TempDir(), t.TempDir()
	t.Chdir(here)
	if err := os.Mkdir("workspace", 0o700); err != nil {
		t.Fatal(err)
	}
	in := func(name string) string { return filepath.Join(dir, name) }
	want := Config{
		File: in("c.yaml"), Workspace: filepath.Join(here, "workspace"), Provider: "openai", Host: "https://llm.example/v1",
		Model: "big", Think: "on", ContextWindow: 16384, APIKey: key, Secrets: []string{key}, CloudURL: "https://cloud.example",
		Retry: Retry{false, 0, time.Second / 2, 9 * time.Second, 1.5}, MaxRounds: 100, MalformedRetries: 3,
		Allow:        permit.Rules{"go test *", "github_*", "make"},
		Sandbox:      Sandbox{"podman", []string{in("out")}, []string{in("in")}, []string{"NPM_TOKEN"}, "golang:1"},
		SystemPrompt: "Sé breve.\n", SkillsDir: in("more"), MCPConfigPath: in("servers.json"),
		MCPConnectTimeout: time.Second, MCPExecuteTimeout: 2 * time.Second, MCPSSEReadTimeout: 3 * time.Second,
	}
	for name, save := range map[string]func(string) string{
		"clean":  func(s string) string { return s },
		"BOM":    func(s string) string { return "\uFEFF" + s },
		"CRLF":   strings.NewReplacer("\n", "\r\n").Replace,
		"pasted": strings.NewReplacer("  ", "\u00A0\u00A0", ": ", ":\u00A0").Replace,
		"UTF-16": func(s string) string {
			s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return s
		},
		"loosely typed": strings.NewReplacer("# Every", "---\n# \xe9", "openai", "OpenAI", "16384", `"16_384"`, "100", "100.0",
			"false", "No", "think: on", "think: true", ": 9", ":\t9s ", key, key+" ").Replace,
	} {
		write(t, in("c.yaml"), save(everyKey))
		write(t, in("prompt.md"), save("Sé breve.\n"))
		got := load(t, Sources{File: in("c.yaml"), Dirs: home.In(t.TempDir()), Getenv: unset, Allow: []string{"make"}})
		got.sources, got.promptPath = nil, ""
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\ngot  %+v\nwant %+v", name, got, want)
		}
	}
}

func TestStrongestSourceWins(t *testing.T) {
	for _, test := range []struct {
		file         string
		given        words
		name, value  string
		sourceEndsAs string
	}{
		{"model: a", words{"model": "c", "MINIAGENTIC_MODEL": "b"}, "model", "c", "--model"},
		{"model: a", words{"MINIAGENTIC_MODEL": "b"}, "model", "b", "MINIAGENTIC_MODEL"},
		{"\nmodel: a", nil, "model", "a", "config.yaml:2"},
		{"", nil, "max_steps", "40", "default"},
		{"# nothing\n---\n", nil, "max_steps", "40", "default"},
		{"max_steps:\ntools:\n", nil, "max_steps", "40", "default"},
		{"max_steps: 9", words{"MAX_TOOL_ROUNDS": "5"}, "max_steps", "5", "MAX_TOOL_ROUNDS"},
		{"", words{"CONTEXT_CHAR_BUDGET": "900"}, "char_budget", "900", "CONTEXT_CHAR_BUDGET"},
		{"", words{"MAX_MALFORMED_RETRIES": "0"}, "malformed_retries", "0", "MAX_MALFORMED_RETRIES"},
		{"", words{confirmRun: "0"}, "yes", "true", confirmRun},
		{"", words{confirmRun: "1"}, "yes", "false", confirmRun},
		{"", words{confirmRun: "0", "yes": "false"}, "yes", "false", "--yes"},
		{"", words{"MINIAGENTIC_READ_ONLY": "1"}, "read_only", "true", "MINIAGENTIC_READ_ONLY"},
		{"", words{"NO_COLOR": "0"}, "no_color", "true", "NO_COLOR"},
		{"", words{"NO_COLOR": "1"}, "plain", "false", "default"},
		{"", words{"allow-network": "true"}, "allow_network", "true", "--allow-network"},
		{"sandbox.backend: bwrap", words{"MINIAGENTIC_SANDBOX": "None"}, "sandbox.backend", "none", "MINIAGENTIC_SANDBOX"},
		{"think: high", words{"think": "off"}, "think", "off", "--think"},
		{"api_key: " + key + "\nmodel: MiniMax-M2", nil, "api_key", mask, "config.yaml:1"},
		{"", words{"host": "https://me:" + key + "@llm.example/v1"}, "api_base", "https://llm.example " + mask, "--host"},
	} {
		c := load(t, sources(t, test.file, test.given))
		if got := shown(c, test.name); got.Value != test.value || !strings.HasSuffix(got.Source, test.sourceEndsAs) {
			t.Errorf("%q with %v: got %v", test.file, test.given, got)
		}
		if all := fmt.Sprint(c.Settings()); strings.Contains(all, key) {
			t.Errorf("the key shows in %s", all)
		}
	}
}

func TestWorkspace(t *testing.T) {
	here, user := t.TempDir(), t.TempDir()
	t.Chdir(here)
	t.Setenv("HOME", user)
	t.Setenv("USERPROFILE", user)
	for _, test := range []struct {
		file  string
		given words
		want  string
	}{
		{"workspace_dir: ./absent", nil, here},
		{"workspace_dir: '~'", nil, user},
		{"workspace_dir: '~'", words{"MINIAGENTIC_WORKSPACE": "a"}, filepath.Join(here, "a")},
		{"", words{"MINIAGENTIC_WORKSPACE": "a", "workspace": "~/b"}, filepath.Join(user, "b")},
	} {
		if got := load(t, sources(t, test.file, test.given)).Workspace; got != test.want {
			t.Errorf("%q with %v: got %s", test.file, test.given, got)
		}
	}
}

func TestAKeyGoesOnlyToItsOwnHost(t *testing.T) {
	const keyed = "api_key: " + key + "\n"
	const gateway = keyed + "provider: openai\napi_base: https://llm.example/v1\nmodel: big\n"
	type endpoint struct{ provider, host, model, key string }
	for _, test := range []struct {
		file  string
		given words
		want  endpoint
	}{
		{gateway, words{ollamaHost: "gpu"}, endpoint{"openai", "https://llm.example/v1", "big", key}},
		{gateway, words{"provider": "OpenAI"}, endpoint{"openai", "https://llm.example/v1", "big", key}},
		{gateway, words{"provider": "anthropic"}, endpoint{"anthropic", "", "", ""}},
		{gateway, words{"MINIAGENTIC_PROVIDER": "ollama", ollamaHost: ":1234"}, endpoint{"ollama", ":1234", "", ""}},
		{gateway, words{"host": "https://LLM.example/v2"}, endpoint{"openai", "https://LLM.example/v2", "big", key}},
		{gateway, words{"host": "http://llm.example/v1"}, endpoint{"openai", "http://llm.example/v1", "big", ""}},
		{gateway, words{"host": "https://b.example"}, endpoint{"openai", "https://b.example", "big", ""}},
		{gateway, words{"host": "https://b.example", "MINIAGENTIC_API_KEY": "own"}, endpoint{"openai", "https://b.example", "big", "own"}},
		{keyed + "provider: ollama\napi_base: https://a.example", words{ollamaHost: "gpu"}, endpoint{"ollama", "gpu", "", ""}},
		{"model: local", words{"provider": "openai"}, endpoint{"openai", "", "", ""}},

		{keyed + "provider: anthropic\nmodel: claude", nil, endpoint{"anthropic", "", "claude", key}},
		{keyed + "provider: openai", words{"model": "gpt"}, endpoint{"openai", "", "gpt", key}},
		{keyed + "provider: openai\nmodel: gpt", words{"host": "api.openai.com"}, endpoint{"openai", "api.openai.com", "gpt", key}},
		{keyed + "provider: openai", words{"host": "https://b.example"}, endpoint{"openai", "https://b.example", "", ""}},
		{"api_key: sk-ant-1\nprovider: anthropic", nil, endpoint{"anthropic", "", "", "sk-ant-1"}},

		// Mini-Agent's defaults.
		{keyed, nil, endpoint{"anthropic", miniMaxHost, miniMaxModel, key}},
		{keyed, words{"provider": "ollama"}, endpoint{"ollama", "", "", ""}},
		{keyed + "provider: openai\nmodel: MiniMax-M2", nil, endpoint{"openai", miniMaxHost, "MiniMax-M2", key}},
		{keyed + "api_base: https://api.minimaxi.com/", nil, endpoint{"anthropic", "https://api.minimaxi.com/", miniMaxModel, key}},
		{"api_key: " + placeholderKey, words{"MINIAGENTIC_API_KEY": key}, endpoint{"anthropic", miniMaxHost, miniMaxModel, key}},
	} {
		s := sources(t, test.file, test.given)
		s.File = filepath.Join(s.Dirs.Config, "config.yaml")
		c := load(t, s)
		if got := (endpoint{c.Provider, c.Host, c.Model, c.APIKey}); got != test.want {
			t.Errorf("%q with %v:\ngot  %v\nwant %v", test.file, test.given, got, test.want)
		}
		if strings.Contains(test.file, key) && !slices.Contains(c.Secrets, key) {
			t.Errorf("%q with %v: the key is not among the secrets", test.file, test.given)
		}
	}
}

func TestRememberedModel(t *testing.T) {
	s := sources(t, "", nil)
	for _, choice := range [][2]string{{"ollama", "old"}, {"ollama", "local"}, {"openai", "hosted"}} {
		if err := RememberModel(s.Dirs, choice[0], choice[1]); err != nil {
			t.Fatal(err)
		}
	}
	write(t, modelPath(s.Dirs, "cloud"), "{damaged")
	for provider, want := range (words{"ollama": "local", "openai": "hosted", "anthropic": "", "cloud": ""}) {
		s.Flags = words{"provider": provider}
		if got := load(t, s).Model; got != want {
			t.Errorf("%s: got %q, want %q", provider, got, want)
		}
	}
	s.Flags = nil
	write(t, filepath.Join(s.Dirs.Config, "config.yaml"), "model: filed")
	if got := load(t, s).Model; got != "filed" {
		t.Errorf("%q beat the file", got)
	}
}

func TestMistakes(t *testing.T) {
	for file, want := range (words{
		"retry:\n\tenabled: true":                      ":2: this line is indented with a tab",
		"model: a\nretry:\n  enabled: true\n\tx: 1":    ":4: this line is indented with a tab",
		"model: a\nthink: on\n  max_steps: 1\n":        ":3: not valid YAML",
		"model: a\napi_key: \"" + key + "\nthink: on":  ":2: not valid YAML",
		"model: a\napi_key: *" + key:                   ":2: not valid YAML",
		"model: a\napi_key:" + key + "\nthink: on":     ":2: not valid YAML",
		"api_key:" + key:                               ":1: write each setting as",
		key + ": x":                                    ":1: unknown key;",
		"\nmodl: a":                                    `:2: unknown key "modl"; did you mean model?`,
		"API-Key: " + key:                              "did you mean api_key?",
		"host: x":                                      "did you mean api_base?",
		"tool:\n  enable_bash: no":                     "did you mean tools?",
		"tools:\n  enable_bsh: no":                     `:2: unknown key "tools.enable_bsh"; did you mean tools.enable_bash?`,
		"enable_bash: no":                              "did you mean tools.enable_bash?",
		"temperature: 1":                               `unknown key "temperature"; remove it`,
		"read_only: true":                              "use --read-only",
		"model: a\nthink: on\nmodel: b":                ":3: model is set on line 1 already",
		"model: a\n---\nmodel: b":                      ":3: model is set on line 1 already",
		"sandbox: none":                                ":1: sandbox takes no value of its own; indent its keys below it (backend,",
		"model: [a, b]":                                ":1: model takes plain values",
		"model: “a”":                                   ":1: model must be one line, with plain quotes",
		"provider: " + key:                             ":1: provider must be one of ollama,",
		"max_steps: 0":                                 ":1: max_steps must be a whole number",
		"max_steps: 1.000":                             ":1: max_steps must be a whole number",
		"retry:\n  max_delay: .nan":                    ":2: retry.max_delay is in seconds",
		"retry:\n  enabled: maybe":                     ":2: retry.enabled must be true or false",
		"provider: openai\napi_base: ftp://" + key:     ":2: api_base must be a URL",
		"permissions:\n  allow:\n  - ls\n  - go*":      `:4: permissions.allow is wrong: the rule "go*"`,
		"sandbox:\n  env: [TOKEN=" + key + "]":         ":2: sandbox.env lists names",
		"provider: openai\napi_key: YOUR_API_KEY_HERE": ":2: api_key is still the placeholder",
		"api_key: “" + key + "”\nmodel: MiniMax-M2":    ":1: api_key has a space or a character",
		"api_key: sk-ant-" + key:                       ":1: it is unclear whose api_key this is; add provider",
		"api_key: " + key:                              ":1: it is unclear whose api_key this is; add provider",
		"model: gpt\napi_key: " + key:                  ":2: it is unclear whose api_key this is; add provider",
		"provider: openai\napi_key: " + key:            ":2: it is unclear whose api_key this is; add model",
		"system_prompt_path: absent.md":                ":1: system_prompt_path cannot be read",
		"tools:\n  skills_dir: absent":                 ":2: tools.skills_dir cannot be read",
		"tools:\n  mcp_config_path: absent.json":       ":2: tools.mcp_config_path cannot be read",
		strings.Repeat("#", maxFile+1):                 "larger than 1 MiB",
	}) {
		_, err := Load(sources(t, file, nil))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), key) {
			t.Errorf("%.80q:\ngot  %v\nwant %s", file, err, want)
		}
	}
	for name, want := range (words{"context": "--context: ", "MAX_TOOL_ROUNDS": "MAX_TOOL_ROUNDS: ", "sandbox": "--sandbox: ", confirmRun: confirmRun}) {
		if _, err := Load(sources(t, "", words{name: "nonsense"})); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := Load(Sources{File: filepath.Join(t.TempDir(), "absent.yaml"), Getenv: unset}); err == nil {
		t.Error("a missing --config file was accepted")
	}
}

func TestUsualPathsMayBeAbsent(t *testing.T) {
	c := load(t, sources(t, "system_prompt_path: system_prompt.md\ntools:\n  skills_dir: ./skills\n  mcp_config_path: mcp.json", nil))
	if c.SystemPrompt != "" || c.SkillsDir != filepath.Join(filepath.Dir(c.File), "skills") {
		t.Errorf("got %+v", c)
	}
}

func TestEverySettingIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range settings(&Config{}, "") {
		names := []string{s.variable}
		if !s.notInFile {
			names = append(names, s.name)
		}
		if s.flag != "" {
			names = append(names, "--"+s.flag)
		}
		for _, name := range names {
			if !strings.Contains(string(page), "`"+name) {
				t.Errorf("%s is not documented", name)
			}
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	full := sources(b, everyKey, nil)
	write(b, filepath.Join(full.Dirs.Config, "prompt.md"), "Be brief.")
	for name, s := range map[string]Sources{"no file": {Dirs: home.In(b.TempDir()), Getenv: os.Getenv}, "every key": full} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Load(s); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
