package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// downloads are scripts that bring version $2 of the package $1 to the folder files.
var downloads = map[string]string{
	"pip": `pip download --quiet --no-deps --no-binary "$1" "$1==$2"; mkdir files; tar -xf ./*.tar.gz -C files --strip-components 1`,
	"npm": `npm pack --silent --ignore-scripts "$1@$2"; mkdir files; tar -xf ./*.tgz -C files --strip-components 1`,
	"go":  `go mod download "$1@$2"; cp -R "$(go env GOMODCACHE)/$1@$2" files; chmod -R u+w files`,
}

// library is a published package that a task takes place in.
type library struct {
	client, name, version string
	// store is the folder that keeps packages once they are downloaded.
	store string
}

func (l library) copyTo(ctx context.Context, dir string) error {
	kept := filepath.Join(l.store, l.client, l.name+"@"+l.version)
	if _, err := os.Stat(kept); err != nil {
		if err := l.download(ctx, kept); err != nil {
			return fmt.Errorf("cannot download %s: %w", l.name, err)
		}
	}
	return os.CopyFS(dir, os.DirFS(kept))
}

// download works beside its goal, so that an interruption leaves no half of a package there.
func (l library) download(ctx context.Context, goal string) error {
	scratch := goal + ".partial"
	if err := errors.Join(os.RemoveAll(scratch), os.MkdirAll(scratch, 0o755)); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := shell(ctx, scratch, downloads[l.client], l.name, l.version); err != nil {
		return err
	}
	return os.Rename(filepath.Join(scratch, "files"), goal)
}

// shell runs one of our own scripts, without a sandbox.
func shell(ctx context.Context, dir, script string, args ...string) error {
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(string(output)))
	}
	return nil
}
