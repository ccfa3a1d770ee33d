package console

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"miniagentic/internal/home"
)

// Kind is who handles a line.
type Kind int

// The kinds of line, in the order in which they are tried.
const (
	Empty Kind = iota
	Quit
	SlashCommand
	Shell
	HostShell // outside the sandbox, on the terminal
	Prompt
)

// Line is a routed line. Text is what its handler gets.
type Line struct {
	Kind Kind
	Text string
}

// Route decides who handles a line typed in the workspace dir.
func Route(typed, dir string) Line {
	line := strings.TrimSpace(strings.TrimPrefix(typed, "\uFEFF"))
	first, rest := cutWord(line)
	switch {
	case line == "":
		return Line{Kind: Empty}
	case hasWord("quit exit q", strings.ToLower(strings.TrimPrefix(line, "/"))):
		return Line{Kind: Quit}
	case isCommandName(first) && (isCommand(first[1:]) || !exists(dir, first)):
		return Line{SlashCommand, line}
	case strings.HasPrefix(line, "!!!"):
	case strings.HasPrefix(line, "!!"):
		return Line{HostShell, strings.TrimSpace(line[2:])}
	case strings.HasPrefix(line, "!"):
		return Line{Shell, strings.TrimSpace(line[1:])}
	case first == "cd" && (len(strings.Fields(rest)) <= 1 && !strings.ContainsAny(rest, ";&|") || exists(dir, unquote(rest))):
		return Line{SlashCommand, "/path " + rest}
	case isShell(line, dir) && strings.ContainsAny(line, `"'`):
		return Line{Shell, line} // an @ in quotes is the command's own
	case isShell(line, dir):
		return Line{Shell, DropMentions(line, dir)}
	}
	return Line{Prompt, DropMentions(line, dir)}
}

func isCommand(name string) bool {
	return name == "" || slices.ContainsFunc(Commands(), func(command Command) bool { return strings.EqualFold(command.Name, name) })
}

// isCommandName tells "/help" from a sentence that starts with a path or a comment.
func isCommandName(word string) bool {
	name, ok := strings.CutPrefix(word, "/")
	return ok && !strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) })
}

// DropMentions removes the @ from each mention of a file. Addresses, decorators
// and package scopes keep theirs.
func DropMentions(text, dir string) string {
	pieces := strings.Split(text, "@")
	var out strings.Builder
	out.WriteString(pieces[0])
	for i, piece := range pieces[1:] {
		if !startsWord(pieces[i]) || !isMention(piece, dir) {
			out.WriteByte('@')
		}
		out.WriteString(piece)
	}
	return out.String()
}

func startsWord(before string) bool {
	if before == "" {
		return true
	}
	last := before[len(before)-1]
	return last > unicode.MaxASCII && !unicode.Is(unicode.Latin, []rune(before)[len([]rune(before))-1]) ||
		strings.IndexByte(" \t\n([\"'`", last) >= 0
}

const sourceExtensions = "c cc cpp cs css csv go h html java js json jsx kt md php py rb rs sh sql swift toml ts tsx txt xml yaml yml"

func isMention(after, dir string) bool {
	if quoted, ok := strings.CutPrefix(after, `"`); ok {
		path, _, _ := strings.Cut(quoted, `"`)
		return path != "" && exists(dir, path)
	}
	path := after
	if end := strings.IndexFunc(after, endsMention); end >= 0 {
		path = after[:end]
	}
	path = strings.TrimRight(path, ".")
	return path != "" && (exists(dir, path) || hasWord(sourceExtensions, strings.TrimPrefix(filepath.Ext(path), ".")))
}

func endsMention(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune(",;:!?)]\"'`，。；：？、", r)
}

func exists(dir, path string) bool {
	_, err := os.Lstat(absolute(dir, path))
	return err == nil
}

func absolute(dir, path string) string {
	if path = home.Expand(path); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func cutWord(text string) (word, rest string) {
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

func unquote(text string) string {
	if len(text) >= 2 && (text[0] == '"' || text[0] == '\'') && text[len(text)-1] == text[0] {
		return text[1 : len(text)-1]
	}
	return text
}

// hasWord reports whether word is in a list separated by white space.
func hasWord(list, word string) bool {
	return slices.Contains(strings.Fields(list), word)
}
