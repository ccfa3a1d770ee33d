package config

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
)

func (f *file) place(line int) string { return f.path + ":" + strconv.Itoa(line) }

func (f *file) errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s: %s", f.place(line), fmt.Sprintf(format, args...))
}

// syntaxError finds the line at fault itself. The parser names the start of the
// enclosing block, or no line, and may quote the file.
func (f *file) syntaxError(text string, err error) error {
	lines := strings.SplitAfter(text, "\n")
	// The fault is on the line after the longest start of the file that parses.
	good := min(len(lines)-1, maxBlamedLine)
	for good > 0 && !parses(strings.Join(lines[:good], "")) {
		good--
	}
	line := lines[good]
	if indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]; strings.Contains(indent, "\t") {
		return f.errorAt(good+1, "this line is indented with a tab; use spaces")
	}
	cause := "it cannot be parsed"
	if syntax, ok := errors.AsType[*yaml.LoadError](err); ok {
		cause, _, _ = strings.Cut(syntax.Message, " '")
	}
	return f.errorAt(good+1, "not valid YAML (%s); check the indentation, the quotes and the space after each colon, here and just above", cause)
}

// maxBlamedLine bounds the search for a faulty line in a file that is no configuration at all.
const maxBlamedLine = 500

func parses(text string) bool { return yaml.Unmarshal([]byte(text), new(yaml.Node)) == nil }

func (f *file) unknownKey(prefix string, key *yaml.Node) error {
	// Anything but a short word might be a secret.
	if len(key.Value) > 30 || strings.ContainsFunc(key.Value, func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune("_-. ", r) }) {
		return f.errorAt(key.Line, "unknown key; write each setting as `key: value`, with a space after the colon")
	}
	name := prefix + key.Value
	for _, s := range settings(&Config{}, "") {
		if s.notInFile && (key.Value == s.name || key.Value == s.flag) {
			instead := s.variable
			if s.flag != "" {
				instead = "--" + s.flag
			}
			return f.errorAt(key.Line, "%s cannot be set in this file; use %s", key.Value, instead)
		}
	}
	if nearest := f.nearestKey(prefix, strings.ToLower(key.Value)); nearest != "" {
		return f.errorAt(key.Line, "unknown key %q; did you mean %s?", name, nearest)
	}
	return f.errorAt(key.Line, "unknown key %q; remove it, or see docs/configuration.md", name)
}

// nearestKey returns the key or section that was probably meant: one spelt
// nearly so, here or at another depth, or the one with such a flag or variable.
func (f *file) nearestKey(prefix, key string) string {
	nearest, least := "", 2+len(key)/8+1
	for _, s := range f.known {
		for name := s.name; name != ""; name = name[:max(0, strings.LastIndex(name, "."))] {
			d := min(distance(prefix+key, name), 1+distance(key, name[strings.LastIndex(name, ".")+1:]))
			if key == s.flag || strings.EqualFold(key, s.variable) {
				d = min(d, 1)
			}
			if d < least {
				nearest, least = name, d
			}
		}
	}
	return nearest
}

// distance counts the insertions, deletions and replacements that turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
