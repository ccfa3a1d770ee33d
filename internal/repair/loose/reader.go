// Package loose reads the values that models write: JSON with its usual slips,
// and Python's and Gemma's literals. It supplies nothing that is missing, so a
// value that was cut off is never read as a whole one.
package loose

import "strings"

// Reader is a position in a text that may still be growing.
type Reader struct {
	Text string
	Pos  int
	// Short is set once an outcome has depended on where Text ends.
	Short bool
	// Python makes escapes in strings mean what they do in Python.
	Python bool

	depth int
}

// Rest returns the unread text.
func (r *Reader) Rest() string { return r.Text[r.Pos:] }

// End reports whether everything has been read.
func (r *Reader) End() bool {
	end := r.Pos == len(r.Text)
	r.Short = r.Short || end
	return end
}

// Has reports whether one of the literals comes next.
func (r *Reader) Has(literals ...string) bool {
	start := r.Pos
	found := r.Eat(literals...)
	r.Pos = start
	return found
}

// Eat reads the first of the literals that comes next, if any does.
func (r *Reader) Eat(literals ...string) bool {
	rest := r.Rest()
	for _, literal := range literals {
		if strings.HasPrefix(rest, literal) {
			r.Pos += len(literal)
			return true
		}
		r.Short = r.Short || strings.HasPrefix(literal, rest)
	}
	return false
}

// Token is Eat after any white space.
func (r *Reader) Token(literals ...string) bool {
	r.Space()
	return r.Eat(literals...)
}

// Space skips white space.
func (r *Reader) Space() { r.Skip(" \t\r\n") }

// Skip reads a run of the given characters.
func (r *Reader) Skip(chars string) string {
	return r.while(func(c byte) bool { return strings.IndexByte(chars, c) >= 0 })
}

// Word reads a name or a number.
func (r *Reader) Word() string {
	return r.while(func(c byte) bool {
		return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("_-+.", c) >= 0
	})
}

func (r *Reader) while(accept func(byte) bool) string {
	start := r.Pos
	for !r.End() && accept(r.Text[r.Pos]) {
		r.Pos++
	}
	return r.Text[start:r.Pos]
}

// Until reads through the next delimiter, and returns what came before it.
func (r *Reader) Until(delimiter string) (string, bool) {
	before, after, found := strings.Cut(r.Rest(), delimiter)
	r.Pos = len(r.Text) - len(after)
	r.Short = r.Short || !found
	return before, found
}
