package undo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// These stand in a blob's offset for content that has a file of its own in the
// pack's folder. Its Sum is then drawn at random, since a clone is never read.
const (
	copied = -1
	cloned = -2 // it has no checksum
)

// hasOwnFile reports whether content lies outside the pack's data.
func (n *node) hasOwnFile() bool { return n.hasContent() && (n.Linked || n.Blob.Offset < 0) }

// pathOf returns where content with a file of its own lies.
func (p *pack) pathOf(n *node) string {
	if n.Linked {
		return filepath.Join(p.dir, fmt.Sprintf("%x-%x-%x", n.Stamp.Inode, n.Stamp.Size, n.Blob.CRC))
	}
	return filepath.Join(p.dir, fmt.Sprintf("%016x%016x", n.Sum[0], n.Sum[1]))
}

func (p *pack) addClone(n *node, from *os.File) bool {
	named := node{Sum: sum{rand.Uint64(), rand.Uint64()}}
	if !clone(from, p.pathOf(&named)) {
		return false
	}
	made, _, err := lstat(nil, p.pathOf(&named))
	if err == nil {
		n.Sum, n.Blob, n.Bytes = named.Sum, blob{Offset: cloned, Size: made.Stamp.Size}, made.Stamp.Size
	}
	return err == nil
}

func (p *pack) addCopy(ctx context.Context, n *node, from io.ReaderAt) error {
	named := node{Sum: sum{rand.Uint64(), rand.Uint64()}}
	checksum := crc32.NewIEEE()
	size, err := writeNew(ctx, p.pathOf(&named), io.TeeReader(io.NewSectionReader(from, 0, n.Stamp.Size), checksum))
	if err == nil {
		n.Sum, n.Blob, n.Bytes = named.Sum, blob{copied, size, checksum.Sum32()}, size
	}
	return err
}

const chunk = 64 << 10

// writeNew makes a file of content, or leaves none.
func writeNew(ctx context.Context, path string, content io.Reader) (size int64, err error) {
	file, err := createPrivate(path)
	if err != nil {
		return 0, err
	}
	size, err = copyWithHoles(ctx, file, content)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(path)
	}
	return size, err
}

// copyWithHoles fills an empty file, and skips long runs of zeros, so that a
// sparse file such as a disk image does not grow.
func copyWithHoles(ctx context.Context, file *os.File, content io.Reader) (size int64, err error) {
	buffer, zeros := make([]byte, chunk), make([]byte, chunk)
	for ended := false; !ended && err == nil; {
		length, failed := content.Read(buffer)
		if ended = errors.Is(failed, io.EOF); failed != nil && !ended {
			return size, failed
		}
		if !bytes.Equal(buffer[:length], zeros[:length]) {
			_, err = file.WriteAt(buffer[:length], size)
		}
		size, err = size+int64(length), cmp.Or(err, ctx.Err())
	}
	return size, cmp.Or(err, file.Truncate(size))
}

func createPrivate(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// openOwnFile returns content that has a file of its own, unless that is damaged.
func (p *pack) openOwnFile(n *node) (*os.File, error) {
	file, err := os.Open(p.pathOf(n))
	if err != nil {
		return nil, errDamaged
	}
	size, checksum := n.Blob.Size, crc32.NewIEEE()
	if n.Linked {
		size = n.Stamp.Size
	}
	info, err := file.Stat()
	if err == nil && n.Blob.Offset == copied {
		_, err = io.Copy(checksum, wholeOf(file))
	}
	if err != nil || info.Size() != size || n.Blob.Offset == copied && checksum.Sum32() != n.Blob.CRC {
		file.Close()
		return nil, errDamaged
	}
	return file, nil
}

func wholeOf(file io.ReaderAt) io.Reader { return io.NewSectionReader(file, 0, math.MaxInt64) }

// holds reports whether file has the very bytes that were saved for n.
func (p *pack) holds(n *node, file io.ReaderAt) bool {
	if !n.hasOwnFile() {
		data, err := p.read(n.Blob)
		return err == nil && sameBytes(bytes.NewReader(data), wholeOf(file), len(data)+1)
	}
	saved, err := os.Open(p.pathOf(n))
	if err != nil {
		return false
	}
	defer saved.Close()
	return sameBytes(saved, wholeOf(file), chunk)
}

// holdsAt is like holds, for the file at a path.
func (p *pack) holdsAt(n *node, path string) bool {
	file, err := openAt(nil, path)
	if err != nil {
		return false
	}
	defer file.Close()
	return p.holds(n, file)
}

func sameBytes(a, b io.Reader, atOnce int) bool {
	for fromA, fromB := make([]byte, atOnce), make([]byte, atOnce); ; {
		sizeA, errA := io.ReadFull(a, fromA)
		sizeB, errB := io.ReadFull(b, fromB)
		if !bytes.Equal(fromA[:sizeA], fromB[:sizeB]) || !errors.Is(errA, errB) {
			return false
		}
		if errA != nil {
			return errors.Is(errA, io.EOF) || errors.Is(errA, io.ErrUnexpectedEOF)
		}
	}
}
