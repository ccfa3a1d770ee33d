package setup

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached keeps Ctrl-C and the closing of the console from reaching a process.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}
