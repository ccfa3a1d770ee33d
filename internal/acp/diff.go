package acp

import (
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
)

// hunk is a stretch of a file, before and after a change.
type hunk struct {
	// line is where it starts afterwards.
	line          int64
	before, after []string
}

// parseHunks reads the unified diff of one file. Going by the diff, and not by
// the file, shows what the call did whatever has happened since.
func parseHunks(diff string) []hunk {
	var hunks []hunk
	for _, text := range strings.Split(diff, "\n@@ ")[1:] {
		var h hunk
		header, body, _ := strings.Cut(text+"\n", "\n")
		_, _ = fmt.Sscanf(header, "%s +%d", new(string), &h.line)
		h.line = max(h.line, 1)
		for line := range strings.Lines(strings.ReplaceAll(body, "\n\\ No newline at end of file\n", unended)) {
			content := strings.TrimSuffix(line[1:], unended)
			if line[0] == ' ' || line[0] == '-' {
				h.before = append(h.before, content)
			}
			if line[0] == ' ' || line[0] == '+' {
				h.after = append(h.after, content)
			}
		}
		if h.before != nil || h.after != nil { // a very large change has only a header
			hunks = append(hunks, h)
		}
	}
	return hunks
}

// unended marks a line without a newline. Valid UTF-8, which a diff is, cannot hold it.
const unended = "\xff\n"

func (h hunk) content(path string) sdk.ToolCallContent {
	if h.before == nil {
		return sdk.ToolDiffContent(path, strings.Join(h.after, ""))
	}
	return sdk.ToolDiffContent(path, strings.Join(h.after, ""), strings.Join(h.before, ""))
}
