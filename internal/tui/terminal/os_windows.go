package terminal

import (
	"os"

	"golang.org/x/sys/windows"
)

// Windows reports a new size among the Events.
func resizes() <-chan os.Signal { return nil }

// Windows has no job control.
func stop() {}

// DiscardTyped drops what has been typed at a terminal and not yet read.
func DiscardTyped(tty *os.File) error {
	return windows.FlushConsoleInputBuffer(windows.Handle(tty.Fd()))
}
