package edit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io"
	"path"
	"strings"

	"go.yaml.in/yaml/v4"
	"mvdan.cc/sh/v3/syntax"
)

// maxCheckSize is the largest text worth checking: larger ones are generated.
const maxCheckSize = 2 << 20

// Checker finds the syntax errors that a change introduced.
type Checker struct {
	// Untrusted is an absolute folder from which no program may run.
	Untrusted string
}

// Breakage describes the first syntax error in after, the new text of the file
// at the slash-separated name. It is "" if there is none, if before had one
// too, or if there is no telling.
func (c Checker) Breakage(ctx context.Context, name, before, after string) string {
	if max(len(before), len(after)) > maxCheckSize || isBlank(after) {
		return ""
	}
	var check func(text string) error
	switch Language(name, after) {
	case "go":
		check = checkGo
	case "json":
		check = func(text string) error { return checkJSON(text, isBlank(before), allowsComments(name)) }
	case "yaml":
		check = checkYAML
	case "shell":
		check = checkShell
	case "python":
		check = func(text string) error { return c.checkPython(ctx, text) }
	case "javascript":
		check = func(text string) error { return c.checkJavaScript(ctx, text) }
	default:
		return ""
	}
	err := check(after)
	if err == nil || errors.Is(err, errNoTelling) || !isBlank(before) && check(before) != nil {
		return ""
	}
	return clip(err.Error())
}

// errNoTelling is a check's answer to a dialect that it does not know, or when it could not run.
var errNoTelling = errors.New("no telling")

// Language returns the language of a file, if it is one whose syntax is checked.
func Language(name, text string) string {
	if line, _, _ := strings.Cut(text, "\n"); strings.HasPrefix(line, "#!") && path.Ext(name) != ".go" {
		for word := range strings.FieldsSeq(line[2:]) {
			switch strings.TrimRight(path.Base(word), "0123456789.") {
			case "sh", "bash", "dash":
				return "shell"
			case "python":
				return "python"
			case "zsh", "ksh", "fish":
				return ""
			}
		}
	}
	switch strings.ToLower(path.Ext(name)) {
	case ".go":
		return "go"
	case ".json":
		return "json"
	case ".yaml", ".yml":
		return "yaml"
	case ".sh", ".bash":
		return "shell"
	case ".py":
		return "python"
	case ".js", ".mjs", ".cjs":
		return "javascript"
	}
	return ""
}

func checkGo(text string) error {
	_, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	if err != nil {
		return fmt.Errorf("line %w", err)
	}
	return nil
}

func checkShell(text string) error {
	if _, err := syntax.NewParser().Parse(strings.NewReader(text), ""); err != nil {
		return fmt.Errorf("line %w", err)
	}
	return nil
}

// checkJSON passes no verdict on comments in a new file, nor on comments and
// trailing commas in a lenient one.
func checkJSON(text string, isNew, lenient bool) error {
	err, broken := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage)))
	if !broken {
		return nil
	}
	at := max(int(err.Offset)-1, 0)
	trailingComma := strings.HasSuffix(strings.TrimSpace(text[:at]), ",") && (text[at] == '}' || text[at] == ']')
	if text[at] == '/' && (isNew || lenient) || trailingComma && lenient {
		return errNoTelling
	}
	return fmt.Errorf("line %d: %w", lineAt(text, at), err)
}

func allowsComments(name string) bool {
	for _, sign := range []string{"tsconfig", "jsconfig", ".vscode/", ".zed/", "devcontainer", ".eslintrc"} {
		if strings.Contains(name, sign) {
			return true
		}
	}
	return false
}

func checkYAML(text string) error {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		switch err := decoder.Decode(new(yaml.Node)); {
		case errors.Is(err, io.EOF):
			return nil
		case err == nil:
		case strings.Count(text, "{{") > strings.Count(text, "${{"), strings.Contains(text, "{%"), strings.Contains(text, "<%"):
			return errNoTelling // a template
		default:
			if syntax, ok := errors.AsType[*yaml.LoadError](err); ok {
				return fmt.Errorf("line %d: %s", syntax.Mark.Line, syntax.Message)
			}
			return err
		}
	}
}
