package sandbox

import (
	"fmt"
	"net"
	"os"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func init() {
	variants["old-landlock"] = func(b backend) {
		l := b.(*landlock)
		l.abi, l.namespace = min(l.abi, abiTruncate), false
	}
}

func TestLandlockWithoutNamespaces(t *testing.T) {
	f := newFixture(t, "old-landlock")
	tool := f.tool()
	tcp, socket := f.listen("tcp", "127.0.0.1:0"), f.listen("unix", f.path("~/host.sock"))
	f.fails(tool+"dial tcp "+tcp, tool+"dial udp "+tcp, tool+"dial unix "+socket, "touch ~/outside")
	f.succeeds("touch inside")
	if exit, output := f.try(Command{Line: tool + "dial tcp " + tcp + " && ! " + tool + "dial unix " + socket, Network: true}); exit.Code != 0 {
		t.Errorf("the network should give TCP and no Unix socket: %s", output)
	}
}

func TestAbstractSockets(t *testing.T) {
	each(t, confining(), func(f *fixture) {
		f.fails(f.tool() + "dial unix " + f.listen("unix", "@"+f.root))
	})
}

func TestTheUsersTerminal(t *testing.T) {
	each(t, everyBackend(), func(f *fixture) {
		master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
		if err != nil {
			f.Fatal(err)
		}
		defer master.Close()
		number, _ := unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN)
		_ = unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0)
		path := fmt.Sprint("/dev/pts/", number)
		terminal, err := os.OpenFile(path, os.O_RDWR|unix.O_NOCTTY, 0)
		if err != nil {
			f.Fatal(err)
		}
		defer terminal.Close()
		agent := f.agent("exec 2>/dev/null; test -t 0 && echo input; true >/dev/tty && echo tty; true <" + path + " && echo path")
		agent.Stdin, agent.SysProcAttr = terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
		want := map[string]string{"none": "path\n"}[f.Options.Backend]
		if output, err := agent.Output(); err != nil || string(output) != want {
			f.Errorf("reached %q, error %v", output, err)
		}
	})
}

func TestKernelSettingsAreMountedReadOnly(t *testing.T) {
	newFixture(t, "bwrap").fails("test -w /proc/sys/kernel/hostname", "test -w /sys/kernel", "test -w /usr")
}

func TestTheProgramItselfStaysFree(t *testing.T) {
	f := newFixture(t, "landlock")
	address := f.listen("tcp", "127.0.0.1:0")
	f.succeeds("true")
	done := make(chan error)
	for range 50 { // enough to land on every thread
		go func() {
			connection, err := net.Dial("tcp", address)
			if err == nil {
				err = connection.Close()
			}
			done <- err
		}()
	}
	for range 50 {
		if err := <-done; err != nil {
			t.Error(err)
		}
	}
	f.write("~/outside", "text")
}
