package skills_test

import (
	"archive/zip"
	"bytes"
	"image"
	"image/png"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"miniagentic/internal/skills"
	"miniagentic/internal/testenv"
)

var haveLibraries = sync.OnceValue(func() bool {
	const probe = `import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))`
	modules := strings.Fields("fpdf pypdf uharfbuzz markdown_it docx openpyxl pptx xlsxwriter playwright mcp")
	return exec.Command("python3", append([]string{"-c", probe}, modules...)...).Run() == nil
})

// desk is a workspace that holds testdata, with the built-in skills unpacked beside it.
type desk struct {
	*testing.T
	dir, scratch, runPy string
	catalog             *skills.Catalog
}

func newDesk(t *testing.T, programs ...string) *desk {
	t.Helper()
	t.Parallel()
	for _, program := range append(programs, "bash", "python3") {
		testenv.Program(t, program)
	}
	if !haveLibraries() {
		testenv.Missing(t, "python3 lacks the libraries of skills/requirements-dev.txt")
	}
	d := &desk{T: t, dir: t.TempDir(), scratch: t.TempDir()}
	d.catalog = skills.Load(skills.Options{Cache: filepath.Join(d.scratch, "the user's cache")})
	_, dir, err := d.catalog.Open("pdf")
	d.check(err)
	d.runPy = filepath.Join(dir, "..", "run.py")
	d.check(os.CopyFS(d.dir, os.DirFS("testdata")))
	var picture bytes.Buffer
	d.check(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 60, 40))))
	d.write("picture.png", picture.String())
	return d
}

func (d *desk) check(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *desk) write(name, content string) {
	d.Helper()
	d.check(os.WriteFile(filepath.Join(d.dir, name), []byte(content), 0o644))
}

func (d *desk) read(name string) string {
	d.Helper()
	content, err := os.ReadFile(filepath.Join(d.dir, name))
	d.check(err)
	return string(content)
}

// try runs a shell line, in which "run" stands for run.py.
func (d *desk) try(line string) (string, error) {
	command := exec.CommandContext(d.Context(), "bash", "-ec", `run() { python3 "$0" "$@"; }; `+line, d.runPy)
	command.Dir = d.dir
	command.Env = append(os.Environ(), "XDG_CACHE_HOME="+d.scratch, "XDG_CONFIG_HOME="+d.scratch)
	output, err := command.CombinedOutput()
	return string(output), err
}

func (d *desk) sh(line string) string {
	d.Helper()
	output, err := d.try(line)
	if err != nil {
		d.Fatalf("%s: %v\n%s", line, err, output)
	}
	return output
}

// refuses checks that a line fails with a message of its own, and writes nothing.
func (d *desk) refuses(line, message string) {
	d.Helper()
	before := d.sh("cksum $(ls -Ap | grep -v /)")
	output, err := d.try(line)
	if err == nil || !strings.Contains(output, message) || strings.Contains(output, "Traceback") {
		d.Errorf("%s: got %v, want an error with %q:\n%s", line, err, message, output)
	}
	if after := d.sh("cksum $(ls -Ap | grep -v /)"); after != before {
		d.Errorf("%s changed the files from\n%s\nto\n%s", line, before, after)
	}
}

func (d *desk) refusesEach(messages map[string]string) {
	d.Helper()
	for line, message := range messages {
		d.refuses(line, message)
	}
}

// commands returns the command lines of a skill, as a model gets them.
func (d *desk) commands(skill string) []string {
	d.Helper()
	body, _, err := d.catalog.Open(skill)
	d.check(err)
	lines := regexp.MustCompile(`(?m)^ *(python3|git) .*$`).FindAllString(body, -1)
	if len(lines) == 0 {
		d.Fatalf("%s has no commands", skill)
	}
	return lines
}

// follow runs every command of a skill word for word.
func (d *desk) follow(skill string) string {
	d.Helper()
	return d.sh(strings.Join(d.commands(skill), "\n"))
}

// example returns a skill's first code block in a language.
func (d *desk) example(skill, language string) string {
	d.Helper()
	body, _, err := d.catalog.Open(skill)
	d.check(err)
	_, rest, _ := strings.Cut(body, "```"+language+"\n")
	block, _, _ := strings.Cut(rest, "```")
	return block
}

// convert has LibreOffice open files and save them in a format.
func (d *desk) convert(format, files string) {
	d.Helper()
	d.sh("soffice --headless --convert-to '" + format + "' " + files)
}

// part returns a file from inside an Office file.
func (d *desk) part(file, name string) string {
	d.Helper()
	archive, err := zip.OpenReader(filepath.Join(d.dir, file))
	d.check(err)
	defer archive.Close()
	content, err := fs.ReadFile(archive, name)
	d.check(err)
	return string(content)
}

func (d *desk) picture(name string) image.Image {
	d.Helper()
	picture, err := png.Decode(strings.NewReader(d.read(name)))
	d.check(err)
	return picture
}

// shows checks that text has the pieces in their order, however it is spaced.
func (d *desk) shows(text string, pieces ...string) {
	d.Helper()
	rest := strings.Join(strings.Fields(text), " ")
	for _, piece := range pieces {
		var found bool
		if _, rest, found = strings.Cut(rest, piece); !found {
			d.Errorf("%q is missing or out of order in:\n%s", piece, text)
			return
		}
	}
}

func (d *desk) lacks(text, piece string) {
	d.Helper()
	if strings.Contains(text, piece) {
		d.Errorf("%q should not be in:\n%s", piece, text)
	}
}
