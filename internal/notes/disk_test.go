//go:build linux || darwin

package notes

import (
	"strings"
	"syscall"
	"testing"
)

func TestFullDisk(t *testing.T) {
	s, _ := open(t)
	check(t, s.Add("", "kept"))

	// A limit on file size fails a write halfway, as a full disk does.
	var usual syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: maxNote / 2, Max: usual.Max}))
	err := s.Add("", strings.Repeat("x", maxNote/2))
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))
	if err == nil || !strings.Contains(err.Error(), "cannot save") {
		t.Errorf("got %v", err)
	}
	wantNotes(t, s, "[general] kept", "")
}
