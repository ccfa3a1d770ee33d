package home

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Version is the format version of the files that the agent stores.
const Version = 1

// ErrDamaged is wrapped by the error for a stored file that makes no sense.
var ErrDamaged = errors.New("damaged")

type envelope struct {
	Version int             `json:"version"`
	Data    json.RawMessage `json:"data"`
}

// CheckVersion refuses a stored file whose format this program does not know.
func CheckVersion(path string, version int) error {
	switch {
	case version > Version:
		return fmt.Errorf("%s has format version %d, and this %s reads version %d; upgrade it", path, version, product, Version)
	case version < 1:
		return damaged(path, errors.New("no format version"))
	}
	return nil
}

func damaged(path string, cause error) error {
	return fmt.Errorf("%s is %w (%w); repair it or move it away", path, ErrDamaged, cause)
}

// Load reads what Save wrote. A missing file leaves data as it is.
func Load(path string, data any) error {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var file envelope
	if err := json.Unmarshal(text, &file); err != nil {
		return damaged(path, err)
	}
	if err := CheckVersion(path, file.Version); err != nil {
		return err
	}
	if err := json.Unmarshal(file.Data, data); err != nil {
		return damaged(path, err)
	}
	return nil
}

// Save stores data as versioned JSON that only the user can read.
// The file is replaced whole or not at all.
func Save(path string, data any) error {
	raw, err := json.Marshal(data)
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(envelope{Version, raw}, "", "  ")
	if err != nil {
		return err
	}
	return Replace(path, append(text, '\n'))
}

// Replace writes a private file, whole or not at all.
func Replace(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".saving-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(content)
	if err = errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}
