package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// Command is a slash command.
type Command struct {
	Name, Args, Help string

	run func(*Console, call) error
}

// call is one use of a command.
type call struct {
	context.Context
	io.Writer
	arg string
}

// ErrUsage is wrapped by the error for a command that is unknown or wrongly typed.
var ErrUsage = errors.New("usage")

// Commands lists the slash commands, in the order of /help.
func Commands() []Command {
	return []Command{
		{"ls", "[PATH]", "List a folder", browse("ls", 0, "path")},
		{"tree", "[PATH] [DEPTH]", "Show a folder as a tree", browse("tree", 0, "path", "depth")},
		{"find", "GLOB [PATH]", "Find files by name", browse("find", 1, "pattern", "path")},
		{"grep", "PATTERN [PATH] [GLOB]", "Search in files", browse("grep", 1, "pattern", "path", "glob")},
		{"read", "PATH [START] [END]", "Show a file", browse("read", 1, "path", "start_line", "end_line")},
		{"path", "[DIR]", "Show or change the workspace", (*Console).path},
		{"undo", "", "Take back the last request", (*Console).undo},
		{"redo", "", "Reverse the last /undo", (*Console).redo},
		{"diff", "", "Show the last change to the files", (*Console).diff},
		{"recover", "[PATH]", "List what undo removed or overwrote, or put it back", (*Console).recoverPath},
		{"unlock", "PATH", "Let commands change what undo has no copy of", (*Console).unlock},
		{"jobs", "[stop N]", "List or stop background commands", (*Console).jobs},
		{"model", "[list | [PROVIDER] NAME]", "Show, list or change the model", (*Console).model},
		{"cloud", "[login [URL] | logout]", "Show your plan and credits, or sign in or out", (*Console).cloud},
		{"tools", "", "List the model's tools", (*Console).tools},
		{"skills", "", "List the skills", (*Console).skills},
		{"mcp", "", "Show the MCP servers", (*Console).mcp},
		{"config", "", "Show each setting and where it came from", (*Console).config},
		{"history", "", "Show the conversation in brief", (*Console).history},
		{"log", "[ID]", "Show a whole session", (*Console).log},
		{"stats", "", "Show the session's size and cost", (*Console).stats},
		{"export", "[FILE]", "Save the conversation as Markdown, or as .json", (*Console).export},
		{"compact", "", "Replace the conversation with a summary", (*Console).compact},
		{"resume", "[ID]", "List sessions, or go on with one", (*Console).resume},
		{"notes", "[delete N]", "List or delete notes", (*Console).notes},
		{"reset", "", "Start a new conversation", (*Console).reset},
		{"clear", "", "The same as /reset", (*Console).reset},
		{"help", "", "Show this list", (*Console).help},
		{"exit", "", "Leave; also /quit, /q and Ctrl-D", func(*Console, call) error { return ErrUsage }},
	}
}

// Execute carries out a line of kind SlashCommand. What it writes to w may
// hold text from files and models, unfiltered.
func (c *Console) Execute(ctx context.Context, line string, w io.Writer) error {
	name, arg := cutWord(strings.TrimPrefix(line, "/"))
	if name == "" {
		name = "help"
	}
	commands := Commands()
	i := slices.IndexFunc(commands, func(command Command) bool { return strings.EqualFold(command.Name, name) })
	if i < 0 {
		return fmt.Errorf("%w: there is no /%s; /help lists the commands", ErrUsage, name)
	}
	command, err := commands[i], ErrUsage
	if arg == "" || command.Args != "" {
		err = command.run(c, call{ctx, w, arg})
	}
	if errors.Is(err, ErrUsage) {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace("/"+command.Name+" "+command.Args))
	}
	return err
}

func (c *Console) help(out call) error {
	var rows [][]any
	for _, command := range Commands() {
		rows = append(rows, []any{"/" + command.Name + " " + command.Args, command.Help})
	}
	return writeTable(out, append(rows,
		[]any{"!COMMAND", "Run a command in the sandbox; ls, git, make and the like need no !"},
		[]any{"!!COMMAND", "Run a command outside the sandbox, on this terminal"},
		[]any{"Anything else", "Goes to the model; @PATH mentions a file"},
	))
}

func writeTable(w io.Writer, rows [][]any) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = fmt.Sprint(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// words splits arguments at spaces outside quotes. Backslashes stay, since
// they belong to patterns and to Windows paths.
func words(text string) []string {
	var all []string
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		var word string
		if quote := text[:1]; (quote == `"` || quote == "'") && strings.Contains(text[1:], quote) {
			word, text, _ = strings.Cut(text[1:], quote)
		} else {
			word, text = cutWord(text)
		}
		all = append(all, word)
	}
	return all
}

func numberAfter(verb, arg string) (int, error) {
	word, rest := cutWord(arg)
	number, err := strconv.Atoi(rest)
	if word != verb || err != nil {
		return 0, ErrUsage
	}
	return number, nil
}

func writeList(w io.Writer, rows [][]any, ifNone string) error {
	if len(rows) == 0 {
		rows = [][]any{{ifNone}}
	}
	return writeTable(w, rows)
}
