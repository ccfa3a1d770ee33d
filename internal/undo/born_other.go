//go:build !linux

package undo

import "time"

// bornBefore cannot tell here: an unpacked or copied file may be given an old birth time.
func bornBefore(string, time.Time) bool { return false }
