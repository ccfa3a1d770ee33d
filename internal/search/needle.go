package search

import (
	"bytes"
	"encoding/binary"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"
)

// With more needles than this, or likelier ones, the dfa alone is faster.
const (
	maxNeedles    = 12
	maxLikelihood = 0.5
)

// needle is a text to look for, which is far faster than running an expression.
type needle struct {
	text []byte
	fold bool // ASCII letters match in either case
	// rare and second are the offsets of the bytes least likely to occur.
	rare, second int
}

// needlesOf returns texts of which every match of re holds one, or nil.
func needlesOf(re *syntax.Regexp) (needles []needle) {
	switch re.Op {
	case syntax.OpLiteral:
		fold := re.Flags&syntax.FoldCase != 0
		unlike := func(r rune) bool { return r == utf8.RuneError || fold && foldsOutsideASCII(r) }
		for part := range strings.FieldsFuncSeq(string(re.Rune), unlike) {
			needles = better(needles, []needle{newNeedle(part, fold)})
		}
		if first := re.Rune[0]; needles == nil && first != utf8.RuneError { // every case of one letter, then
			needles = append(needles, newNeedle(string(first), false))
			for r := unicode.SimpleFold(first); r != first; r = unicode.SimpleFold(r) {
				needles = append(needles, newNeedle(string(r), false))
			}
		}
	case syntax.OpCharClass:
		for i := 0; i < len(re.Rune); i += 2 {
			for r := re.Rune[i]; r <= re.Rune[i+1]; r++ {
				if r == utf8.RuneError || len(needles) == maxNeedles {
					return nil
				}
				needles = append(needles, newNeedle(string(r), false))
			}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return needlesOf(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return needlesOf(re.Sub[0])
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			needles = better(needles, needlesOf(sub))
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			some := needlesOf(sub)
			if needles = append(needles, some...); some == nil || len(needles) > maxNeedles {
				return nil
			}
		}
	}
	return needles
}

// foldsOutsideASCII is true of é, and also of k and s, which have a third case.
func foldsOutsideASCII(r rune) bool {
	other := unicode.SimpleFold(r)
	return other != r && max(r, other, unicode.SimpleFold(other)) >= utf8.RuneSelf
}

// better returns the set that is likely to occur in fewer lines.
func better(a, b []needle) []needle {
	if a == nil || b != nil && likelihood(b) < likelihood(a) {
		return b
	}
	return a
}

func likelihood(needles []needle) (sum float64) {
	for _, n := range needles {
		chance := 1.0
		for _, b := range n.text {
			chance *= float64(commonness(b)+10) / 200
		}
		sum += chance
	}
	return sum
}

// commonness ranks a byte by how often source code has it, from 0.
func commonness(b byte) int {
	const rising = "^~@$?#%ZJQ!|Y\\Kj+qX&zWH<'V>GUB7F9DM5P3846NLOwRCI*kE][-AT2S:1y\"{}v=/b_;x0hg.)(m,pfudlc\tsoianrte "
	if b >= 0xC0 {
		return len(rising) / 2 // it starts every character of its script
	}
	return strings.IndexByte(rising, b) + 1
}

func newNeedle(text string, fold bool) needle {
	if fold {
		text = strings.ToLower(text)
	}
	n := needle{text: []byte(text), fold: fold}
	for i := 1; i < len(text); i++ {
		switch rank := commonness(text[i]); {
		case rank < commonness(text[n.rare]):
			n.rare, n.second = i, n.rare
		case n.second == n.rare || rank < commonness(text[n.second]):
			n.second = i
		}
	}
	return n
}

// index returns the first place of the needle in text, or len(text).
func (n *needle) index(text []byte) int {
	for at, last := 0, len(text)-len(n.text); at <= last; {
		at += n.skip(text[at:])
		for end := min(at+stride-1, last); at <= end; at++ {
			if text[at+n.rare]|caseBit != n.text[n.rare]|caseBit {
				continue
			}
			if here := text[at : at+len(n.text)]; bytes.Equal(here, n.text) || n.fold && bytes.EqualFold(here, n.text) {
				return at
			}
		}
	}
	return len(text)
}

const (
	caseBit = 0x20
	stride  = 16
	ones    = 0x0101010101010101
)

// skip returns a length of text in which the needle cannot start. It tests the
// needle's two rarest bytes at eight places in each machine word.
func (n *needle) skip(text []byte) int {
	var folded uint64
	if n.fold {
		folded = caseBit * ones
	}
	rare, second := uint64(n.text[n.rare])*ones|folded, uint64(n.text[n.second])*ones|folded
	a, b := text[n.rare:], text[n.second:]
	at := 0
	for end := min(len(a), len(b)) - stride; at <= end; at += stride {
		a, b := a[at:at+stride:at+stride], b[at:at+stride:at+stride]
		low := (word(a) | folded ^ rare) | (word(b) | folded ^ second)
		high := (word(a[8:]) | folded ^ rare) | (word(b[8:]) | folded ^ second)
		if ((low-ones)&^low|(high-ones)&^high)&(0x80*ones) != 0 { // a byte is zero
			break
		}
	}
	return at
}

func word(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }
