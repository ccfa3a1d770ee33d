package notes

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	miniAgentFile    = ".agent_memory.json"
	maxMiniAgentFile = 32 << 20
)

// anyText is a JSON string, or the text of any other value: Mini-Agent stores
// whatever the model passed.
type anyText string

func (t *anyText) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(t)) != nil {
		*t = anyText(data)
	}
	return nil
}

func readMiniAgent(workspace Reader) ([]Note, error) {
	data, err := workspace.ReadFile(miniAgentFile, maxMiniAgentFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	}
	var records []struct{ Timestamp, Category, Content anyText }
	if err == nil && len(bytes.TrimSpace(data)) > 0 {
		err = json.Unmarshal(data, &records)
	}
	if _, wrongShape := errors.AsType[*json.UnmarshalTypeError](err); wrongShape {
		err = errors.New("it is not a list of notes")
	}
	if err != nil {
		return nil, fmt.Errorf("the notes in %s cannot be read (%w); repair the file or move it away", miniAgentFile, err)
	}
	var all []Note
	for _, r := range records {
		// A note whose time cannot be read counts as the oldest.
		when, _ := time.ParseInLocation("2006-01-02T15:04:05", string(r.Timestamp), time.Local)
		id := sha256.Sum256(fmt.Appendf(nil, "%q", r))
		if content := strings.TrimSpace(string(r.Content)); content != "" {
			all = append(all, Note{when, categoryOf(string(r.Category)), content, fmt.Sprintf("%x", id[:16])})
		}
	}
	return all, nil
}
