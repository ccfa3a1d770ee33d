package repair

import (
	"fmt"
	"slices"
	"strings"

	"miniagentic/llm"
)

// aliases lists names, each followed by what other agents call it. All are folded.
type aliases []string

var toolAliases = aliases{
	"tree directorytree dirtree filetree listtree",
	"ls list listdir listdirectory listfiles listfolder readdir readdirectory dir",
	"find glob findfile findfiles findbyname filesearch globfilesearch globsearch",
	"grep search rg ripgrep grepsearch searchcode codesearch searchtext searchfilecontent searchinfiles",
	"read readfile readtextfile view viewfile open openfile cat getfile getfilecontent",
	"edit editfile strreplace replace replaceinfile replacestringinfile searchreplace modifyfile",
	"write writefile writetofile writetextfile create createfile savefile",
	"mkdir makedir makedirectory createdir createdirectory createfolder",
	"run bash sh shell powershell terminal exec execute execcommand executecommand executebash " +
		"runcommand runshell runshellcommand runterminalcmd runinterminal shellcommand",
	"note recordnote recallnotes notes savenote",
	"skill getskill loadskill useskill",
}

var keyAliases = aliases{
	"path file filepath filename targetfile absolutepath relativepath dir directory dirpath directorypath " +
		"targetdirectory folder folderpath",
	"content contents text filetext filecontent body",
	"old oldstr oldstring oldtext oldcontent search find",
	"new newstr newstring newtext newcontent replace replacement",
	"command cmd commandline script",
	"pattern query regex regexp search searchterm searchpattern globpattern",
	"glob include filepattern fileglob",
	"startline start linestart fromline firstline",
	"endline end lineend toline lastline",
	"depth maxdepth",
	"timeout timeoutseconds timeoutsec timeoutsecs",
	"background runinbackground isbackground",
	"name skill skillname",
}

// find returns the index of the name that written stands for, or -1.
func (a aliases) find(names []string, written string) int {
	if i := slices.Index(names, written); i >= 0 {
		return i
	}
	written = fold(written)
	index := func(folded string) int {
		return slices.IndexFunc(names, func(name string) bool { return fold(name) == folded })
	}
	if i := index(written); i >= 0 {
		return i
	}
	for _, row := range a {
		if name, others, _ := strings.Cut(row, " "); among(others, written) && index(name) >= 0 {
			return index(name)
		}
	}
	return -1
}

// among reports whether word is one of words, which spaces separate.
func among(words, word string) bool {
	return strings.Contains(words, word) && slices.Contains(strings.Fields(words), word)
}

// fold makes read_file, readFile and read-file the same.
func fold(name string) string {
	return strings.Map(func(c rune) rune {
		if strings.ContainsRune("_-. \t\r\n", c) {
			return -1
		}
		return c
	}, strings.ToLower(name))
}

// findTool returns the tool that a written name stands for. It never goes by similarity.
func findTool(tools []llm.ToolSpec, written string) (llm.ToolSpec, bool) {
	// Control tokens leak in on either side: <|constrain|>run, run<|channel|>commentary.
	if _, after, ok := strings.Cut(written, "|>"); ok && strings.HasPrefix(written, "<|") {
		written = after
	}
	written, _, _ = strings.Cut(written, "<|")
	names := toolNames(tools)
	for _, name := range []string{written, written[strings.LastIndexAny(written, ".:/")+1:]} {
		if i := toolAliases.find(names, name); i >= 0 {
			return tools[i], true
		}
	}
	return llm.ToolSpec{}, false
}

func toolNames(tools []llm.ToolSpec) []string {
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Name
	}
	return names
}

func listTools(tools []llm.ToolSpec) string {
	if len(tools) == 0 {
		return "There are no tools: answer in text."
	}
	return "The tools are: " + strings.Join(toolNames(tools), ", ") + "."
}

func unknownTool(name string, tools []llm.ToolSpec) string {
	// These two take a job's id, which no tool here does.
	advice := ""
	switch fold(name) {
	case "bashoutput":
		advice = "To see a background command's output, read the log file that its result names. "
	case "bashkill":
		advice = "To stop a background command, run the command that its result names. "
	}
	return fmt.Sprintf("There is no tool named %s. %s%s", name, advice, listTools(tools))
}
