package toolbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"syscall"

	"miniagentic/internal/edit"
	"miniagentic/internal/record"
	"miniagentic/tool"
	"miniagentic/workspace"
)

// maxEditSize is the largest file that edit and write change, since they hold it in memory.
const maxEditSize = 64 << 20

// FileOptions connects the file tools to approval and undo. Any field may be nil.
type FileOptions struct {
	// Disclose is asked before any of a secret file's content goes into a result.
	Disclose func(ctx context.Context, path string) error
	// BeforeWrite and AfterWrite surround every change, even one that fails. They get
	// the path of the real file or folder, relative to the workspace and with links resolved.
	BeforeWrite func(path string) error
	AfterWrite  func(path string)
}

// Files makes the tools that work on one workspace's files.
type Files struct {
	Seen    record.Seen
	Changed record.Changed

	ws   *workspace.Workspace
	opts FileOptions
	// changing is held from loading a file to saving it, so that no change undoes another.
	changing sync.Mutex
}

// NewFiles returns the file tools of ws.
func NewFiles(ws *workspace.Workspace, opts FileOptions) *Files {
	return &Files{ws: ws, opts: opts}
}

// filePath is a path that a model gave.
type filePath struct {
	name   string // as results report it
	target string // with links resolved
}

func (f *Files) resolve(path string) (p filePath, err error) {
	if strings.TrimSpace(path) == "" {
		return p, errors.New("path is empty; give a name, such as src/main.py")
	}
	if p.name, err = f.ws.Resolve(path); err == nil {
		p.target, err = f.ws.Target(path)
	}
	return p, err
}

func (p filePath) errorf(format string, args ...any) error {
	return &fs.PathError{Op: "file", Path: p.name, Err: fmt.Errorf(format, args...)}
}

// disclose asks before a file that starts with head is quoted, if it is a
// secret one, and then returns what goes in [tool.Result.Secrets].
func (f *Files) disclose(ctx context.Context, p filePath, head []byte) ([]string, error) {
	secret := p.target
	if !workspace.IsSecret(p.target) && !workspace.IsPrivateKey(head) {
		if secret = p.name; !workspace.IsSecret(p.name) {
			return nil, nil
		}
	}
	if f.opts.Disclose != nil {
		if err := f.opts.Disclose(ctx, secret); err != nil {
			return nil, p.errorf("%w", err)
		}
	}
	return []string{secret}, nil
}

// draft is a file about to be changed, as it was on disk.
type draft struct {
	filePath
	edit.File
	data    []byte // nil if the file does not exist
	stamp   string // "" if the file does not exist
	version uint64
}

// load reads the file at path in order to change it.
func (f *Files) load(path string) (*draft, error) {
	p, err := f.resolve(path)
	if err != nil {
		return nil, err
	}
	if err := f.ws.CheckWrite(path); err != nil {
		return nil, err
	}
	d := &draft{filePath: p, stamp: f.stamp(p.name)}
	data, err := f.ws.ReadFile(p.name, maxEditSize)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &draft{filePath: p}, nil
	case errors.Is(err, workspace.ErrFolder):
		return nil, p.errorf("%w; give the path of a file in it. If you made it by mistake, run rmdir on it first", workspace.ErrFolder)
	case errors.Is(err, workspace.ErrTooLarge):
		return nil, p.errorf("%w: files above %d MB cannot be changed with this tool; use run with sed or a script", workspace.ErrTooLarge, maxEditSize>>20)
	case err != nil:
		return nil, err
	}
	if d.File, err = edit.Decode(data); err != nil {
		return nil, p.errorf("%w", err)
	}
	d.data, d.version = data, record.VersionOf(data)
	return d, nil
}

// save replaces a draft's file with after, and describes that in result. Whole
// says that the model wrote all of the new text.
func (f *Files) save(ctx context.Context, d *draft, after edit.File, whole bool, result *tool.Result) (edit.Difference, error) {
	data := after.Bytes()
	if err := f.store(ctx, d, data); err != nil {
		return edit.Difference{}, err
	}
	difference := edit.Compare(d.Text, after.Text)
	write := record.Write{From: d.version, To: record.VersionOf(data), Whole: whole}
	if difference.Added != difference.Removed && d.Text != "" {
		write.MovedFrom = difference.First
	}
	f.Seen.NoteWrite(d.target, tool.ScopeOf(ctx).CallID, write)
	result.Changed, result.Diff = []string{d.target}, difference.Unified(d.name)
	return difference, nil
}

// store puts data in a draft's file, or removes the file if data is nil.
func (f *Files) store(ctx context.Context, d *draft, data []byte) error {
	err := f.change(ctx, d.filePath, func() error {
		switch {
		case f.stamp(d.name) != d.stamp: // approval, the syntax check and undo may all have taken a while
			return d.errorf(changedOnDisk)
		case data == nil:
			return f.ws.Remove(d.name)
		}
		return f.ws.WriteFile(d.name, data)
	})
	switch {
	case errors.Is(err, syscall.ENOSPC):
		return d.errorf("nothing changed: the disk is full. Ask the user to free some space")
	case err == nil:
		f.Changed.Note(record.Change{Path: d.target, Before: d.data, After: data})
	}
	return err
}

const changedOnDisk = "nothing changed: the file changed on disk since you saw it. Read it again first"

// change runs write between the undo hooks.
func (f *Files) change(ctx context.Context, p filePath, write func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if f.opts.BeforeWrite != nil {
		if err := f.opts.BeforeWrite(p.target); err != nil {
			return p.errorf("nothing changed: %w", err)
		}
	}
	if f.opts.AfterWrite != nil {
		defer f.opts.AfterWrite(p.target)
	}
	return write()
}

// stamp sums up a file's state without reading it. It is "" if there is no such file.
func (f *Files) stamp(path string) string {
	info, err := f.ws.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), info.Mode())
}

// breakage describes the syntax error that after would bring into a draft, or is "".
func (f *Files) breakage(ctx context.Context, d *draft, after edit.File) string {
	return edit.Checker{Untrusted: f.ws.Dir()}.Breakage(ctx, d.target, d.Text, after.Text)
}
