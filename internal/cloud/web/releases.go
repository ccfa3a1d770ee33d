package web

import (
	"io"
	"net/http"
	"os"
	"strings"
)

// hidden keeps whatever else lies in the operator's folder, such as .git or .env, to itself.
func hidden(name string) bool {
	return strings.Contains("/"+name, "/.") || strings.Contains(name, `\`)
}

func (v *visit) releases() error {
	entries, err := os.ReadDir(v.Releases)
	if err != nil {
		return err
	}
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() && !hidden(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return v.show("releases", names)
}

func (v *visit) release() error {
	name := v.r.PathValue("name")
	file, err := os.OpenInRoot(v.Releases, name)
	if err != nil {
		return v.notFound()
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || hidden(name) {
		return v.notFound()
	}
	v.w.Header().Set("Content-Type", "application/octet-stream")
	v.w.Header().Set("Cache-Control", "no-cache")
	http.ServeContent(v.w, v.r, name, info.ModTime(), file)
	return nil
}

func script(write func(base string) string) func(*visit) error {
	return func(v *visit) error {
		v.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(v.w, write(v.Origin+"/releases")) // only a client that has left fails it
		return nil
	}
}
