package skills

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"miniagentic/internal/home"
	embedded "miniagentic/skills"
)

// Reading the embedded files cannot fail, and a test parses every one.

func builtInNames() []string {
	names, _ := fs.Glob(embedded.Files, "*/"+fileName)
	for i, name := range names {
		names[i] = path.Dir(name)
	}
	return names
}

func builtInSkill(name string) Skill {
	text, _ := embedded.Files.ReadFile(path.Join(name, fileName))
	skill, _, _ := parse(bytes.NewReader(text))
	skill.Source = "built-in"
	return skill
}

// unpack puts the built-in skills in a folder of cache that is named for their
// content. Each file that is missing or differs is replaced atomically, so
// processes need no lock, and a half-cleaned cache mends itself.
func unpack(cache string) (root string, err error) {
	if !filepath.IsAbs(cache) {
		return "", errors.New("there is no cache folder")
	}
	files, version := map[string][]byte{}, sha256.New()
	_ = fs.WalkDir(embedded.Files, ".", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			files[name], _ = embedded.Files.ReadFile(name)
			fmt.Fprintf(version, "%s\x00%s\x00", name, files[name])
		}
		return nil
	})
	root = filepath.Join(cache, fmt.Sprintf("%.4x", version.Sum(nil))) // short, since models copy it
	for name, content := range files {
		file := filepath.Join(root, name)
		if present, err := os.ReadFile(file); err == nil && bytes.Equal(present, content) {
			continue
		}
		if err := home.Replace(file, content); err != nil {
			return "", err
		}
	}
	return root, nil
}
