package install

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"miniagentic/internal/testenv"
)

// release returns a release whose program holds content.
func release(t *testing.T, content string) fstest.MapFS {
	var tarred, zipped bytes.Buffer
	compressor := gzip.NewWriter(&tarred)
	tarWriter, zipWriter := tar.NewWriter(compressor), zip.NewWriter(&zipped)
	program := &fstest.MapFile{Data: []byte(content), Mode: 0o755}
	if err := errors.Join(
		tarWriter.AddFS(fstest.MapFS{"mini-agentic": program}), tarWriter.Close(), compressor.Close(),
		zipWriter.AddFS(fstest.MapFS{"mini-agentic.exe": program}), zipWriter.Close(),
	); err != nil {
		t.Fatal(err)
	}
	files := fstest.MapFS{
		"mini-agentic_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz": {Data: tarred.Bytes()},
		"mini-agentic_windows_amd64.zip":                                  {Data: zipped.Bytes()},
	}
	var sums []byte
	for name, file := range files {
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(file.Data), name)
	}
	files["checksums.txt"] = &fstest.MapFile{Data: sums}
	return files
}

func TestInstallers(t *testing.T) {
	for _, installer := range []struct {
		interpreter, alias string
		args               []string
		script             func(string) string
	}{
		{"sh", "miniagentic", nil, Shell},
		{"pwsh", "miniagentic.exe", []string{"-NoProfile", "-Command", "$input | Out-String | iex"}, PowerShell},
	} {
		t.Run(installer.interpreter, func(t *testing.T) {
			testenv.Program(t, "curl")
			interpreter, bin := testenv.Program(t, installer.interpreter), filepath.Join(t.TempDir(), "my bin")
			damaged := release(t, "third")
			damaged["checksums.txt"] = release(t, "another")["checksums.txt"]

			for _, step := range []struct {
				files     fstest.MapFS
				says, has string
			}{
				{release(t, "first"), "Installed", "first"},
				{release(t, "second"), "Installed", "second"},
				{damaged, "checksum", "second"},
			} {
				server := httptest.NewServer(http.StripPrefix("/it's", http.FileServerFS(step.files)))
				cmd := exec.Command(interpreter, installer.args...)
				cmd.Stdin = strings.NewReader(installer.script(server.URL + "/it's/"))
				cmd.Env = append(os.Environ(), "MINIAGENTIC_BIN="+bin, "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off")
				output, err := cmd.CombinedOutput()
				server.Close()

				installed, _ := os.ReadFile(filepath.Join(bin, installer.alias))
				entries, _ := os.ReadDir(bin)
				if (err == nil) != (step.says == "Installed") || !strings.Contains(string(output), step.says) ||
					string(installed) != step.has || len(entries) != 2 {
					t.Fatalf("error %v, installed %q among %v\n%s", err, installed, entries, output)
				}
			}
		})
	}
}
