package toolbox

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
)

const (
	// maxOutputLine is where a line that does not end is passed on in pieces.
	maxOutputLine = 16 << 10
	// maxLiveOutput is how much of a command's output is shown while it runs.
	maxLiveOutput = 256 << 10
)

// terminalCodes matches escape sequences, and control characters other than tab and newline.
var terminalCodes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|[\]P^_][^\a\x1b\n]*(\a|\x1b\\)?|[ -/]*[0-~])|[\x00-\x08\x0b-\x1f\x7f]`)
})

// commandOutput keeps the start and the end of what a command prints, as a
// terminal would have left it: without colours or overwritten progress bars.
type commandOutput struct {
	keep int // bytes at each end
	live io.Writer

	line       []byte // not yet ended
	head, tail []byte
	size       int
}

func (o *commandOutput) Write(data []byte) (int, error) {
	end := bytes.LastIndexByte(data, '\n') + 1
	if end > 0 {
		o.line = append(o.line, data[:end]...)
		o.endLine()
	}
	o.line = lastDrawn(append(o.line, data[end:]...))
	if len(o.line) > maxOutputLine {
		o.endLine()
	}
	return len(data), nil
}

// lastDrawn drops the part of a line that carriage returns have overwritten.
func lastDrawn(line []byte) []byte {
	return line[bytes.LastIndexByte(bytes.TrimRight(line, "\r\n"), '\r')+1:]
}

// endLine cleans and records what is pending.
func (o *commandOutput) endLine() {
	text := o.line
	if bytes.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' || r == 0x7f }) {
		text = nil
		for line := range bytes.Lines(o.line) {
			text = append(text, lastDrawn(line)...)
		}
		text = terminalCodes().ReplaceAll(text, nil)
	}
	o.line = o.line[:0]
	if len(text) == 0 {
		return
	}

	if room := maxLiveOutput - o.size; room >= len(text) {
		_, _ = o.live.Write(text) // the result does not depend on the display
	} else if room >= 0 {
		fmt.Fprintf(o.live, "%s\n[the rest is not shown]\n", bytes.ToValidUTF8(text[:room], nil))
	}
	o.size += len(text)
	o.head = append(o.head, text[:min(len(text), o.keep-len(o.head))]...)
	if o.tail = append(o.tail, text...); len(o.tail) > 2*o.keep {
		o.tail = append(o.tail[:0], o.tail[len(o.tail)-o.keep:]...)
	}
}

// text returns the output within limit bytes. The end, where verdicts are, gets the larger share.
func (o *commandOutput) text(limit int) string {
	if o.size <= limit {
		return strings.ToValidUTF8(string(o.head), "?")
	}
	const notice = "\n[%d bytes cut; to see them, filter with grep, or redirect to a file and read it]\n"
	room := max(limit-len(fmt.Sprintf(notice, o.size)), 0)
	head, tail := o.head[:room/3], o.tail[len(o.tail)-(room-room/3):]
	if end := bytes.LastIndexByte(head, '\n'); end > len(head)/2 {
		head = head[:end]
	}
	if start := bytes.IndexByte(tail, '\n'); start < len(tail)/2 {
		tail = tail[start+1:]
	}
	return strings.ToValidUTF8(fmt.Sprintf("%s"+notice+"%s", head, o.size-len(head)-len(tail), tail), "?")
}
