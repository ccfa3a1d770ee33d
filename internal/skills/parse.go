package skills

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"miniagentic/internal/termtext"
)

// The limits on a name and a description, in characters, are the format's own.
const (
	maxName        = 64
	maxDescription = 1024
	maxFile        = 1 << 20
)

var (
	errEncoding      = errors.New("it is not UTF-8; save it as UTF-8")
	errNoHeader      = errors.New("it must start with a name and a description between two lines of ---")
	errNoDescription = errors.New("it has no description; add a line such as \"description: What it does, and when to use it\"")
)

// readHeader fills in the rest of a skill that has its Source and opener.
func (s *installed) readHeader() error {
	file, err := s.open(s.Source)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("it is not a regular file")
	case info.Size() > maxFile:
		return fmt.Errorf("it is larger than %d bytes; move the details into files beside it", maxFile)
	}
	header, _, err := parse(file)
	s.Name = cmp.Or(header.Name, normalName(filepath.Base(filepath.Dir(s.Source))), "skill")
	s.Description, s.size = header.Description, info.Size()
	return err
}

func (s *installed) body() (string, error) {
	file, err := s.open(s.Source)
	if err != nil {
		return "", err
	}
	defer file.Close()
	_, rest, err := parse(file)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(rest)
	if !utf8.Valid(text) {
		return "", errEncoding
	}
	return strings.TrimSpace(strings.ReplaceAll(string(text), "\r\n", "\n")), err
}

// parse reads the front matter of a SKILL.md, and returns the body unread.
// Published front matter is often not valid YAML, so each key is taken alone.
func parse(file io.Reader) (skill Skill, body io.Reader, err error) {
	text := bufio.NewReaderSize(transform.NewReader(io.LimitReader(file, maxFile), encoding.BOMOverride(transform.Nop)), 512)
	values := map[string][]string{}
	for key, started := "", false; ; {
		line, err := text.ReadString('\n')
		if line == "" {
			if err == io.EOF {
				err = errNoHeader
			}
			return Skill{}, nil, err
		}
		line = strings.TrimRightFunc(line, unicode.IsSpace)
		switch {
		case !utf8.ValidString(line):
			return Skill{}, nil, errEncoding
		case line == "":
		case line == "---" && started:
			name, _, _ := strings.Cut(scalar(values["name"]), " #")
			skill = Skill{Name: normalName(name), Description: shorten(scalar(values["description"]), maxDescription)}
			if skill.Description == "" {
				return Skill{}, nil, errNoDescription
			}
			return skill, text, nil
		case line == "---":
			started = true
		case !started:
			return Skill{}, nil, errNoHeader
		case line[0] == '#':
		default:
			if word, value, found := strings.Cut(line, ":"); found && !strings.ContainsAny(strings.TrimRight(word, " "), " \t") {
				key, line = strings.ToLower(strings.Trim(word, `"' `)), value
			}
			values[key] = append(values[key], line)
		}
	}
}

// scalar joins the lines of a YAML value into one printable line.
func scalar(lines []string) string {
	if len(lines) > 0 && strings.IndexAny(strings.TrimSpace(lines[0]), ">|") == 0 {
		lines = lines[1:]
	}
	value := strings.TrimSpace(strings.Join(lines, "\n "))
	if strings.IndexAny(value, `"'`) == 0 {
		var quoted []string // as a list's item, so that text after the closing quote is an error
		if yaml.Unmarshal([]byte("["+value+"\n]"), &quoted) == nil && len(quoted) == 1 {
			value = quoted[0]
		}
	}
	return strings.Join(strings.Fields(termtext.Clean(value)), " ")
}

// normalName returns a name as the format wants it: lower-case words joined by hyphens.
func normalName(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) })
	return strings.TrimSuffix(fmt.Sprintf("%.*s", maxName, strings.Join(words, "-")), "-")
}

// shorten cuts text to at most limit characters.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	if runes := []rune(text); len(runes) > limit {
		return strings.TrimSpace(string(runes[:limit-1])) + "…"
	}
	return text
}
