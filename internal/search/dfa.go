package search

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

const (
	// A state has a way out for each ASCII character, and one for each kind of the others.
	ways = utf8.RuneSelf + 64
	// dfaRoom is about how many bytes the states of one dfa may take.
	dfaRoom   = 4 << 20
	stateSize = ways * 8
	// noRune stands before and after each line, as in package regexp.
	noRune = -1
)

// dfa picks the lines that may match with one look-up a byte, where package
// regexp would try every way through the expression at every place. It builds
// its states as the text leads to them. It never misses a line: one that it has
// no room to judge counts as a match, and regexp has the last word.
type dfa struct {
	program *syntax.Prog
	start   *state
	states  map[string]*state
	room    int

	// Characters outside ASCII share a way if the program cannot tell them apart.
	wayOfRune []uint8 // 0 until the character is met
	wayOfKind map[string]uint8

	reached []bool // by instruction, during a step
}

// state is all that matters of the part of a line that has been read.
type state struct {
	next    [ways]*state // nil if not built yet, or if the line may match
	threads []uint32     // the instructions at which partial matches wait
	last    rune         // noRune, or a stand-in for a word's character or another
}

func newDFA(program *syntax.Prog, room int) *dfa {
	return &dfa{
		program: program, start: &state{last: noRune}, states: map[string]*state{}, room: room,
		wayOfKind: map[string]uint8{}, reached: make([]bool, len(program.Inst)),
	}
}

// index returns a place in the first line of text that may match, or len(text).
func (d *dfa) index(text []byte) int {
	s := d.start
	for at := 0; ; {
		if s, at = s.run(text, at); at == len(text) {
			break
		}
		r, size := utf8.DecodeRune(text[at:])
		way, ok := d.way(r)
		if ok && s.next[way] == nil {
			s.next[way] = d.step(s, r)
		}
		if !ok || s.next[way] == nil {
			return at
		}
		s, at = s.next[way], at+size
	}
	if s != d.start && s.next['\n'] == nil { // the last line has no end
		if s.next['\n'] = d.step(s, '\n'); s.next['\n'] == nil {
			return len(text) - 1
		}
	}
	return len(text)
}

// run goes through text for as long as it is ASCII and the way is known.
func (s *state) run(text []byte, at int) (*state, int) {
	for ; at < len(text) && text[at] < utf8.RuneSelf && s.next[text[at]] != nil; at++ {
		s = s.next[text[at]]
	}
	return s, at
}

// way returns the index of r in a state's next, unless there are too many kinds.
func (d *dfa) way(r rune) (way uint8, ok bool) {
	if r < utf8.RuneSelf {
		return uint8(r), true
	}
	if d.wayOfRune == nil {
		d.wayOfRune = make([]uint8, utf8.MaxRune+1)
	}
	if d.wayOfRune[r] == 0 {
		kind := make([]byte, len(d.program.Inst))
		for pc := range kind {
			if d.program.Inst[pc].MatchRune(r) {
				kind[pc] = 1
			}
		}
		way, known := d.wayOfKind[string(kind)]
		if !known {
			if way = uint8(utf8.RuneSelf + len(d.wayOfKind)); way < ways {
				d.wayOfKind[string(kind)] = way
			}
		}
		d.wayOfRune[r] = way
	}
	return d.wayOfRune[r], d.wayOfRune[r] < ways
}

// step returns the state after s and r, or nil if the line may match.
func (d *dfa) step(s *state, r rune) *state {
	if r == '\n' || r == '\r' {
		if _, matched := d.advance(s, noRune); matched {
			return nil
		} else if r == '\n' {
			return d.start
		}
	}
	threads, matched := d.advance(s, r)
	if matched {
		return nil
	}
	last := ' '
	if syntax.IsWordChar(r) {
		last = 'w'
	}
	key := []byte{byte(last)}
	for _, pc := range threads {
		key = binary.LittleEndian.AppendUint32(key, pc)
	}
	if d.states[string(key)] == nil && d.room > 0 {
		d.states[string(key)] = &state{threads: threads, last: last}
		d.room -= stateSize + 2*len(key)
	}
	return d.states[string(key)]
}

// advance takes the threads of s, and a new one, past r. It reports whether a match ends before r.
func (d *dfa) advance(s *state, r rune) (threads []uint32, matched bool) {
	clear(d.reached)
	holds := syntax.EmptyOpContext(s.last, r)
	pending := append([]uint32{uint32(d.program.Start)}, s.threads...)
	for i := 0; i < len(pending); i++ {
		if d.reached[pending[i]] {
			continue
		}
		d.reached[pending[i]] = true
		switch inst := &d.program.Inst[pending[i]]; inst.Op {
		case syntax.InstMatch:
			return nil, true
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			pending = append(pending, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				pending = append(pending, inst.Out)
			}
		default:
			if inst.MatchRune(r) {
				threads = append(threads, inst.Out)
			}
		}
	}
	slices.Sort(threads)
	return slices.Compact(threads), false
}
