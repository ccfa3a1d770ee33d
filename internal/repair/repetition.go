package repair

import (
	"bytes"
	"unicode"

	"miniagentic/llm"
)

// A stream has run away once it ends in enough exact copies of one passage.
// Rows that differ at all never count, and identical ones get more room than
// sentences do. Sizes are in bytes.
const (
	minCopies  = 5
	maxPassage = 4 << 10
	proseRun   = 2 << 10
	dataRun    = 16 << 10

	probeSize     = 128
	checkInterval = 512
	tailSize      = max(minCopies*maxPassage, dataRun)
)

// repetition watches one stream of a reply.
type repetition struct {
	tail      []byte
	unchecked int
}

// add reports whether the stream has run away with delta.
func (r *repetition) add(delta llm.Delta) bool {
	inCall := delta.Kind == llm.DeltaCall
	if inCall && len(delta.Text) > proseRun { // a call that comes in one piece has ended
		return false
	}
	if len(r.tail) > 2*tailSize {
		r.tail = append(r.tail[:0], r.tail[len(r.tail)-tailSize:]...)
	}
	r.tail = append(r.tail, delta.Text...)
	if r.unchecked += len(delta.Text); r.unchecked < checkInterval || len(r.tail) < proseRun {
		return false
	}
	r.unchecked = 0

	recent := r.tail[max(0, len(r.tail)-maxPassage-probeSize):]
	probeAt := len(recent) - probeSize
	previous := bytes.LastIndex(recent[:len(recent)-1], recent[probeAt:])
	if previous < 0 {
		return false
	}
	period := probeAt - previous
	size := dataRun
	if isProse(recent[len(recent)-max(period, probeSize):]) {
		if size = proseRun; inCall {
			size = dataRun / 2
		}
	}
	if size = max(size, minCopies*period); size > len(r.tail) {
		return false
	}
	run := r.tail[len(r.tail)-size:]
	return bytes.Equal(run[period:], run[:size-period])
}

// isProse reports whether a passage is nearly all words, spaces and the commas of a list.
func isProse(passage []byte) bool {
	others := 0
	for _, c := range string(bytes.ReplaceAll(passage, []byte(", "), []byte(" "))) {
		if c == '|' || c == '\t' { // a table
			return false
		}
		if !unicode.IsLetter(c) && !unicode.IsSpace(c) {
			others++
		}
	}
	return others*8 < len(passage)
}
