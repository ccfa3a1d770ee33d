package toolbox

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"strconv"
	"strings"

	"miniagentic/internal/edit"
	"miniagentic/internal/record"
	"miniagentic/internal/termtext"
	"miniagentic/tool"
)

const (
	readBuffer = 64 << 10
	// readFooter is the room kept for saying how to get the rest.
	readFooter = 160
)

type readArgs struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line,omitempty"`
	EndLine   int    `json:"end_line,omitempty"`
}

// Read returns the tool that shows a file.
func (f *Files) Read() tool.Tool {
	return tool.New("read", "Read a file. Lines come as N|text; N| is not in the file.", tool.Reads, f.read)
}

func (f *Files) read(ctx context.Context, args readArgs) (result tool.Result, err error) {
	p, err := f.resolve(args.Path)
	if err != nil {
		return result, err
	}
	want := record.Lines{First: max(args.StartLine, 1), Last: args.EndLine}
	if want.Last <= 0 {
		want.Last = math.MaxInt
	}
	if args.StartLine < 0 || want.Last < want.First {
		return result, p.errorf("give a start_line counted from 1, and an end_line that is not before it")
	}
	file, err := f.ws.Open(p.name)
	if errors.Is(err, fs.ErrNotExist) {
		return result, f.missing(p)
	} else if err != nil {
		return result, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return result, p.errorf("%w", err)
	}
	if info.IsDir() {
		return result, p.errorf("is a folder; read one of its files: %s", termtext.List(f.namesIn(p.name, math.MaxInt), 20))
	}

	version := record.NewVersionHash()
	// Most files are small, and clearing a large buffer would take longer than reading them.
	content := bufio.NewReaderSize(io.TeeReader(file, version), int(min(info.Size()+edit.HeadSize, readBuffer)))
	head, _ := content.Peek(edit.HeadSize) // a failure shows again at the first read
	if edit.IsBinary(head) {
		return f.readBinary(ctx, p, head, info.Size())
	}
	if result.Secrets, err = f.disclose(ctx, p, head); err != nil {
		return result, err
	}

	// Only a file that can be changed is worth reading on, for its version and length.
	toEnd := info.Size() <= maxEditSize
	page := page{want: want, room: max(tool.ScopeOf(ctx).Limit-readFooter, readFooter)}
	if err := page.fill(ctx, content, toEnd); err != nil {
		return tool.Result{}, p.errorf("%w", err)
	}
	if page.total > 0 && want.First > page.total {
		return tool.Result{}, p.errorf("the file ends at line %d; give a start_line up to that", page.total)
	}
	if toEnd {
		shown := record.Lines{First: want.First, Last: want.First + page.lines - 1}
		f.Seen.NoteRead(p.target, tool.ScopeOf(ctx).CallID, version.Sum64(), shown, page.total)
	}
	result.Text = page.String()
	return result, nil
}

// page collects the wanted lines of a stream for as long as they fit.
type page struct {
	want record.Lines
	room int

	text    []byte
	lines   int    // in text
	line    []byte // the one being read
	full    bool
	longCut bool // text is the start of one line that does not fit
	total   int  // of the stream, or -1 if its end was not reached
}

func (p *page) fill(ctx context.Context, content *bufio.Reader, toEnd bool) error {
	r, buffer := edit.NewReader(content), make([]byte, content.Size())
	n, unfinished := 1, false // the current line, and whether some of it was read
	for ctx.Err() == nil {
		size, err := r.Read(buffer)
		if size > 0 {
			if !toEnd && (p.full || n > p.want.Last) {
				p.total = -1
				return nil
			}
			n, unfinished = p.take(buffer[:size], n), buffer[size-1] != '\n'
		}
		if errors.Is(err, io.EOF) {
			if unfinished {
				n = p.take([]byte{'\n'}, n)
			}
			p.total = n - 1
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// take goes through a chunk that starts in line n, and returns the line in which it ends.
func (p *page) take(chunk []byte, n int) int {
	next := n + bytes.Count(chunk, []byte{'\n'})
	for ; len(chunk) > 0 && next >= p.want.First && n <= p.want.Last && !p.full; n++ {
		part, rest, ended := bytes.Cut(chunk, []byte{'\n'})
		if chunk = rest; n >= p.want.First {
			p.line = append(p.line, part...)
			if ended || len(p.line) > p.room {
				p.add(n)
			}
		}
	}
	return next
}

func (p *page) add(n int) {
	line := strconv.Itoa(n) + "|" + strings.ToValidUTF8(strings.TrimSuffix(string(p.line), "\r"), "\uFFFD") + "\n"
	p.line = p.line[:0]
	switch {
	case len(p.text)+len(line) <= p.room:
		p.text = append(p.text, line...)
		p.lines++
	case p.lines == 0:
		p.text = []byte(strings.ToValidUTF8(line[:p.room-1], "") + "\n")
		p.full, p.longCut = true, true
	default:
		p.full = true
	}
}

func (p *page) String() string {
	first, last := p.want.First, p.want.First+p.lines-1
	of := ""
	if p.total >= 0 {
		of = " of " + strconv.Itoa(p.total)
	}
	switch {
	case p.total == 0:
		return "(empty file)"
	case p.longCut && first == p.total:
		return fmt.Sprintf("%s[line %d%s is cut; see the rest with run and cut -c]", p.text, first, of)
	case p.longCut:
		return fmt.Sprintf("%s[line %d%s is cut; see the rest with run and cut -c, or read on with start_line %d]", p.text, first, of, first+1)
	case last != p.total:
		return fmt.Sprintf("%s[lines %d-%d%s; read on with start_line %d]", p.text, first, last, of, last+1)
	}
	return strings.TrimSuffix(string(p.text), "\n")
}
