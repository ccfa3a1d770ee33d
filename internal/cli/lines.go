package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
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
	scanner.Buffer(nil, maxInput)
	return &lineReader{file: file, scanner: scanner}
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
