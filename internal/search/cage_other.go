//go:build !linux

package search

import (
	"errors"
	"io"
	"os"
)

func openShortcut(*os.Root) *os.File { return nil }

func openFolderBeneath(*os.File, string) (*os.File, error) { return nil, errors.ErrUnsupported }

func openFileBeneath(*os.File, string) (io.ReadCloser, error) { return nil, errors.ErrUnsupported }
