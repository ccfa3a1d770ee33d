package permit

import (
	"runtime"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// maxLine bounds the parser's work and the depth of its stack. A longer line asks.
const maxLine = 16 << 10

// word is an argument with its quotes removed.
type word struct {
	text string
	// fixed is false if the shell may make other text of it.
	fixed bool
}

// commandsOf returns the commands of a line, or nil if it does anything but
// run commands whose words are written out. Only known syntax passes.
func commandsOf(line string) [][]word {
	if len(line) > maxLine || shellsDisagree(line, runtime.GOOS) {
		return nil
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	var commands [][]word
	for node := range syntax.Preorder(file) {
		if !isPlain(node) {
			return nil
		}
		if call, ok := node.(*syntax.CallExpr); ok {
			words := make([]word, len(call.Args))
			for i, arg := range call.Args {
				words[i] = wordOf(arg)
			}
			commands = append(commands, words)
		}
	}
	return commands
}

// shellsDisagree reports whether the shell that runs a line might split it
// otherwise than the parser: at a carriage return, in a continued line, or
// where PowerShell has quotes, escapes and blocks of its own.
func shellsDisagree(line, goos string) bool {
	return strings.Contains(line, "\\\n") || strings.ContainsFunc(line, func(r rune) bool {
		return unicode.IsControl(r) && r != '\n' && r != '\t' ||
			goos == "windows" && (r > unicode.MaxASCII || strings.ContainsRune("\\`$@{}#%", r))
	})
}

func isPlain(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.File, *syntax.BinaryCmd, *syntax.Subshell, *syntax.CallExpr, *syntax.Word, *syntax.Lit:
		return true
	case *syntax.Stmt:
		return node.Cmd != nil && !node.Background
	case *syntax.SglQuoted:
		return !node.Dollar
	case *syntax.DblQuoted:
		return !node.Dollar
	case *syntax.Redirect:
		return touchesNoFile(node)
	}
	return false
}

// touchesNoFile leaves out &>, because to sh it ends a command and starts another.
func touchesNoFile(r *syntax.Redirect) bool {
	if r.N != nil && !slices.Contains([]string{"0", "1", "2"}, r.N.Value) {
		return false
	}
	switch target := r.Word.Lit(); r.Op {
	case syntax.DplOut:
		return target == "1" || target == "2"
	case syntax.RdrOut, syntax.AppOut, syntax.RdrIn:
		return target == "/dev/null"
	}
	return false
}

func wordOf(arg *syntax.Word) word {
	var text strings.Builder
	fixed := true
	add := func(value, special string) {
		text.WriteString(value)
		fixed = fixed && !strings.ContainsAny(value, special)
	}
	for _, part := range arg.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			add(part.Value, `*?[{\$`)
			// HEAD~1 is plain text; a tilde expands only at the start, or after = or :.
			fixed = fixed && !strings.HasPrefix(part.Value, "~") && !strings.Contains(part.Value, "=~") && !strings.Contains(part.Value, ":~")
		case *syntax.SglQuoted:
			add(part.Value, "")
		case *syntax.DblQuoted:
			for _, inner := range part.Parts {
				if literal, ok := inner.(*syntax.Lit); ok {
					add(literal.Value, `\`)
				}
			}
		}
	}
	return word{text.String(), fixed}
}
