package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"miniagentic/internal/tui/input"
)

// lineReader reads a line only when one is wanted, so that between lines the
// terminal is free for a command.
type lineReader struct {
	file    *os.File
	scanner *bufio.Scanner
	// pending is a read that outlived the context that wanted it.
	pending chan scanned
}

type scanned struct {
	line string
	err  error
}

func newLineReader(file *os.File) *lineReader {
	scanner := bufio.NewScanner(file)
	if !isTerminal(file) {
		scanner = bufio.NewScanner(decoded(file))
	}
	scanner.Buffer(nil, maxInput)
	return &lineReader{file: file, scanner: scanner}
}

// typed returns the next line from a terminal that cannot be drawn on. Lines that
// arrive together are a paste, and are returned as one, so that none of them runs as a command.
func (r *lineReader) typed(ctx context.Context) (string, error) {
	text, err := r.next(ctx)
	if err != nil || strings.HasPrefix(text, "!!") { // a waiting read would take that command's input
		return text, err
	}
	for {
		soon, cancel := context.WithTimeout(ctx, input.PasteGap)
		line, err := r.next(soon)
		if cancel(); err != nil {
			return text, nil //nolint:nilerr // the next read meets a lasting error again
		}
		text += "\n" + line
	}
}

// discard drops a line that has been read but not returned.
func (r *lineReader) discard() {
	select {
	case <-r.pending:
		r.pending = nil
	default:
	}
}

func (r *lineReader) next(ctx context.Context) (string, error) {
	if r.pending == nil {
		r.pending = make(chan scanned, 1)
		go func(to chan<- scanned) {
			switch {
			case r.scanner.Scan():
				to <- scanned{line: r.scanner.Text()}
			case errors.Is(r.scanner.Err(), bufio.ErrTooLong):
				to <- scanned{err: errTooMuchInput}
			default:
				to <- scanned{err: cmp.Or(r.scanner.Err(), io.EOF)}
			}
		}(r.pending)
	}
	select {
	case result := <-r.pending:
		r.pending = nil
		return result.line, result.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
