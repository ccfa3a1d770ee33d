package code

import "strings"

// Block is a fenced block of a reply.
type Block struct {
	// Label is what follows the opening fence.
	Label, Text string
	Closed      bool
}

// Blocks returns the fenced blocks of a reply, which may be unfinished, and the
// text before the first. Fences nested in a Markdown block are part of its text.
func Blocks(reply string) (blocks []Block, prose string) {
	var (
		opener, margin string
		body           strings.Builder
		nested, offset int
	)
	prose = reply
	for line := range strings.Lines(reply) {
		fence, label := cutFence(line)
		switch {
		case opener == "" && fence != "":
			if blocks == nil {
				prose = reply[:offset]
			}
			opener, margin, nested = fence, indentOf(line), 0
			blocks = append(blocks, Block{Label: label})
			body.Reset()
		case opener != "":
			block := &blocks[len(blocks)-1]
			// A fence that is indented further belongs to the code, as in a docstring.
			if strings.HasPrefix(fence, opener) && len(indentOf(line)) < len(margin)+4 {
				switch {
				case label != "" && among(strings.ToLower(wordAt(block.Label, 0)), "markdown md"):
					nested++
				case label == "" && nested > 0:
					nested--
				case label == "":
					block.Closed, opener = true, ""
				}
			}
			if opener != "" {
				body.WriteString(strings.TrimPrefix(line, margin))
				block.Text = body.String()
			}
		}
		offset += len(line)
	}
	return blocks, strings.TrimSpace(prose)
}

// cutFence splits a line into its fence and the label after it. Both are "" if it has no fence.
func cutFence(line string) (fence, label string) {
	line = strings.TrimSpace(line)
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return "", ""
	}
	label = strings.TrimLeft(line, line[:1])
	if strings.Contains(label, "```") {
		return "", ""
	}
	return line[:len(line)-len(label)], strings.TrimSpace(label)
}
