package toolbox

import (
	"context"

	"miniagentic/workspace"
)

// FileOptions connects the file tools to approval and undo. Any field may be nil.
type FileOptions struct {
	// Disclose is asked before any of a secret file's content goes into a result.
	Disclose func(ctx context.Context, path string) error
	// BeforeWrite and AfterWrite surround every change. They get the path of the
	// real file or folder, relative to the workspace and with links resolved.
	BeforeWrite func(path string) error
	AfterWrite  func(path string)
}

// Files makes the tools that work on one workspace's files.
type Files struct {
	ws   *workspace.Workspace
	opts FileOptions
}

// NewFiles returns the file tools of ws.
func NewFiles(ws *workspace.Workspace, opts FileOptions) *Files {
	return &Files{ws: ws, opts: opts}
}
