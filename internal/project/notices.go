package project

import (
	"slices"
	"sync"
)

// Notices holds what the user should know until a request can show it.
type Notices struct {
	mu      sync.Mutex
	pending []string
}

// Add adds a text, unless it is already waiting.
func (n *Notices) Add(text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Contains(n.pending, text) {
		n.pending = append(n.pending, text)
	}
}

// Report adds an error's text, unless the error is nil.
func (n *Notices) Report(err error) {
	if err != nil {
		n.Add(err.Error())
	}
}

// Take returns what is waiting, and clears it.
func (n *Notices) Take() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	taken := n.pending
	n.pending = nil
	return taken
}
