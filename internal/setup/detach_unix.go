//go:build unix

package setup

import "syscall"

// detached keeps Ctrl-C and the closing of the terminal from reaching a process.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
