package vocabulary

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"miniagentic/internal/repair/loose"
)

// Most unknown arguments are dropped. These folded words mark those without
// which a call does something else.
const (
	placing = "append prepend insert after before position insertat insertline insertafter insertbefore inserttext"
	ofAPart = "line lines linenumber start end startline endline linestart lineend offset " +
		"old oldstr oldstring oldtext search find replace"
	elsewhere = "patch diff source src from copyfrom url"
	moving    = "newpath newname destination dest to moveto renameto"
	extent    = "lines linecount numlines limit range linerange original originaltext"
	folders   = "cwd workdir workingdir workingdirectory dir directory"
)

// mustNotDrop refuses an unknown argument that says what a call is to do.
func mustNotDrop(tool string, field loose.Field) error {
	key, value := fold(field.Key), plainValue(field)
	places := among(placing, key) || among("mode action operation command type", key) && among("a a+ "+placing, fold(value))
	switch {
	case tool == "write" && key == "overwrite" && value == "false":
		return errors.New(`there is no "overwrite"; check with ls that the file is new, then leave that out`)
	case isUnset(value):
	case places && tool == "edit":
		return errors.New("this tool only replaces; to insert, give a neighbouring line as old and repeat it in new")
	case places && (tool == "write" || key == "append" || key == "mode"):
		return errors.New("this tool cannot append or insert; send the whole content, or edit the file")
	case tool == "write" && among(ofAPart, key):
		return errors.New("this tool replaces the whole file; use edit to change a part")
	case tool == "edit" && among(extent, key):
		return fmt.Errorf("there is no %q; give old, or start_line and end_line", field.Key)
	case among("write edit", tool) && (among(elsewhere, key) || key == "encoding" && among("base64 hex", value)):
		return fmt.Errorf("there is no %q; send the text itself", field.Key)
	case among("write edit", tool) && among(moving, key):
		return fmt.Errorf("there is no %q; to move or copy a file, run mv or cp", field.Key)
	case among("dryrun preview", key) && value == "true":
		return errors.New("this tool has no dry run")
	case among(folders, key) && path.Clean(value) != ".":
		return fmt.Errorf(`there is no %q; put the folder in the path, or start a command with "cd FOLDER && "`, field.Key)
	}
	return nil
}

// mustJoinCommand refuses a part of a command that was given beside it.
func mustJoinCommand(command string, unknown loose.Object) error {
	for _, field := range unknown {
		value := plainValue(field)
		if command == "" || isUnset(value) || path.Clean(value) == "." || among(strings.ToLower(strings.Trim(command, `"`)), value) {
			continue
		}
		if among("args arguments argv flags env environment stdin input path folder", fold(field.Key)) {
			return fmt.Errorf(`there is no %q; put it all in the command, as in "cd FOLDER && NAME=value program arguments"`, field.Key)
		}
	}
	return nil
}

func plainValue(field loose.Field) string { return strings.ToLower(strings.Trim(field.Value, `"`)) }

func isUnset(value string) bool { return value == "" || among("false none null [] {}", value) }
