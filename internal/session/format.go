package session

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	fastjson "github.com/segmentio/encoding/json"

	"miniagentic/internal/home"
	"miniagentic/llm"
)

// entry is one line of a session. The first has Version and Workspace, and
// each later one has one of Header, Change, Step and Usage.
type entry struct {
	Version   int         `json:"version,omitempty"`
	Time      time.Time   `json:"time"`
	Workspace string      `json:"workspace,omitempty"`
	Header    *header     `json:"header,omitempty"`
	Change    *llm.Change `json:"change,omitempty"`
	Step      *stepEntry  `json:"step,omitempty"`
	Usage     *llm.Usage  `json:"usage,omitempty"`
}

type header struct {
	Provider string     `json:"provider"`
	Model    string     `json:"model"`
	System   string     `json:"system"`
	Tools    []toolSpec `json:"tools,omitempty"`
}

// toolSpec holds its schema as a string, because embedded JSON is respaced when written.
type toolSpec struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Schema      string `json:"schema"`
}

func pack(h Header) *header {
	packed := &header{Provider: h.Provider, Model: h.Model, System: h.System}
	for _, t := range h.Tools {
		packed.Tools = append(packed.Tools, toolSpec{t.Name, t.Description, string(t.Schema)})
	}
	return packed
}

func (h *header) unpack() Header {
	if h == nil {
		return Header{}
	}
	unpacked := Header{Provider: h.Provider, Model: h.Model, System: h.System}
	for _, t := range h.Tools {
		spec := llm.ToolSpec{Name: t.Name, Description: t.Description}
		if t.Schema != "" {
			spec.Schema = json.RawMessage(t.Schema)
		}
		unpacked.Tools = append(unpacked.Tools, spec)
	}
	return unpacked
}

func encode(entries []entry, redact redactor) ([]byte, error) {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, e := range entries {
		if err := encoder.Encode(redact.entry(e)); err != nil {
			return nil, err
		}
	}
	return lines.Bytes(), nil
}

// load replays a session's file, and returns the size of its part that is whole.
func load(path string) (*Session, int64, error) {
	return loadUntil(path, func(*Session) bool { return false })
}

// loadUntil is load, but stops at the first entry after which enough holds.
func loadUntil(path string, enough func(*Session) bool) (s *Session, size int64, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer f.Close()
	s = &Session{id: idOf(path)}
	lines := bufio.NewReaderSize(f, 64<<10)
	for number := 1; !enough(s); number++ {
		line, err := lines.ReadBytes('\n')
		unended := errors.Is(err, io.EOF)
		if err != nil && !unended {
			return nil, 0, err
		}
		var e entry
		err = fastjson.Unmarshal(line, &e) // halves the time to resume, and the MCP client links it anyway
		if err != nil && unended {
			break // at the end, or the process died while it wrote this line
		}
		if number == 1 && (err == nil || e.Version != 0) {
			if err := home.CheckVersion(path, e.Version); err != nil {
				return nil, 0, err
			}
			s.workspace = e.Workspace
		}
		if err == nil {
			err = s.apply(e)
		}
		if err != nil {
			// The parser's own message may quote the conversation.
			return nil, 0, fmt.Errorf("%s is %w at line %d; repair that line, or delete it and all after it to go on from there",
				path, home.ErrDamaged, number)
		}
		s.entries = append(s.entries, e)
		size += int64(len(line))
	}
	s.saved = len(s.entries)
	if s.saved == 0 {
		return nil, 0, fmt.Errorf("session %s is %w; start a new one", s.id, errEmpty)
	}
	return s, size, nil
}

var errEmpty = errors.New("empty")
