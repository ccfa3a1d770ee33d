package sandbox

import (
	"context"
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// bwrap confines commands with bubblewrap's namespaces.
type bwrap struct {
	*runner
	program string
	// overlay is true while overlays seem possible: they need bubblewrap 0.11 and a file system that has them.
	overlay bool
}

// replaced are the folders that hold the host's sockets and scratch files.
var replaced = []string{"/run", "/tmp", "/var/tmp", "/dev"}

func newBwrap(r *runner) (backend, error) {
	program, err := r.program("bwrap")
	return &bwrap{r, program, true}, err
}

// plan also hides the host's sockets, since a read-only mount does not stop a connection.
func (b *bwrap) plan(all, git rules) plan {
	all = all.with(resolver{}.rule(logDir(b.dir), readOnly), resolver{}.rule(b.pipes, readOnly))
	visible := b.visible()
	for _, r := range all {
		if r.access != hidden {
			visible = append(visible, r.path)
		}
	}
	table, _ := os.ReadFile("/proc/net/unix")
	known := resolver{}
	var sockets rules
	for line := range strings.Lines(string(table)) {
		fields := strings.Fields(line)
		if len(fields) < 8 || fields[7][0] == '@' {
			continue
		}
		_, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "+fields[6]+" "+fields[7])
		socket := known.rule(from(b.Workspace, fields[7]+name), hidden)
		switch {
		case socket.info == nil, socket.info.Mode().Type() != fs.ModeSocket, all.accessTo(socket.path) == hidden:
		case withinAny(socket.path, replaced) && !withinAny(socket.path, visible):
		case within(socket.path, b.tmp): // a command's own
		case !slices.ContainsFunc(b.grants, func(r rule) bool { return r.path == socket.path }):
			sockets = append(sockets, socket)
		}
	}
	return mountPlan(all.with(sockets...), git)
}

// visible returns what programs need from the replaced folders.
func (b *bwrap) visible() []string {
	paths := slices.Concat(b.path, b.caches.sources, []string{b.Home, "/run/current-system", "/run/opengl-driver", resolve("/etc/resolv.conf")})
	for _, dir := range b.path {
		if filepath.Base(dir) == "bin" {
			paths = append(paths, filepath.Join(dir, "../lib"))
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !withinAny(path, replaced) || slices.Contains(replaced, path) })
}

func (b *bwrap) open(ctx context.Context, all rules, network bool) (box, error) {
	if opened := b.openOverlaid(ctx, all, network); opened != nil {
		return opened, nil
	}
	return b.launch(ctx, all, network, overlays{})
}

func (b *bwrap) launch(ctx context.Context, all rules, network bool, o overlays) (box, error) {
	args := []string{
		b.program, "--unshare-pid", "--as-pid-1", "--unshare-ipc", "--cap-drop", "ALL", "--seccomp", "4",
		"--ro-bind", "/", "/", "--tmpfs", "/run", "--bind", b.tmp, "/tmp", "--tmpfs", resolve("/var/tmp"),
	}
	if !network {
		args = append(args, "--unshare-net")
	}
	if all[0].path == "/" { // it would cover everything mounted before it
		args[slices.Index(args, "--ro-bind")] = map[access]string{readOnly: "--ro-bind", writable: "--bind"}[all[0].access]
		all = all[1:]
	}
	args = append(args, "--dev", "/dev", "--proc", "/proc")
	if os.Geteuid() == 0 {
		// Root may work on files that others own, but not on the kernel's settings, which need no capability.
		args = append(args, "--cap-add", "CAP_CHOWN", "--cap-add", "CAP_DAC_OVERRIDE", "--cap-add", "CAP_FOWNER", "--remount-ro", "/proc")
	}
	for _, path := range slices.Sorted(slices.Values(b.visible())) {
		if r := (resolver{}).rule(path, readOnly); r.info != nil && all.accessTo(r.path) != hidden {
			args = append(args, "--ro-bind-try", path, path)
		}
	}
	var seals []string
	for _, r := range all {
		switch {
		case r.access == writable:
			args = append(args, "--bind", r.path, r.path)
		case r.access == readOnly:
			args = append(args, "--ro-bind", r.path, r.path)
		case r.info.IsDir():
			args = append(args, "--tmpfs", r.path)
			seals = append(seals, "--remount-ro", r.path)
		default:
			args = append(args, "--ro-bind", b.empty, r.path)
		}
	}

	filter, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer filter.Close()
	err = binary.Write(input, binary.NativeEndian, seccompFilter(true, true))
	if _ = input.Close(); err != nil {
		return nil, err
	}
	return b.supervise(ctx, launch{
		wrapper: slices.Concat(args, o.args, seals, []string{"--"}),
		env:     b.environment(true, network, o.variables...),
		files:   []*os.File{filter},
		ownPIDs: true,
	})
}
