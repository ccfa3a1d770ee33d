package search

import (
	"context"
	"errors"
	"iter"
	"runtime"
	"sync/atomic"

	"miniagentic/internal/crash"
)

// Query says what to look for, and where.
type Query struct {
	Pattern *Pattern
	// Include, if set, chooses the files by their paths.
	Include func(path string) bool
	// Binary tells a file that is not text by its first bytes.
	Binary func(head []byte) bool
	// Secret, if set, tells a secret file by its path or its first bytes.
	Secret func(path string, head []byte) bool
	// Withhold makes each secret file yield ErrWithheld, whatever it holds.
	Withhold bool
	// Stats, if set, is added to as the search goes.
	Stats *Stats
}

// Stats counts what a search has read.
type Stats struct{ Files, Bytes atomic.Int64 }

// Match is a line that matches, or with Err a path that was not searched.
type Match struct {
	Path string
	Line int
	// Text is valid UTF-8. A long line is clipped around the match.
	Text   string
	Secret bool
	Err    error
}

// Reasons for which a file is not searched.
var (
	errNotText  = errors.New("not a text file")
	ErrWithheld = errors.New("secret")
)

// batch is a run of files for one worker. Batches are handed out and drained
// in the order of the walk, and a worker waits while its batch is full.
type batch struct {
	entries []Match // a path to search, or to report with its Err
	matches chan Match
}

const (
	batchSize = 32
	// maxAhead is how many batches may be done while an earlier one is not.
	maxAhead   = 128
	maxWorkers = 12
	// headSize is how much of a file Query.Secret sees.
	headSize = 512
)

// Grep yields the matching lines in the order of Walk. It passes over links and
// binary files in silence, unless the start is one. The query's functions are
// called from other goroutines.
func (t *Tree) Grep(ctx context.Context, query Query) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		// Nobody waits for the goroutines: one may be deep in a slow
		// expression, and all that it can do afterwards is stop.
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		work, ordered := make(chan batch, maxAhead), make(chan batch, maxAhead)
		crash.Go(func() { t.deal(ctx, query, work, ordered) })
		for range min(runtime.GOMAXPROCS(0), maxWorkers) {
			crash.Go(func() { t.work(ctx, query, work) })
		}
		for batch := range receive(ctx, ordered) {
			for match := range receive(ctx, batch.matches) {
				if !yield(match) {
					return
				}
			}
		}
	}
}

// deal walks the tree and sends each batch to both channels.
func (t *Tree) deal(ctx context.Context, query Query, work, ordered chan<- batch) {
	defer close(work)
	defer close(ordered)
	var entries []Match
	flush := func() {
		batch := batch{entries, make(chan Match, batchSize)}
		send(ctx, work, batch)
		send(ctx, ordered, batch)
		entries = make([]Match, 0, batchSize)
	}
	// The workers keep a few cores busy by themselves; more need a faster walk.
	for entry, err := range t.walk(ctx, min(runtime.GOMAXPROCS(0), maxWorkers)/4) {
		switch {
		case err != nil:
		case entry.Path == t.start.Path && !entry.Type.IsDir():
			if !entry.Type.IsRegular() {
				err = errNotText
			}
		case !entry.Type.IsRegular(), query.Include != nil && !query.Include(entry.Path):
			continue
		}
		if entries = append(entries, Match{Path: entry.Path, Err: err}); len(entries) == batchSize {
			flush()
		}
	}
	flush()
}

func (t *Tree) work(ctx context.Context, query Query, work <-chan batch) {
	var s *scanner // a small search leaves most workers idle
	for batch := range receive(ctx, work) {
		if s == nil {
			s = newScanner(query.Pattern)
		}
		for _, entry := range batch.entries {
			if ctx.Err() != nil {
				return
			}
			err := entry.Err
			if err == nil {
				err = t.grepFile(ctx, query, s, entry.Path, batch.matches)
			}
			if err != nil && (entry.Path == t.start.Path || !errors.Is(err, errNotText)) {
				send(ctx, batch.matches, Match{Path: entry.Path, Err: err})
			}
		}
		close(batch.matches)
	}
}

func (t *Tree) grepFile(ctx context.Context, query Query, s *scanner, path string, matches chan<- Match) error {
	file, err := t.cage.openFile(path)
	if err != nil {
		return err
	}
	defer file.Close()
	head, err := s.begin(file)
	if err != nil {
		return err
	}
	if query.Binary(head) {
		return errNotText
	}
	secret := query.Secret != nil && query.Secret(path, head[:min(len(head), headSize)])
	if secret && query.Withhold {
		return ErrWithheld
	}
	size, err := s.scan(ctx, head, func(line int, text string) {
		send(ctx, matches, Match{Path: path, Line: line, Text: text, Secret: secret})
	})
	if query.Stats != nil {
		query.Stats.Files.Add(1)
		query.Stats.Bytes.Add(int64(size))
	}
	return err
}

func send[T any](ctx context.Context, to chan<- T, value T) {
	select {
	case to <- value:
	case <-ctx.Done():
	}
}

// receive yields from a channel until it is closed or ctx ends.
func receive[T any](ctx context.Context, from <-chan T) iter.Seq[T] {
	return func(yield func(T) bool) {
		for {
			select {
			case value, ok := <-from:
				if !ok || ctx.Err() != nil || !yield(value) {
					return
				}
			case <-ctx.Done():
				return
			}
		}
	}
}
