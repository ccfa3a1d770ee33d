package setup

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"
)

func releaseArchive(system, arch string) string {
	switch system {
	case "darwin":
		return "ollama-darwin.tgz"
	case "windows":
		return "ollama-windows-" + arch + ".zip"
	}
	return "ollama-" + system + "-" + arch + ".tar.zst"
}

func (s *setup) installRelease(ctx context.Context, name string) error {
	sums, err := fetch(ctx, s.releases+"/sha256sum.txt")
	if err != nil {
		return err
	}
	file := remoteFile{url: s.releases + "/" + name, name: name, hash: sha256.New}
	for line := range strings.Lines(string(sums)) {
		if fields := strings.Fields(line); len(fields) == 2 && path.Base(fields[1]) == name {
			file.sum = fields[0]
		}
	}
	if file.sum == "" {
		return fmt.Errorf("the release has no %s", name)
	}
	archive, err := s.download(ctx, file)
	if err != nil {
		return err
	}
	defer os.RemoveAll(s.downloads())

	// Unpacking elsewhere first means that half an installation is never found.
	unpacked := filepath.Join(s.downloads(), "unpacked")
	if err := errors.Join(os.RemoveAll(unpacked), os.RemoveAll(installDir(s.Dir)), os.Mkdir(unpacked, 0o755)); err != nil {
		return err
	}
	s.Notify("Unpacking " + name + ".")
	if err := unpack(ctx, archive, unpacked); err != nil {
		return fmt.Errorf("cannot unpack %s: %w", name, err)
	}
	return os.Rename(unpacked, installDir(s.Dir))
}

// unpack writes nothing outside dir, whatever names and links the archive holds.
func unpack(ctx context.Context, archive, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if filepath.Ext(archive) == ".zip" {
		return unzip(ctx, archive, root)
	}
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	if filepath.Ext(archive) == ".tgz" {
		plain, err := gzip.NewReader(file)
		if err != nil {
			return err
		}
		return untar(ctx, plain, root)
	}
	plain, err := zstd.NewReader(file)
	if err != nil {
		return err
	}
	defer plain.Close()
	return untar(ctx, plain, root)
}

func untar(ctx context.Context, r io.Reader, root *os.Root) error {
	for entries := tar.NewReader(r); ctx.Err() == nil; {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := root.MkdirAll(path.Dir(path.Clean(entry.Name)), 0o755); err != nil {
			return err
		}
		switch entry.Typeflag {
		case tar.TypeReg:
			err = writeEntry(root, entry.Name, entry.FileInfo().Mode(), entries)
		case tar.TypeSymlink:
			err = root.Symlink(entry.Linkname, entry.Name)
		case tar.TypeLink:
			err = root.Link(entry.Linkname, entry.Name)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func unzip(ctx context.Context, archive string, root *os.Root) error {
	entries, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer entries.Close()
	// As a file system, a zip has clean names and every parent folder.
	return fs.WalkDir(entries, ".", func(name string, entry fs.DirEntry, err error) error {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if entry.IsDir() {
			return root.MkdirAll(name, 0o755)
		}
		content, err := entries.Open(name)
		if err != nil {
			return err
		}
		defer content.Close()
		return writeEntry(root, name, 0o755, content)
	})
}

func writeEntry(root *os.Root, name string, mode fs.FileMode, content io.Reader) error {
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode&0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
