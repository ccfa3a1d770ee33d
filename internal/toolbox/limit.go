package toolbox

import (
	"fmt"
	"strings"

	"miniagentic/internal/termtext"
)

// resultLines is a result that keeps within a limit, notes at its end included.
type resultLines struct {
	limit int
	text  []byte
	full  bool
}

// room is how many more bytes of lines fit.
func (r *resultLines) room() int {
	const forNotes = 400
	return r.limit - min(forNotes, r.limit/2) - len(r.text)
}

func (r *resultLines) empty() bool { return len(r.text) == 0 && !r.full }

// add appends a line if it fits.
func (r *resultLines) add(line string) bool {
	if r.full = r.full || len(line) >= r.room(); !r.full {
		r.text = append(append(r.text, line...), '\n')
	}
	return !r.full
}

// note appends as much of a closing remark as the limit allows.
func (r *resultLines) note(text string) {
	text += "\n"
	r.text = append(r.text, strings.ToValidUTF8(text[:min(len(text), r.limit-len(r.text))], "")...)
}

// notePassedOver names the paths that a search could not look into, if there are any.
func (r *resultLines) notePassedOver(why string, paths []string) {
	if len(paths) > 0 {
		r.note(fmt.Sprintf("[%s: %s]", why, termtext.List(paths, 3)))
	}
}

func (r *resultLines) String() string { return strings.TrimSuffix(string(r.text), "\n") }

// firstLines returns as many whole lines of text as fit in limit bytes.
func firstLines(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:max(0, strings.LastIndexByte(text[:max(0, limit)], '\n'))]
}
