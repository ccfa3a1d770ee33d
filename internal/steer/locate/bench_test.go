package locate

import (
	"go/build"
	"path/filepath"
	"testing"

	"miniagentic/internal/steer/intent"
	"miniagentic/workspace"
)

// BenchmarkFind looks for code in Go's own source, of several thousand files.
func BenchmarkFind(b *testing.B) {
	ws, err := workspace.Open(filepath.Join(build.Default.GOROOT, "src"), workspace.Options{})
	if err != nil {
		b.Fatal(err)
	}
	defer ws.Close()
	for name, request := range map[string]string{
		"named":     "Fix `ParseDuration`, which accepts an empty unit",
		"described": "Parsing a duration with an empty unit should fail",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				found := NewIndex(ws).Find(b.Context(), intent.Read(request).Parts[0], "", nil)
				if len(found.Suspects) == 0 {
					b.Fatal("nothing was found")
				}
				b.Log(found.Suspects[0].File.Path, found.Suspects[0].Name)
			}
		})
	}
}
