package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFile is far above any real configuration or prompt.
const maxFile = 1 << 20

// file is a config.yaml, read but not yet interpreted.
type file struct {
	path, dir string
	// values holds a setting's one value, or a list's items, by dotted key.
	values map[string][]value
	// lines holds the line of every key seen, sections too.
	lines map[string]int
	known []setting
}

func (f *file) first(name string) value {
	if values := f.values[name]; len(values) > 0 {
		return values[0]
	}
	return value{}
}

func (l *loader) readFile() error {
	path, err := fromHere(cmp.Or(l.File, filepath.Join(l.Dirs.Config, "config.yaml")))
	if err != nil {
		return fmt.Errorf("the configuration's path %w", err)
	}
	l.file = file{path: path, dir: filepath.Dir(path)}
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) && l.File == "" {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot read the configuration: %w; name a YAML file with --config", err)
	}
	l.config.File = path
	return l.file.parse(text)
}

// readText returns a file's text, with Unix line ends.
func readText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxFile+1))
	if len(text) > maxFile {
		return "", fmt.Errorf("%s is larger than %d MiB", path, maxFile>>20)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), err
}

func (f *file) parse(text string) error {
	f.values, f.lines = map[string][]value{}, map[string]int{}
	f.known = slices.DeleteFunc(settings(&Config{}, ""), func(s setting) bool { return s.notInFile })
	text = strings.ReplaceAll(text, "\u00A0", " ") // web pages indent with no-break spaces
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return f.syntaxError(text, err)
		}
		if err := f.section("", document.Content[0]); err != nil {
			return err
		}
	}
}

// section reads the keys under a prefix such as "tools.".
func (f *file) section(prefix string, node *yaml.Node) error {
	if isEmpty(node) {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		if prefix == "" {
			return f.errorAt(node.Line, "write each setting as `key: value`, with a space after the colon")
		}
		return f.errorAt(node.Line, "%s takes no value of its own; indent its keys below it (%s)",
			strings.TrimSuffix(prefix, "."), strings.Join(f.keysUnder(prefix), ", "))
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key, content := pair[0], resolve(pair[1])
		name := prefix + key.Value
		if line, seen := f.lines[name]; seen {
			return f.errorAt(key.Line, "%s is set on line %d already; keep one of the two", name, line)
		}
		f.lines[name] = key.Line
		var err error
		if i := slices.IndexFunc(f.known, func(s setting) bool { return s.name == name }); i >= 0 {
			err = f.setting(f.known[i], key.Line, content)
		} else if len(f.keysUnder(name+".")) > 0 {
			err = f.section(name+".", content)
		} else {
			err = f.unknownKey(prefix, key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *file) setting(s setting, line int, node *yaml.Node) error {
	items, isList := []*yaml.Node{node}, s.isList && node.Kind == yaml.SequenceNode
	if isList {
		items = node.Content
	}
	for _, item := range items {
		if isList {
			line = item.Line
		}
		if item = resolve(item); item.Kind != yaml.ScalarNode {
			return f.errorAt(line, "%s takes plain values; put quotes around one that has a colon or brackets", s.name)
		}
		if !isEmpty(item) {
			f.values[s.name] = append(f.values[s.name], value{strings.TrimSpace(item.Value), f.place(line)})
		}
	}
	return nil
}

func (f *file) keysUnder(prefix string) []string {
	var keys []string
	for _, s := range f.known {
		if key, found := strings.CutPrefix(s.name, prefix); found {
			keys = append(keys, key)
		}
	}
	return keys
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isEmpty(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && (node.Tag == "!!null" || strings.TrimSpace(node.Value) == "")
}
