//go:build unix

package terminal

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

func resizes() <-chan os.Signal {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	return resized
}

func stop() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	_ = syscall.Kill(0, syscall.SIGTSTP) // our own group cannot be refused
	select {
	case <-continued:
	case <-time.After(200 * time.Millisecond): // with no shell to return to, the signal is dropped
	}
}
