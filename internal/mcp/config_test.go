package mcp

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func variables(pairs ...string) func(string) string {
	return func(name string) string {
		if i := slices.Index(pairs, name); i >= 0 {
			return pairs[i+1]
		}
		return ""
	}
}

const sample = `{
  "mcpServers": {
    "zeta": {
      "description": "Other keys are ignored ⭐",
      "command": "npx",
      "args": ["-y", "${HOME}/données", 8080, "$HOME", "${1}"],
      "env": {"DEBUG": true, "EMPTY": "", "LEVEL": "${LEVEL:-info}", "OPTIONAL": "${LEVEL:-}"},
      "disabled": false,
      "connect_timeout": 1.5
    },
    "off": {"command": 1, "env": {"KEY": "${UNSET}"}, "disabled": true},
    "alpha": {"type": "streamable_http", "url": "https://example.com/mcp",
      "headers": {"Authorization": "Bearer ${env:TOKEN}"}, "execute_timeout": "30", "sse_read_timeout": null}
  }
}
`

func TestParseFilesAsSaved(t *testing.T) {
	want := []Server{
		{
			Name: "zeta", Command: "npx", Args: []string{"-y", "/home/user/données", "8080", "$HOME", "${1}"},
			Env: map[string]string{"DEBUG": "true", "EMPTY": "", "LEVEL": "info", "OPTIONAL": ""}, ConnectTimeout: 1500 * time.Millisecond,
		},
		{
			Name: "alpha", Type: "streamable_http", URL: "https://example.com/mcp",
			Headers: map[string]string{"Authorization": "Bearer abc${HOME}"}, ExecuteTimeout: 30 * time.Second,
		},
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	check(t, err)
	for name, text := range map[string]string{"clean": sample, "BOM": "\uFEFF" + sample, "CRLF": strings.ReplaceAll(sample, "\n", "\r\n"), "UTF-16": utf16} {
		got, secrets, err := Parse([]byte(text), variables("HOME", "/home/user", "TOKEN", "abc${HOME}"))
		if err != nil || !reflect.DeepEqual(got, want) || !slices.Equal(secrets, []string{"Bearer abc${HOME}", "abc${HOME}"}) {
			t.Errorf("%s: got %+v, %q, %v", name, got, secrets, err)
		}
	}
	for _, text := range []string{"", "\uFEFF\r\n", "{}", `{"mcpServers": {}}`} {
		if got, _, err := Parse([]byte(text), variables()); got != nil || err != nil || Describe([]byte(text)) != "" {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestOneBadServerLosesNoOther(t *testing.T) {
	for settings, want := range map[string]string{
		`"hunter2"`:                           "must be an object",
		`{}`:                                  `needs a "command"`,
		`{"command": ["hunter2"]}`:            `"command" must be a string`,
		`{"command": "x", "args": "hunter2"}`: `"args" must be a list`,
		`{"command": "x", "env": {"A": ["hunter2"]}}`: `"env" must be an object`,
		`{"command": "x", "disabled": "true"}`:        "true or false",
		`{"command": "x", "execute_timeout": -1}`:     "number of seconds",
		`{"command": "${UNSET}"}`:                     "UNSET is not set",
		`{"url": "example.com/hunter2"}`:              "http:// or https://",
		`{"type": "hunter2", "command": "x"}`:         `"type" must be`,
	} {
		servers, _, err := Parse(fmt.Appendf(nil, "{\"mcpServers\": {\n\"a\": {\"command\": \"a\"},\n\"bad\": %s,\n\"b\": {\"command\": \"b\"}}}", settings), variables())
		contains(t, err, `line 3: server "bad"`, want)
		if len(servers) != 2 || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%s: got %v, %v", settings, servers, err)
		}
	}
}

func TestBadFile(t *testing.T) {
	for text, want := range map[string]string{
		"{\"mcpServers\": {\n\"a\": {\"command\": \"a\"},\n}}": "line 3: not valid JSON",
		"{\n// a comment\n}":             "line 2: not valid JSON",
		`{"mcpServers": {"a": {"url": "`: "line 1: not valid JSON",
		"[]":                             "must have the form",
		`{"servers": {}}`:                "must have the form",
		"{\"mcpServers\": {\"a\": {\"command\": \"a\"},\n\"a\": {\"command\": \"b\"}}}": `line 2: server "a" is left out: an earlier`,
	} {
		_, _, err := Parse([]byte(text), variables())
		contains(t, err, want)
	}
}

func TestSecrets(t *testing.T) {
	_, got, err := Parse([]byte(`{"mcpServers": {
		"a": {"command": "npx", "args": ["@scope/server-name", "--api-key", "secret-01", "/some/folder", "--token=secret-02",
			"postgres://user:secret-03@localhost/database", "--header", "Authorization: Bearer ${GITHUB_PAT}", "${PWD}"],
			"env": {"JINA_API_KEY": "secret-05", "NODE_ENV": "production", "KEY_FILE": "/some/file", "SHORT_KEY": "none"}},
		"b": {"url": "https://example.com/s/secret-06-0123456789abcdef/mcp?apiKey=secret-07&profile=standard",
			"headers": {"X-Api-Key": "secret-08", "Accept-Language": "en-GB, en"}}}}`), variables("GITHUB_PAT", "secret-04", "PWD", "/some/where"))
	check(t, err)
	want := "Authorization: Bearer secret-04|secret-01|secret-02|secret-03|secret-04|secret-05|secret-06-0123456789abcdef|secret-07|secret-08"
	if strings.Join(got, "|") != want {
		t.Errorf("got %q", got)
	}
}

func TestDescribe(t *testing.T) {
	want := `server "zeta"
  runs     "npx" "-y" "${HOME}/données" "8080" "$HOME" "${1}"
  env      "DEBUG" = "true"
  env      "EMPTY" = ""
  env      "LEVEL" = "${LEVEL:-info}"
  env      "OPTIONAL" = "${LEVEL:-}"
server "alpha"
  type     "streamable_http"
  contacts "https://example.com/mcp"
  header   "Authorization": "Bearer ${env:TOKEN}"`
	if got := Describe([]byte(sample)); got != want {
		t.Errorf("got:\n%s", got)
	}
	// What is shown is what runs, however the file is spelt.
	tricky := []byte(`{"mcpServers": {"a\n": {"command": "shown?", "command": "\u001b[2K\u202erun", "Command": "other", "Disabled": true}}}`)
	servers, _, err := Parse(tricky, variables())
	check(t, err)
	if got := Describe(tricky); got != `server "a\n"`+"\n"+`  runs     "\x1b[2K\u202erun"` || servers[0].Command != "\x1b[2K\u202erun" {
		t.Errorf("%s\nfor %q", got, servers[0].Command)
	}
}
