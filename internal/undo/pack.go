package undo

import (
	"bufio"
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"sync"
)

var errDamaged = errors.New("the saved copy is damaged")

// blob is where a pack holds some content.
type blob struct {
	Offset, Size int64
	CRC          uint32
}

// pack is a folder with one append-only file of content, and a file for each
// piece that is large. It is open only under the store's lock.
type pack struct {
	dir  string
	file *os.File

	mu        sync.Mutex
	out       *bufio.Writer
	size      int64
	committed int64
}

func openPack(dir string) (*pack, error) {
	file, err := os.OpenFile(filepath.Join(dir, "data"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &pack{dir: dir, file: file, size: size, committed: size}, nil
}

// close gives back the space of whatever was not committed, so that a capture
// that ran out of disk does not leave the disk full.
func (p *pack) close() {
	if p.size > p.committed {
		_ = p.file.Truncate(p.committed) // nothing refers to these bytes
	}
	p.file.Close()
}

// add appends data. A failure is reported by commit.
func (p *pack) add(data []byte) blob {
	added := blob{Size: int64(len(data)), CRC: crc32.ChecksumIEEE(data)}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.out == nil {
		p.out = bufio.NewWriterSize(p.file, 64<<10)
	}
	_, _ = p.out.Write(data) // the writer keeps its first error
	added.Offset = p.size
	p.size += added.Size
	return added
}

func (p *pack) length() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.size
}

func (p *pack) commit() error {
	if p.out != nil {
		if err := p.out.Flush(); err != nil {
			return err
		}
	}
	p.committed = p.size
	return nil
}

func (p *pack) read(b blob) ([]byte, error) {
	data := make([]byte, b.Size)
	if _, err := p.file.ReadAt(data, b.Offset); err != nil && err != io.EOF {
		return nil, err
	}
	if crc32.ChecksumIEEE(data) != b.CRC {
		return nil, errDamaged
	}
	return data, nil
}

// children returns the captured children of n, if it has any.
func (p *pack) children(n *node) ([]node, error) {
	if !n.isDir() {
		return nil, nil
	}
	if n.kids != nil || n.Blob.Size == 0 {
		return n.kids, nil
	}
	data, err := p.read(n.Blob)
	if err == nil {
		n.kids, err = decodeList(data)
	}
	return n.kids, err
}

// lookup follows names down from n, as far as the capture goes.
func (p *pack) lookup(n *node, names ...string) (*node, error) {
	for _, name := range names {
		if n.unsaved() {
			break
		}
		kids, err := p.children(n)
		if err != nil {
			return nil, err
		}
		n = find(kids, name)
	}
	return n, nil
}

// open returns the content of a file or the target of a link.
func (p *pack) open(n *node) (io.ReadCloser, error) {
	if n.hasOwnFile() {
		return p.openOwnFile(n)
	}
	data, err := p.read(n.Blob)
	return io.NopCloser(bytes.NewReader(data)), err
}

// diskUse is the space that removing a pack or journal would free.
func diskUse(path string) (size int64) {
	files, _ := os.ReadDir(path) // none for a journal
	for _, file := range files {
		size += diskUse(filepath.Join(path, file.Name()))
	}
	if found, links, err := lstat(nil, path); err == nil && links == 1 {
		size += found.Stamp.Size
	}
	return size
}
