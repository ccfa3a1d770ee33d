package sandbox

import (
	"net"
	"testing"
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
	tcp, unix := f.listen("tcp", "127.0.0.1:0"), f.listen("unix", f.path("~/host.sock"))
	f.fails(tool+"dial tcp "+tcp, tool+"dial udp "+tcp, tool+"dial unix "+unix, "touch ~/outside")
	f.succeeds("touch inside")
	if exit, output := f.try(Command{Line: tool + "dial tcp " + tcp + " && ! " + tool + "dial unix " + unix, Network: true}); exit.Code != 0 {
		t.Errorf("the network should give TCP and no Unix socket: %s", output)
	}
}

func TestAbstractSockets(t *testing.T) {
	each(t, confining(), func(f *fixture) {
		f.fails(f.tool() + "dial unix " + f.listen("unix", "@"+f.root))
	})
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
