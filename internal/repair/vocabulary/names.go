// Package vocabulary holds all that is known of particular tools: what other
// agents call them and their arguments, and how to show their use. That leaves
// package repair to deal with formats alone.
package vocabulary

import (
	"slices"
	"strings"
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
	"content contents text filetext filecontent body data",
	"old oldstr oldstring oldtext oldcontent search find",
	"new newstr newstring newtext newcontent replace replacement",
	"command cmd commandline script input",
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

// Tool returns the index of the tool that a written name stands for, or -1.
func Tool(names []string, written string) int { return toolAliases.find(names, written) }

// Parameter returns the index of the parameter that a written key stands for, or -1.
func Parameter(names []string, written string) int { return keyAliases.find(names, written) }

// InsteadOf says what to do in place of another agent's tool that has no counterpart, if anything is known.
func InsteadOf(name string) string {
	switch fold(name) {
	case "bashoutput":
		return "To see a background command's output, read the log file that its result names. "
	case "bashkill":
		return "To stop a background command, run the command that its result names. "
	}
	return ""
}
