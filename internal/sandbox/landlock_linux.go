package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The versions of Landlock that brought what the policy needs.
const (
	abiRename      = 2
	abiTruncate    = 3
	abiScopes      = 6
	abiUnixSockets = 9
)

const (
	readRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	fileRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
)

// landlock confines commands with what is built into Linux.
type landlock struct {
	*runner
	abi int
	// namespace is true while a private network seems possible.
	namespace bool
}

func landlockABI() int {
	version, _, _ := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	return int(version) // -1 without Landlock
}

func newLandlock(r *runner) (backend, error) {
	abi := landlockABI()
	if abi < 1 {
		return nil, errors.New("the kernel has no Landlock")
	}
	return &landlock{r, abi, true}, nil
}

// plan leaves git to the guard: Landlock can protect a path only by closing
// the folders above it to new files, which git needs.
func (l *landlock) plan(all, _ rules) plan {
	known := resolver{}
	// The user's terminal is in /dev.
	devices := rules{known.rule("/", readOnly), known.rule("/dev", hidden)}
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty", "shm"} {
		devices = append(devices, known.rule("/dev/"+name, writable))
	}
	p := plan{rules: all.with(devices...)}
	seen := map[string]bool{"/dev": true}
	for _, r := range all {
		p.vital += r.path + "\n"
		if r.access == writable {
			p.vital += mountPlan(rules{r}, nil).vital
			continue
		}
		// Rights go to the entries of these folders, so a new entry has none.
		for dir := filepath.Dir(r.path); !seen[dir]; dir = filepath.Dir(dir) {
			seen[dir] = true
			if info := known.rule(dir, readOnly).info; info != nil {
				p.minor += fmt.Sprintln(info.ModTime().UnixNano())
			}
		}
	}
	return p
}

func (l *landlock) open(ctx context.Context, all rules, network bool) (box, error) {
	ruleset, err := l.ruleset(all)
	if err != nil {
		return nil, err
	}
	defer unix.Close(ruleset)
	try := func(private bool) (box, error) {
		how := launch{env: l.environment(true, network)}
		viaUser := private && os.Geteuid() != 0
		if viaUser {
			// Only a process inside the new namespaces may bring their loopback up.
			ip, err := l.program("ip")
			if err != nil {
				return nil, err
			}
			how.wrapper = []string{"/bin/sh", "-c", `read _ <&4 && "$0" link set lo up && exec "$@" 4<&-`, ip}
		}
		how.start = func(cmd *exec.Cmd) error {
			start := func() error {
				return onDoomedThread(func() error {
					if private && !viaUser {
						if err := privateNetwork(); err != nil {
							return err
						}
					}
					if err := confineThread(ruleset, seccompFilter(network || private, l.abi >= abiUnixSockets)); err != nil {
						return err
					}
					return cmd.Start()
				})
			}
			if viaUser {
				return inUserNamespace(cmd, start)
			}
			return start()
		}
		return l.supervise(ctx, how)
	}
	if !network && l.namespace {
		if b, err := try(true); err == nil || ctx.Err() != nil {
			return b, err
		}
		l.namespace = false
	}
	return try(false)
}

func (l *landlock) ruleset(all rules) (int, error) {
	attributes := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REFER - 1} // all of the first version
	for abi, right := range map[int]uint64{abiRename: unix.LANDLOCK_ACCESS_FS_REFER, abiTruncate: unix.LANDLOCK_ACCESS_FS_TRUNCATE, abiUnixSockets: unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX} {
		if l.abi >= abi {
			attributes.Handled_access_fs |= right
		}
	}
	if l.abi >= abiScopes {
		attributes.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attributes)), unsafe.Sizeof(attributes), 0)
	if errno != 0 {
		return 0, fmt.Errorf("cannot create Landlock rules: %w", errno)
	}
	// A right that cannot be granted is a path that is gone or closed to us.
	allow := func(path string, rights uint64) {
		fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err != nil {
			return
		}
		defer unix.Close(fd)
		var stat unix.Stat_t
		if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
			rights &= fileRights
		}
		beneath := unix.LandlockPathBeneathAttr{Allowed_access: rights & attributes.Handled_access_fs, Parent_fd: int32(fd)}
		_, _, _ = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&beneath)), 0, 0, 0)
	}
	// A right holds for all beneath a folder, so one with a stricter rule inside is granted entry by entry.
	var grant func(path string, granted access)
	grant = func(path string, granted access) {
		least := granted
		for _, r := range all {
			if within(r.path, path) {
				least = min(least, r.access)
			}
		}
		allow(path, [...]uint64{hidden: unix.LANDLOCK_ACCESS_FS_READ_DIR, readOnly: readRights,
			writable: ^uint64(unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR)}[least])
		if least < granted {
			entries, _ := os.ReadDir(path)
			for _, entry := range entries {
				if child := filepath.Join(path, entry.Name()); !slices.ContainsFunc(all, func(r rule) bool { return r.path == child }) {
					grant(child, granted)
				}
			}
		}
	}
	for _, r := range all.existing() {
		if r.access != hidden {
			grant(r.path, r.access)
		}
		if r.access == writable && r.info.Mode().Type() == fs.ModeSocket {
			allow(r.path, unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX)
		}
	}
	allow(l.pipes, unix.LANDLOCK_ACCESS_FS_WRITE_FILE|unix.LANDLOCK_ACCESS_FS_TRUNCATE)
	return int(ruleset), nil
}

func landlockGaps() (gaps []string) {
	abi := landlockABI()
	for _, gap := range []struct {
		closedBy int
		text     string
	}{
		{abiUnixSockets, "This kernel cannot tell a command's Unix sockets from the host's, so commands can open none."},
		{abiScopes, "On this kernel, commands can send signals to your other processes."},
		{abiTruncate, "On this kernel, commands can truncate files outside the workspace."},
		{abiRename, "On this kernel, a file cannot be renamed into another folder."},
	} {
		if abi < gap.closedBy {
			gaps = append(gaps, gap.text)
		}
	}
	return gaps
}
