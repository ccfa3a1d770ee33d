package render

import (
	"strings"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"
)

// codeBlock highlights a fenced block, a line at a time.
type codeBlock struct {
	fence string
	lexer chroma.Lexer
	// opener is the line that began a comment or string which is still open.
	opener string
}

// maxHighlighted keeps minified code from the lexers, which backtrack.
const maxHighlighted = 400

func openCode(fence, language string) codeBlock {
	block := codeBlock{fence: fence}
	if name, _, _ := strings.Cut(language, " "); name != "" {
		block.lexer = lexers.Get(name)
	}
	return block
}

func (c *codeBlock) paint(line string) string {
	if c.lexer == nil || len(line) > maxHighlighted {
		return line
	}
	// Some lexers know a comment or raw string only by its end, so one is supplied.
	tokens, err := chroma.Coalesce(c.lexer).Tokenise(nil, c.opener+line+"\n */`\n")
	if err != nil {
		return line
	}
	var painted strings.Builder
	at := -len(c.opener) // where the token starts in line
	for token := range tokens {
		end := at + len(token.Value)
		within := func(i int) int { return max(0, min(i, len(line))) }
		painted.WriteString(tokenStyle(token.Type).Paint(line[within(at):within(end)]))
		if at = end; end > len(line)+1 {
			if !token.Type.InCategory(chroma.Comment) && !token.Type.InSubCategory(chroma.LiteralString) {
				c.opener = ""
			} else if c.opener == "" {
				c.opener = line + "\n"
			}
			return painted.String()
		}
	}
	return line
}

func tokenStyle(kind chroma.TokenType) Style {
	switch {
	case kind.InCategory(chroma.Keyword), kind == chroma.NameTag, kind.InSubCategory(chroma.CommentPreproc):
		return Magenta
	case kind.InCategory(chroma.Comment):
		return Dim
	case kind.InSubCategory(chroma.LiteralString), kind == chroma.GenericInserted:
		return Green
	case kind.InCategory(chroma.Literal), kind == chroma.NameFunction, kind == chroma.NameBuiltin, kind == chroma.NameClass:
		return Cyan
	case kind == chroma.GenericDeleted:
		return Red
	}
	return ""
}

// DiffStyle returns the style for a line of a unified diff.
func DiffStyle(line string) Style {
	switch {
	case strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "--- "):
		return Bold
	case strings.HasPrefix(line, "+"):
		return Green
	case strings.HasPrefix(line, "-"):
		return Red
	case strings.HasPrefix(line, "@@"):
		return Dim
	}
	return ""
}
