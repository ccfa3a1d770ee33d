package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// onDoomedThread calls f on a thread that ends afterwards, so that what f does
// to the thread passes to its children and not to the rest of this program.
func onDoomedThread(f func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == unix.Getpid() { // the main thread cannot end, and stands for the process in /proc
			defer runtime.UnlockOSThread()
			done <- onDoomedThread(f)
			return
		}
		done <- f()
	}()
	return <-done
}

func confineThread(ruleset int, filter []unix.SockFilter) error {
	// Root keeps only what it needs to work on files that others own.
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	kept := sets[0].Permitted & (1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER)
	sets = [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if err := cmp.Or(unix.Capset(&header, &sets[0]), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(ruleset), 0, 0); errno != 0 {
		return errno
	}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return nil
}

// privateNetwork moves the thread to a network that has only loopback. It needs root.
func privateNetwork() error {
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		return err
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	loopback, _ := unix.NewIfreq("lo") // fails only for a long name
	loopback.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback)
}

// inUserNamespace starts cmd in a user and a network namespace of its own, and
// sends a line to its descriptor 4 once it has its identity. A confined thread may not set that.
func inUserNamespace(cmd *exec.Cmd, start func() error) error {
	wait, proceed, err := os.Pipe()
	if err != nil {
		return err
	}
	defer wait.Close()
	defer proceed.Close()
	cmd.ExtraFiles = append(cmd.ExtraFiles, wait)
	cmd.SysProcAttr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNET
	cmd.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN}
	if err := start(); err != nil {
		return err
	}
	set := func(name, text string) error {
		return os.WriteFile(fmt.Sprintf("/proc/%d/%s", cmd.Process.Pid, name), []byte(text), 0)
	}
	same := func(id int) string { return fmt.Sprintln(id, id, 1) }
	if errors.Join(set("setgroups", "deny"), set("uid_map", same(os.Geteuid())), set("gid_map", same(os.Getegid()))) == nil {
		_, _ = proceed.WriteString("\n") // without the line, cmd ends and its silence is the error
	}
	return nil
}
