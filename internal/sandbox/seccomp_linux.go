package sandbox

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// seccompFilter returns a program that refuses the kernel's key store, the
// sockets that no namespace contains and, unless allowed, internet and Unix sockets.
func seccompFilter(internet, unixSockets bool) []unix.SockFilter {
	// Offsets in struct seccomp_data, on a little-endian machine.
	const number, architecture, firstArgument, secondArgument = 0, 4, 16, 24
	const x32Calls = 0x40000000
	const allow, refuse, absent = unix.SECCOMP_RET_ALLOW, unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES), unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	native := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "riscv64": unix.AUDIT_ARCH_RISCV64}[runtime.GOARCH]

	var program []unix.SockFilter
	emit := func(code uint16, value uint32, skipIfTrue, skipIfFalse uint8) {
		program = append(program, unix.SockFilter{Code: code, K: value, Jt: skipIfTrue, Jf: skipIfFalse})
	}
	load := func(offset uint32) { emit(unix.BPF_LD|unix.BPF_W|unix.BPF_ABS, offset, 0, 0) }
	when := func(test uint16, value, verdict uint32) {
		emit(unix.BPF_JMP|test, value, 0, 1)
		emit(unix.BPF_RET, verdict, 0, 0)
	}
	unless := func(value, verdict uint32) {
		emit(unix.BPF_JMP|unix.BPF_JEQ, value, 1, 0)
		emit(unix.BPF_RET, verdict, 0, 0)
	}

	load(architecture)
	unless(native, absent)
	load(number)
	when(unix.BPF_JGE, x32Calls, absent)
	// io_uring opens sockets without a system call.
	for _, call := range []uint32{unix.SYS_IO_URING_SETUP, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY} {
		when(unix.BPF_JEQ, call, absent)
	}
	if !unixSockets {
		// One end of a datagram pair can still send to any path.
		emit(unix.BPF_JMP|unix.BPF_JEQ, unix.SYS_SOCKETPAIR, 0, 4)
		load(secondArgument)
		when(unix.BPF_JSET, unix.SOCK_DGRAM, refuse) // SOCK_RAW, which means the same, shares this bit
		emit(unix.BPF_RET, allow, 0, 0)
	}
	unless(unix.SYS_SOCKET, allow)
	load(firstArgument)
	when(unix.BPF_JEQ, unix.AF_NETLINK, allow)
	if internet {
		when(unix.BPF_JEQ, unix.AF_INET, allow)
		when(unix.BPF_JEQ, unix.AF_INET6, allow)
	}
	if unixSockets {
		when(unix.BPF_JEQ, unix.AF_UNIX, allow)
	}
	emit(unix.BPF_RET, refuse, 0, 0)
	return program
}
