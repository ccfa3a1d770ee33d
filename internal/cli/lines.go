package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"
)

// lineReader reads a line only when one is wanted, so that between lines the
// terminal is free for a command.
type lineReader struct {
	file    *os.File
	scanner *bufio.Scanner
	// pending is a read that outlived the context that wanted it.
	pending chan scanned
	// aside is what was typed ahead of a question, and is the next request.
	aside []scanned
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

// pasteGap is shorter than anyone takes to type a line.
const pasteGap = 10 * time.Millisecond

// typed returns the next line from a terminal. Lines that arrive together are a
// paste, and are returned as one, so that none of them runs as a command.
func (r *lineReader) typed(ctx context.Context) (string, error) {
	if len(r.aside) > 0 {
		next := r.aside[0]
		r.aside = r.aside[1:]
		return next.line, next.err
	}
	line, err := r.next(ctx)
	if err != nil || strings.HasPrefix(line, "!!") { // a waiting read would take that command's input
		return line, err
	}
	return line + r.restOfPaste(ctx), nil
}

func (r *lineReader) restOfPaste(ctx context.Context) string {
	var rest strings.Builder
	for {
		soon, cancel := context.WithTimeout(ctx, pasteGap)
		line, err := r.next(soon)
		cancel()
		if errors.Is(err, io.EOF) {
			r.aside = append(r.aside, scanned{err: err})
		}
		if err != nil {
			return rest.String()
		}
		rest.WriteString("\n" + line)
	}
}

// setAside keeps a line that has been typed already from answering a question.
func (r *lineReader) setAside() {
	select {
	case early := <-r.pending:
		r.pending, r.aside = nil, append(r.aside, early)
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
