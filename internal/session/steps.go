package session

import (
	"errors"
	"slices"

	"miniagentic/llm"
)

// Step is a request, as something that can be undone and redone.
type Step struct {
	// Stamp is when it began, in Unix nanoseconds. It also names the step.
	Stamp int64
	Label string

	revision int // where undoing or redoing it takes the conversation
}

// stepEntry moves a step on or off the stacks. The conversation's own changes follow it.
type stepEntry struct {
	Op    string `json:"op"`
	Stamp int64  `json:"stamp,omitempty"`
	Label string `json:"label,omitempty"`
}

const (
	opBegin = "begin"
	opDrop  = "drop"
	opUndo  = "undo"
	opRedo  = "redo"
)

// steps holds the stacks of steps done and undone, the next to move last.
type steps struct{ done, undone, undoneBeforeBegin []Step }

func (s *steps) apply(e stepEntry, revision int) error {
	switch {
	case e.Op == opBegin:
		s.done = append(s.done, Step{e.Stamp, e.Label, revision})
		s.undoneBeforeBegin, s.undone = s.undone, nil
	case e.Op == opDrop && len(s.done) > 0:
		s.done, s.undone = s.done[:len(s.done)-1], s.undoneBeforeBegin
	case e.Op == opUndo && len(s.done) > 0:
		move(&s.done, &s.undone, revision)
	case e.Op == opRedo && len(s.undone) > 0:
		move(&s.undone, &s.done, revision)
	default:
		return errors.New("there is no step to " + e.Op)
	}
	return nil
}

func move(from, to *[]Step, revision int) {
	step := top(*from)
	step.revision = revision
	*from, *to = (*from)[:len(*from)-1], append(slices.Clip(*to), step)
}

func top(stack []Step) Step {
	if len(stack) == 0 {
		return Step{}
	}
	return stack[len(stack)-1]
}

// Begin marks the start of a request.
func (s *Session) Begin(stamp int64, label string) error {
	return s.addStep(stepEntry{opBegin, stamp, label})
}

// Drop forgets the request just begun, which came to nothing.
func (s *Session) Drop() error { return s.addStep(stepEntry{Op: opDrop}) }

// Steps returns what Undo and Redo would take. A zero Stamp means nothing.
func (s *Session) Steps() (last, next Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return top(s.steps.done), top(s.steps.undone)
}

// Undo takes the conversation back to before its last request.
func (s *Session) Undo() error {
	last, _ := s.Steps()
	return s.travel(opUndo, last.revision)
}

// Redo reverses the last Undo.
func (s *Session) Redo() error {
	_, next := s.Steps()
	return s.travel(opRedo, next.revision)
}

func (s *Session) travel(op string, revision int) error {
	change := llm.Between(s.Messages(), s.at(revision))
	return errors.Join(s.addStep(stepEntry{Op: op}), s.Record(change))
}

func (s *Session) addStep(step stepEntry) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.add(entry{Step: &step})
}
