package search

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// firstRead is how much of a file is read before it is known to be text.
	firstRead = 32 << 10
	// A line longer than windowSize is searched in overlapping pieces, so a
	// match in it may be missed if it is itself longer than overlap.
	windowSize = 256 << 10
	overlap    = 32 << 10
	// maxShown is how much of a line a Match holds, in bytes.
	maxShown = 240
)

// scanner searches one file after another in a buffer of fixed size.
type scanner struct {
	pattern *Pattern
	dfa     *dfa
	buffer  []byte
	next    []int // where each needle occurs next

	file     io.Reader
	found    func(line int, text string)
	atEnd    bool // the buffer holds the end of the file
	line     int  // the number of the line at the start of the buffer
	long     bool // the buffer starts in the middle of that line
	reported bool // and that line has matched already
}

func newScanner(pattern *Pattern) *scanner {
	return &scanner{
		pattern: pattern, dfa: newDFA(pattern.program, dfaRoom),
		buffer: make([]byte, windowSize), next: make([]int, len(pattern.needles)),
	}
}

// begin turns to a new file and returns the start of its text.
func (s *scanner) begin(file io.Reader) (head []byte, err error) {
	s.file, s.line, s.long = file, 1, false
	head, err = s.fill(0, firstRead)
	if bytes.HasPrefix(head, []byte("\xFF\xFE")) || bytes.HasPrefix(head, []byte("\xFE\xFF")) {
		whole := io.MultiReader(bytes.NewReader(bytes.Clone(head)), file)
		s.file = transform.NewReader(whole, unicode.BOMOverride(transform.Nop))
		head, err = s.fill(0, firstRead)
	}
	return bytes.TrimPrefix(head, []byte("\uFEFF")), err
}

// scan goes on from what begin returned, calls found for each line that
// matches, and returns the size of the text.
func (s *scanner) scan(ctx context.Context, text []byte, found func(line int, text string)) (size int, err error) {
	s.found = found
	for {
		rest, err := s.search(text)
		size += len(text) - len(rest)
		if err = cmp.Or(err, ctx.Err()); err != nil || s.atEnd {
			return size, err
		}
		if text, err = s.fill(copy(s.buffer, rest), windowSize); err != nil {
			return size, err
		}
	}
}

// fill reads into the buffer between two offsets, and returns all that it holds.
func (s *scanner) fill(from, to int) ([]byte, error) {
	n, err := io.ReadFull(s.file, s.buffer[from:to])
	if s.atEnd = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); s.atEnd {
		err = nil
	}
	return s.buffer[:from+n], err
}

// search looks through text, and returns the end of it that has to be seen
// again with what follows.
func (s *scanner) search(text []byte) (rest []byte, err error) {
	if s.long || len(text) == windowSize {
		piece, after, ended := bytes.Cut(text, []byte("\n"))
		if s.long || !ended {
			if err := s.searchPiece(piece, ended || s.atEnd); s.long || err != nil {
				return piece[max(len(piece)-overlap, 0):], err
			}
			text = after
		}
	}
	whole := len(text)
	if !s.atEnd {
		whole = bytes.LastIndexByte(text, '\n') + 1
	}
	return text[whole:], s.searchLines(text[:whole])
}

// searchPiece searches a part of a line that is too long for the buffer.
func (s *scanner) searchPiece(piece []byte, last bool) (err error) {
	var cuts cut
	if s.long {
		cuts |= cutStart
	} else {
		s.reported = false
	}
	if !last {
		cuts |= cutEnd
	}
	if !s.reported && s.candidate(piece, 0) < len(piece) {
		s.reported, err = s.match(piece, cuts)
	}
	if s.long = !last; last {
		s.line++
	}
	return err
}

func (s *scanner) searchLines(text []byte) error {
	done := 0
	for done < len(text) {
		at := s.candidate(text, done)
		if at == len(text) {
			break
		}
		start, end := lineAround(text, at)
		s.line += bytes.Count(text[done:start], []byte("\n"))
		if _, err := s.match(bytes.TrimSuffix(text[start:end], []byte("\n")), 0); err != nil {
			return err
		}
		done = end
		s.line++
	}
	if !s.atEnd {
		s.line += bytes.Count(text[done:], []byte("\n"))
	}
	return nil
}

// candidate returns the first place from offset on whose line may match, or
// len(text). The calls for one text start at offset 0 and move forward.
func (s *scanner) candidate(text []byte, offset int) int {
	if len(s.next) == 0 {
		return offset + s.dfa.index(text[offset:])
	}
	for {
		at := s.nextNeedle(text, offset)
		if at == len(text) {
			return at
		}
		start, end := lineAround(text, at)
		if s.dfa.index(text[start:end]) < end-start {
			return at
		}
		offset = end
	}
}

func (s *scanner) nextNeedle(text []byte, offset int) int {
	first := len(text)
	for i := range s.next {
		if offset == 0 || s.next[i] < offset {
			s.next[i] = offset + s.pattern.needles[i].index(text[offset:])
		}
		first = min(first, s.next[i])
	}
	return first
}

// lineAround returns the bounds of the line that holds the offset at, with its end.
func lineAround(text []byte, at int) (start, end int) {
	rest, _, _ := bytes.Cut(text[at:], []byte("\n"))
	return bytes.LastIndexByte(text[:at], '\n') + 1, min(at+len(rest)+1, len(text))
}

func (s *scanner) match(line []byte, cuts cut) (bool, error) {
	matcher, err := s.pattern.matchers[cuts]()
	if err != nil {
		return false, err
	}
	if cuts&cutEnd == 0 {
		line = bytes.TrimSuffix(line, []byte("\r"))
	}
	place := matcher.FindIndex(line)
	if place != nil {
		s.found(s.line, excerpt(line, place[0], cuts))
	}
	return place != nil, nil
}

// excerpt returns as much of line as is shown, around the offset at.
func excerpt(line []byte, at int, cuts cut) string {
	start := max(min(at-maxShown/4, len(line)-maxShown), 0)
	end := min(start+maxShown, len(line))
	text := strings.ToValidUTF8(string(line[start:end]), "\uFFFD")
	if start > 0 || cuts&cutStart != 0 {
		text = "…" + strings.TrimPrefix(text, "\uFFFD")
	}
	if end < len(line) || cuts&cutEnd != 0 {
		text = strings.TrimSuffix(text, "\uFFFD") + "…"
	}
	return text
}
