// Package edit changes text the way a model meant it, or not at all. It works
// on bytes in memory and touches no file.
package edit

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// HeadSize is how much of a file tells text from binary data.
const HeadSize = 8000

// errBinary is the error for a file that holds no text.
var errBinary = errors.New("is a binary file, which cannot be changed as text")

// File is a text file. The zero value is an empty one in UTF-8.
type File struct {
	// Text is the content without its byte-order mark. It is UTF-8, unless the
	// file is in an encoding that has no mark: then it holds the bytes as they are.
	Text string

	mark  string
	utf16 encoding.Encoding
}

// marked returns an empty file in the encoding that head announces.
func marked(head []byte) File {
	switch {
	case bytes.HasPrefix(head, []byte("\xef\xbb\xbf")):
		return File{mark: "\xef\xbb\xbf"}
	case bytes.HasPrefix(head, []byte("\xff\xfe")):
		return File{mark: "\xff\xfe", utf16: unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}
	case bytes.HasPrefix(head, []byte("\xfe\xff")):
		return File{mark: "\xfe\xff", utf16: unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}
	}
	return File{}
}

// IsBinary reports whether a file that starts with head is something other than text.
func IsBinary(head []byte) bool {
	head = head[:min(len(head), HeadSize)]
	if utf16 := marked(head).utf16; utf16 != nil {
		head, _ = utf16.NewDecoder().Bytes(head) // it replaces what it cannot decode
	}
	return bytes.IndexByte(head, 0) >= 0 || bytes.HasPrefix(head, []byte("%PDF-"))
}

// NewReader streams what [Decode] would put in [File.Text].
func NewReader(r *bufio.Reader) io.Reader {
	head, _ := r.Peek(3) // a failure shows again at the first read
	file := marked(head)
	_, _ = r.Discard(len(file.mark))
	if file.utf16 != nil {
		return file.utf16.NewDecoder().Reader(r)
	}
	return r
}

// Decode returns the file whose bytes are data.
func Decode(data []byte) (File, error) {
	if IsBinary(data) {
		return File{}, errBinary
	}
	file := marked(data)
	file.Text = string(data[len(file.mark):])
	if file.utf16 != nil {
		file.Text, _ = file.utf16.NewDecoder().String(file.Text)
		if !bytes.Equal(file.Bytes(), data) {
			return File{}, errors.New("is damaged UTF-16, which cannot be changed without loss")
		}
	}
	return file, nil
}

// Bytes returns the file as it is stored.
func (f File) Bytes() []byte {
	text := f.Text
	if f.utf16 != nil {
		text, _ = f.utf16.NewEncoder().String(text) // all of Unicode fits
	}
	return append(append(make([]byte, 0, len(f.mark)+len(text)), f.mark...), text...)
}

// splice replaces Text[start:end], unless that would damage the file.
func (f File) splice(start, end int, text string) (File, error) {
	if line := placeholder(f.Text[start:end], text); line != "" {
		return f, &Refusal{Reason: "nothing changed: the line `" + clip(line) + "` stands in for code that is left out. " +
			"Write that code in full, or edit only the lines that change"}
	}
	// In Shift JIS and GBK, a character's second byte can look like a letter.
	splitsCharacter := start > 0 && start < end && f.Text[start-1] >= utf8.RuneSelf && f.Text[start] >= '@'
	if (splitsCharacter || !isASCII(text)) && !utf8.ValidString(f.Text) {
		return f, &Refusal{Reason: "nothing changed: the file is not UTF-8, so only plain ASCII parts of it can be changed. " +
			"Use edit with ASCII in old and new, or convert the file with iconv first"}
	}
	if end == len(f.Text) && strings.HasSuffix(f.Text, "\n") {
		if last := f.Text[max(0, start-1):start] + text; last != "" && !strings.HasSuffix(last, "\n") {
			text += lineEnding(f.Text, end-1)
		}
	}
	f.Text = f.Text[:start] + text + f.Text[end:]
	return f, nil
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}
