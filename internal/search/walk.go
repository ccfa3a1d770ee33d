package search

import (
	"context"
	"iter"
	"math"
	"runtime"
	"slices"
	"sync"

	"miniagentic/internal/crash"
	"miniagentic/internal/ignore"
)

// maxReadAhead is about how many entries are read early for each folder that
// a walk is in.
const maxReadAhead = 16 << 10

// Walk yields the start and everything below it, by name, each folder before
// its content. A folder that cannot be read comes with an error.
func (t *Tree) Walk(ctx context.Context) iter.Seq2[Entry, error] {
	return t.walk(ctx, min(runtime.GOMAXPROCS(0), maxWorkers)-1)
}

// walk is Walk with a number of goroutines that may read ahead of it.
func (t *Tree) walk(ctx context.Context, readers int) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		if !t.start.Type.IsDir() {
			yield(t.start, nil)
			return
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		w := walker{t, make(chan struct{}, readers), yield}
		w.visit(ctx, &folder{Entry: t.start, rules: t.rules})
	}
}

type walker struct {
	tree    *Tree
	readers chan struct{} // holds a token for each one at work
	yield   func(Entry, error) bool
}

// folder is read once, by the walk or ahead of it.
type folder struct {
	Entry
	rules *ignore.Rules

	once    sync.Once
	entries []Entry
	folders []*folder // one for each folder among entries
	err     error
}

func (f *folder) read(ctx context.Context, t *Tree) {
	f.entries, f.rules, f.err = t.children(ctx, f.Path, f.rules, math.MaxInt)
	for _, entry := range f.entries {
		if entry.Type.IsDir() {
			f.folders = append(f.folders, &folder{Entry: entry, rules: f.rules})
		}
	}
}

func (w *walker) visit(ctx context.Context, f *folder) bool {
	f.once.Do(func() { f.read(ctx, w.tree) })
	if ctx.Err() != nil || !w.yield(f.Entry, f.err) {
		return false
	}
	if len(f.folders) > 1 {
		select {
		case w.readers <- struct{}{}:
			ahead := slices.Clone(f.folders[1:])
			crash.Go(func() { w.readAhead(ctx, ahead) })
		default:
		}
	}
	for _, entry := range f.entries {
		if !entry.Type.IsDir() {
			if ctx.Err() != nil || !w.yield(entry, nil) {
				return false
			}
			continue
		}
		next := f.folders[0]
		f.folders[0], f.folders = nil, f.folders[1:] // what is done can be freed
		if !w.visit(ctx, next) {
			return false
		}
	}
	return true
}

// readAhead reads folders and those below them. It starts from the far end, so
// that it and the walk do not wait for each other until they meet.
func (w *walker) readAhead(ctx context.Context, stack []*folder) {
	defer func() { <-w.readers }()
	for room := maxReadAhead; len(stack) > 0 && room > 0 && ctx.Err() == nil; {
		f := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		met := true
		f.once.Do(func() {
			f.read(ctx, w.tree)
			stack, room, met = append(stack, f.folders...), room-len(f.entries), false
		})
		if met {
			return
		}
	}
}
