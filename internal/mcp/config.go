package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Parse reads an mcp.json and returns its enabled servers in the file's order,
// with the values that a session should not hold. An error names the servers
// that were left out: those returned are usable all the same.
func Parse(data []byte, getenv func(string) string) (servers []Server, secrets []string, err error) {
	entries, err := readEntries(data)
	for _, e := range entries {
		if e.err == nil {
			var expanded []string
			expanded, e.err = e.expand(getenv)
			secrets = slices.Concat(secrets, expanded, e.Secrets())
		}
		if e.err == nil {
			_, e.err = e.transport()
		}
		if e.err == nil {
			servers = append(servers, e.Server)
		} else {
			err = errors.Join(err, fmt.Errorf("line %d: server %q is left out: %w", e.line, e.Name, e.err))
		}
	}
	slices.Sort(secrets)
	return servers, slices.Compact(secrets), err
}

// Describe says what an mcp.json would start or contact, with its variables
// unexpanded, or nothing if it enables no server. Every value is quoted, so
// that none can pass for another line or hide one.
func Describe(data []byte) string {
	entries, _ := readEntries(data) // Parse returns no server that is not among these
	var lines []string
	for _, e := range entries {
		if e.err != nil {
			continue
		}
		lines = append(lines, fmt.Sprintf("server %q", e.Name))
		if e.Type != "" {
			lines = append(lines, fmt.Sprintf("  type     %q", e.Type))
		}
		if e.Command != "" {
			command := fmt.Sprintf("%q", append([]string{e.Command}, e.Args...))
			lines = append(lines, "  runs     "+command[1:len(command)-1])
		}
		for _, name := range slices.Sorted(maps.Keys(e.Env)) {
			lines = append(lines, fmt.Sprintf("  env      %q = %q", name, e.Env[name]))
		}
		if e.URL != "" {
			lines = append(lines, fmt.Sprintf("  contacts %q", e.URL))
		}
		for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
			lines = append(lines, fmt.Sprintf("  header   %q: %q", name, e.Headers[name]))
		}
	}
	return strings.Join(lines, "\n")
}

// entry is an enabled server as the file has it.
type entry struct {
	Server
	line int
	err  error
}

// readEntries never passes on a JSON error's text, which quotes the file.
func readEntries(data []byte) ([]entry, error) {
	data, _, _ = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // it replaces what it cannot decode
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, nil
	}
	var file map[string]json.RawMessage
	err := json.Unmarshal(data, &file)
	lineAt := func(offset int) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf(`line %d: not valid JSON; look for a missing or extra comma, quote or bracket, a comment, or a \ that is not doubled`,
			lineAt(max(int(syntax.Offset)-1, 0)))
	}
	if err == nil && len(file) == 0 {
		return nil, nil
	}
	list := file["mcpServers"]
	start := bytes.Index(data, list)
	if !bytes.HasPrefix(list, []byte("{")) {
		return nil, fmt.Errorf(`line %d: the file must have the form {"mcpServers": {"NAME": {...}}}`, lineAt(start))
	}

	var entries []entry
	decoder := json.NewDecoder(bytes.NewReader(list))
	_, _ = decoder.Token() // the text is known to be valid
	for decoder.More() {
		name, _ := decoder.Token()
		e := entry{Name: fmt.Sprint(name), line: lineAt(start + int(decoder.InputOffset()))}
		var keys map[string]json.RawMessage
		if decoder.Decode(&keys) != nil {
			e.err = errors.New("its settings must be an object")
		} else if slices.ContainsFunc(entries, func(other entry) bool { return other.Name == e.Name }) {
			e.err = errors.New("an earlier server has the same name; rename one")
		}
		if string(keys["disabled"]) != "true" {
			e.err = cmp.Or(e.err, e.read(keys))
			entries = append(entries, e)
		}
	}
	return entries, nil
}

func (s *Server) read(keys map[string]json.RawMessage) (err error) {
	field := func(key, form string, into any) {
		if keys[key] != nil && json.Unmarshal(keys[key], into) != nil {
			err = cmp.Or(err, fmt.Errorf("%q must be %s", key, form))
		}
	}
	texts := func(key string) (values map[string]string) {
		var given map[string]scalar
		if field(key, "an object of strings", &given); len(given) > 0 {
			values = map[string]string{}
		}
		for name, value := range given {
			values[name] = string(value)
		}
		return values
	}
	field("disabled", "true or false", new(bool))
	field("type", "a string", &s.Type)
	field("command", `a string, with the arguments in "args"`, &s.Command)
	field("url", "a string", &s.URL)
	var args []scalar
	field("args", "a list of strings", &args)
	for _, arg := range args {
		s.Args = append(s.Args, string(arg))
	}
	s.Env, s.Headers = texts("env"), texts("headers")
	field("connect_timeout", "a number of seconds", (*seconds)(&s.ConnectTimeout))
	field("execute_timeout", "a number of seconds", (*seconds)(&s.ExecuteTimeout))
	field("sse_read_timeout", "a number of seconds", (*seconds)(&s.SSEReadTimeout))
	return err
}

// scalar is a string that may be written without quotes, as ports and switches often are.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if bytes.ContainsAny(data[:1], `"n[{`) {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

type seconds time.Duration

func (s *seconds) UnmarshalJSON(data []byte) error {
	var number float64
	if err := json.Unmarshal(bytes.Trim(data, `"`), &number); err != nil || number < 0 {
		return errors.New("not a duration")
	}
	*s = seconds(min(number, 1e9) * float64(time.Second))
	return nil
}

var variable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{(?:env:)?([A-Za-z_]\w*)(:-[^}]*)?\}`)
})

// expand fills in the variables, and returns the secrets among their values.
func (s *Server) expand(getenv func(string) string) (secrets []string, err error) {
	fill := func(text string) string {
		return variable().ReplaceAllStringFunc(text, func(reference string) string {
			match := variable().FindStringSubmatch(reference)
			name, value := match[1], getenv(match[1])
			if value == "" && match[2] == "" {
				err = errors.Join(err, fmt.Errorf("the variable %s is not set; set it, or write ${%[1]s:-default}", name))
			}
			value = cmp.Or(value, strings.TrimPrefix(match[2], ":-"))
			secrets = append(secrets, secretsIn(name, value)...)
			return value
		})
	}
	s.Command, s.URL = fill(s.Command), fill(s.URL)
	for i, arg := range s.Args {
		s.Args[i] = fill(arg)
	}
	for _, values := range []map[string]string{s.Env, s.Headers} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			values[name] = fill(values[name])
		}
	}
	return secrets, err
}
