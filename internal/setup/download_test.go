package setup

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestDownloadGoesOnFromWhatItHas(t *testing.T) {
	const content = "0123456789"
	tests := []struct {
		name, held       string
		breaks, noRanges bool
		requests         string
	}{
		{name: "nothing", requests: `[""]`},
		{name: "a start", held: "0123", requests: `["bytes=4-"]`},
		{name: "all", held: content, requests: `[]`},
		{name: "a wrong start", held: "xx", requests: `["bytes=2-" ""]`},
		{name: "too much", held: content + content, requests: `["bytes=20-" ""]`},
		{name: "a server without ranges", held: "0123", noRanges: true, requests: `["bytes=4-"]`},
		{name: "a connection that breaks", breaks: true, requests: `["" "bytes=3-"]`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			var ranges []string
			url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				ranges = append(ranges, r.Header.Get("Range"))
				switch {
				case tt.breaks && len(ranges) == 1:
					w.Header().Set("Content-Length", "10")
					fmt.Fprint(w, content[:3])
				case tt.noRanges:
					fmt.Fprint(w, content)
				default:
					http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
				}
			}))
			m := newMachine(t)
			check(t, os.MkdirAll(m.downloads(), 0o700))
			check(t, os.WriteFile(filepath.Join(m.downloads(), "f"), []byte(tt.held), 0o600))
			path, err := m.download(t.Context(), remoteFile{url, "f", sha256.New, fmt.Sprintf("%x", sha256.Sum256([]byte(content)))})
			check(t, err)
			if got, _ := os.ReadFile(path); string(got) != content || fmt.Sprintf("%q", ranges) != tt.requests {
				t.Errorf("got %q by %q", got, ranges)
			}
		})
	}
}
