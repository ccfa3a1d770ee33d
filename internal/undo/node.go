package undo

import (
	"crypto/sha256"
	"encoding/binary"
	"io/fs"
	"slices"
	"strings"
)

// node is a file, link or folder as it was captured. A nil *node is a path
// with nothing there. A folder's content is its list of children, so that a
// whole tree is one node, and two captures share all that they have in common.
type node struct {
	state
	name string
	kids []node // sorted by name; read from the pack on first use

	// While a capture is made, a node may await saving, or turn out to have been deleted.
	unread, gone bool
}

// state is the stored part of a node.
type state struct {
	Mode     fs.FileMode
	UID, GID uint32
	Stamp    stamp
	// Fresh marks a stamp so recent that another change could leave it as it is.
	Fresh bool
	// Git marks a repository's git folder.
	Git bool
	// Linked marks content that is a hard link in the pack's folder, and has no Sum.
	Linked bool
	// Older marks a file that is older than the step, and has just been moved here.
	Older bool
	Gap   gap
	Sum   sum
	Blob  blob
	// Bytes is the room that a file takes in the store, or all files below a folder.
	Bytes int64
}

// stamp is what the file system says about a file without reading it.
type stamp struct {
	Size, Modified, Changed int64
	Inode                   uint64
}

// sameFile leaves out the change time, which chmod and a new hard link move too.
func (s stamp) sameFile(other stamp) bool {
	s.Changed = other.Changed
	return s == other
}

// gap is why a node's content was not captured, or zero if it was.
type gap uint8

const (
	ignored gap = iota + 1 // only format 1 left out ignored folders
	_                      // and large files
	unreadable
	overLimit
	private
	rebuildable
)

// sum identifies content: the first half of its SHA-256.
type sum [2]uint64

func sumOf(data []byte) sum {
	hash := sha256.Sum256(data)
	return sum{binary.BigEndian.Uint64(hash[:]), binary.BigEndian.Uint64(hash[8:])}
}

func (n *node) isDir() bool   { return n != nil && n.Mode.IsDir() }
func (n *node) isFile() bool  { return n != nil && n.Mode.IsRegular() }
func (n *node) unsaved() bool { return n != nil && n.Gap != 0 }

// isExempt reports whether a folder was left out on purpose.
func (n *node) isExempt() bool { return n != nil && (n.Gap == rebuildable || n.Gap == ignored) }

// hasContent reports whether a node is a file or link that was saved.
func (n *node) hasContent() bool { return n != nil && !n.isDir() && !n.unsaved() }

func (n *node) shareContent(with *node) {
	n.Sum, n.Blob, n.Linked, n.Bytes = with.Sum, with.Blob, with.Linked, with.Bytes
}

// same reports whether a path looks alike in two captures, children apart.
func same(a, b *node) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Mode == b.Mode && sameContent(a, b)
}

func sameContent(a, b *node) bool {
	switch {
	case a == nil || b == nil || a.Mode.Type() != b.Mode.Type():
		return false
	case a.isDir():
		return true
	case a.Linked || b.Linked: // git touches a pack whenever it finds an object there
		return a.Stamp.Size == b.Stamp.Size && a.Stamp.Inode == b.Stamp.Inode
	case a.unsaved() || b.unsaved():
		return a.Stamp.sameFile(b.Stamp)
	}
	return a.Sum == b.Sum
}

func find(kids []node, name string) *node {
	i, ok := slices.BinarySearchFunc(kids, name, func(n node, name string) int { return strings.Compare(n.name, name) })
	if !ok {
		return nil
	}
	return &kids[i]
}

// encodeList writes a count, the states, and then each name with a final NUL.
func encodeList(kids []node) ([]byte, error) {
	states := make([]state, len(kids))
	for i := range kids {
		states[i] = kids[i].state
	}
	data, err := binary.Append(binary.AppendUvarint(nil, uint64(len(kids))), binary.LittleEndian, states)
	for i := range kids {
		data = append(append(data, kids[i].name...), 0)
	}
	return data, err
}

func decodeList(data []byte) ([]node, error) {
	count, start := binary.Uvarint(data)
	states := make([]state, count)
	length, err := binary.Decode(data[start:], binary.LittleEndian, states)
	if err != nil {
		return nil, err
	}
	kids, names := make([]node, count), string(data[start+length:])
	for i := range kids {
		kids[i].state = states[i]
		kids[i].name, names, _ = strings.Cut(names, "\x00")
	}
	return kids, nil
}
