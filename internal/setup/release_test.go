package setup

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/fstest"

	"github.com/klauspost/compress/zstd"
)

// pack returns an archive of empty files, in the format that name says.
func pack(t *testing.T, name string, entries ...tar.Header) []byte {
	var archive bytes.Buffer
	var compressor io.WriteCloser
	switch filepath.Ext(name) {
	case ".zip":
		files := zip.NewWriter(&archive)
		for _, entry := range entries {
			if entry.Linkname == "" {
				_, err := files.Create(entry.Name)
				check(t, err)
			}
		}
		check(t, files.Close())
		return archive.Bytes()
	case ".tgz":
		compressor = gzip.NewWriter(&archive)
	default:
		compressor, _ = zstd.NewWriter(&archive)
	}
	files := tar.NewWriter(compressor)
	for _, entry := range entries {
		entry.Mode = 0o755
		check(t, files.WriteHeader(&entry))
	}
	check(t, errors.Join(files.Close(), compressor.Close()))
	return archive.Bytes()
}

func serveRelease(t *testing.T, name string, archive, summed []byte) string {
	return serve(t, http.FileServerFS(fstest.MapFS{
		name:            {Data: archive},
		"sha256sum.txt": {Data: fmt.Appendf(nil, "00  ./other-%s\n%x  ./%[1]s\n", name, sha256.Sum256(summed))},
	}))
}

func TestRelease(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the archives hold symbolic links")
	}
	for _, system := range []string{"linux", "darwin", "windows"} {
		m, name := newMachine(t), releaseArchive(system, "amd64")
		archive := pack(t, name, tar.Header{Name: "bin/ollama"}, tar.Header{Name: "lib/a.so.1"},
			tar.Header{Name: "lib/a.so", Typeflag: tar.TypeSymlink, Linkname: "a.so.1"})
		m.releases = serveRelease(t, name, archive, archive)
		check(t, m.installRelease(t.Context(), name))
		if path, _ := find(m.places); path != filepath.Join(m.Dir, "ollama/bin/ollama") {
			t.Errorf("%s: found %q", name, path)
		}
		if _, err := os.Stat(filepath.Join(m.Dir, "ollama/lib/a.so")); err != nil && system != "windows" {
			t.Error(err)
		}
		wantGone(t, m.downloads())
	}
}

func TestBadReleaseInstallsNothing(t *testing.T) {
	name, outside := releaseArchive("linux", "amd64"), t.TempDir()
	program := tar.Header{Name: "bin/ollama"}
	for why, entries := range map[string][]tar.Header{
		"checksum": {program},
		"escapes":  {program, {Name: "../../stray"}},
		"unpack":   {program, {Name: "link", Typeflag: tar.TypeSymlink, Linkname: outside}, {Name: "link/stray"}},
	} {
		m, archive := newMachine(t), pack(t, name, entries...)
		summed := archive
		if why == "checksum" {
			summed = []byte("another archive")
		}
		m.releases = serveRelease(t, name, archive, summed)
		wantText(t, m.installRelease(t.Context(), name), why)
		for _, path := range []string{installDir(m.Dir), m.downloads(), filepath.Join(m.Dir, "stray"), filepath.Join(outside, "stray")} {
			wantGone(t, path)
		}
	}
}

func TestRefusedRelease(t *testing.T) {
	if _, err := newMachine(t).ensure(t.Context()); !errors.Is(err, errNotServed) {
		t.Errorf("error = %v", err)
	}
}
