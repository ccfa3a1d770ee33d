package setup

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"
)

const (
	downloadAttempts = 3
	// A mirror may fetch a whole file before it sends the first byte.
	downloadStall = 5 * time.Minute
	listingWait   = 30 * time.Second
	// maxDownload is far above the largest model or release, and stops an endless one.
	maxDownload = 16 << 30
)

// errNoConnection is an errNotServed after which the same server is not worth asking again.
var errNoConnection = fmt.Errorf("%w: no connection", errNotServed)

type remoteFile struct {
	url, name string
	hash      func() hash.Hash
	sum       string // in hexadecimal
}

func (s *setup) downloads() string { return filepath.Join(s.Dir, "downloads") }

// download returns the path of a verified copy of file. What an interrupted
// download got is kept, and the next goes on from there.
func (s *setup) download(ctx context.Context, file remoteFile) (path string, err error) {
	path = filepath.Join(s.downloads(), file.name)
	for range downloadAttempts {
		if err = s.resume(ctx, file, path); err == nil {
			return path, nil
		}
		if info, statErr := os.Stat(path); statErr == nil && info.Size() == 0 {
			_ = os.Remove(path)
			_ = os.Remove(s.downloads()) // only if it is empty
		}
		if ctx.Err() != nil || errors.Is(err, errNotServed) {
			break
		}
	}
	return "", cmp.Or(ctx.Err(), fmt.Errorf("%s: %w", file.name, err))
}

func (s *setup) resume(ctx context.Context, file remoteFile, path string) error {
	if err := os.MkdirAll(s.downloads(), 0o700); err != nil {
		return err
	}
	out, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer out.Close()
	sum := file.hash()
	verified := func() bool { return hex.EncodeToString(sum.Sum(nil)) == file.sum }
	done, err := io.Copy(sum, out)
	if err != nil || verified() {
		return err
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(downloadStall, func() { cancel(errors.New("the download stalled")) })
	defer stall.Stop()
	resp, err := get(ctx, file.url, done)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusOK { // the whole file, whatever was asked for
		sum, done = file.hash(), 0
		if _, err := out.Seek(0, io.SeekStart); err != nil {
			return err
		}
	}
	total := done + max(resp.ContentLength, 0)
	report := writerFunc(func(p []byte) {
		stall.Reset(downloadStall)
		done += int64(len(p))
		s.Progress(file.name, done, max(done, total))
	})
	_, err = io.Copy(io.MultiWriter(out, sum, report), io.LimitReader(resp.Body, maxDownload))
	if err == nil && !verified() {
		done, err = 0, errors.New("the download does not match its checksum")
	}
	return errors.Join(err, out.Truncate(done))
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}

// fetch returns a short document.
func fetch(ctx context.Context, address string) ([]byte, error) {
	waiting, cancel := context.WithTimeout(ctx, listingWait)
	defer cancel()
	resp, err := get(waiting, address, 0)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	defer resp.Body.Close()
	return io.ReadAll(io.LimitReader(resp.Body, 1<<20))
}

// get asks for a file from an offset on.
func get(ctx context.Context, address string, offset int64) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	if offset > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	resp, err := http.DefaultClient.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("%w to %s (%w)", errNoConnection, req.URL.Host, failed.Err)
	}
	if resp.StatusCode == http.StatusOK || resp.StatusCode == http.StatusPartialContent {
		return resp, nil
	}
	resp.Body.Close()
	err = fmt.Errorf("%s answered %s", req.URL.Host, resp.Status)
	switch {
	case resp.StatusCode == http.StatusRequestedRangeNotSatisfiable && offset > 0:
		return get(ctx, address, 0) // what we hold is no start of this file
	case resp.StatusCode/100 == 4:
		return nil, fmt.Errorf("%w: %w", errNotServed, err)
	}
	return nil, err
}
