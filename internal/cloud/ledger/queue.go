package ledger

import (
	"cmp"
	"context"
	"errors"
	"sync"
)

// refusal is an error of an edit that has changed nothing.
type refusal string

func (r refusal) Error() string { return string(r) }

// queues holds the edits that wait for each account. An account has a key while it is being served.
type queues struct {
	mu      sync.Mutex
	waiting map[string][]*turn
}

type turn struct {
	edit    func(context.Context, *Account) error
	account Account
	err     error
	done    chan struct{}
}

// queue is change for requests. Edits that wait for an account together share a
// transaction, so a busy account takes one connection and few commits.
func (l *Ledger) queue(ctx context.Context, id string, edit func(context.Context, *Account) error) (Account, error) {
	if err := ctx.Err(); err != nil {
		return Account{}, err
	}
	t := &turn{edit: edit, done: make(chan struct{})}
	l.queues.mu.Lock()
	others, served := l.queues.waiting[id]
	l.queues.waiting[id] = append(others, t)
	l.queues.mu.Unlock()
	if !served {
		go l.serve(id)
	}
	<-t.done
	return t.account, t.err
}

func (l *Ledger) serve(id string) {
	for turns := l.queues.take(id); turns != nil; turns = l.queues.take(id) {
		_, err := l.change(context.Background(), id, func(ctx context.Context, a *Account) error {
			for _, t := range turns {
				t.err = t.edit(ctx, a)
				if t.account = *a; t.err != nil && !errors.As(t.err, new(refusal)) {
					return t.err
				}
			}
			return nil
		})
		for _, t := range turns {
			t.err = cmp.Or(err, t.err)
			close(t.done)
		}
	}
}

func (q *queues) take(id string) []*turn {
	q.mu.Lock()
	defer q.mu.Unlock()
	turns := q.waiting[id]
	if q.waiting[id] = nil; turns == nil {
		delete(q.waiting, id)
	}
	return turns
}
