//go:build unix

package sandbox

import (
	"context"
	"fmt"
	"strings"
)

// seatbelt confines commands with the sandbox of macOS.
type seatbelt struct{ *runner }

// seatbeltBase lets programs run. It leaves out the services that would start
// a program outside the sandbox or open the keychain, and every terminal but a command's own.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty user-preference-read file-read*)
(allow signal process-info* (target same-sandbox))
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.logger") (global-name "com.apple.logd") (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.system.notification_center") (global-name "com.apple.PowerManagement.control"))
(deny file-read-data (regex #"^/dev/ttys"))
(allow file-read* file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (literal "/dev/dtracehelper") (subpath "/dev/fd")
  (require-all (regex #"^/dev/ttys") (extension "com.apple.sandbox.pty")))
(allow system-socket (socket-domain AF_UNIX))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`

const seatbeltNetwork = `(allow system-socket)
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup
  (global-name "com.apple.trustd.agent") (global-name "com.apple.networkd") (global-name "com.apple.dnssd.service")
  (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
`

// plan goes by names alone, as the profile does.
func (s seatbelt) plan(all, git rules) plan {
	return plan{rules: all.with(git...), vital: s.profile(all, false), minor: s.profile(git, false)}
}

func (s seatbelt) open(ctx context.Context, all rules, network bool) (box, error) {
	program, err := s.program("sandbox-exec")
	if err != nil {
		return nil, err
	}
	return s.supervise(ctx, launch{wrapper: []string{program, "-p", s.profile(all, network)}, env: s.environment(true, network)})
}

// profile writes the rules in their order, since there too the last match wins.
func (s seatbelt) profile(all rules, network bool) string {
	var text strings.Builder
	text.WriteString(seatbeltBase)
	if network {
		text.WriteString(seatbeltNetwork)
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	line := func(verdict, filter, path string) {
		fmt.Fprintf(&text, "(%s (%s \"%s\"))\n", verdict, filter, escape.Replace(path))
	}
	for _, r := range all {
		switch r.access {
		case writable:
			line("allow file-read* file-write*", "subpath", r.path)
			// The way to a cache may lead through a hidden folder.
			line("allow file-read-metadata", "path-ancestors", r.path)
		case readOnly:
			line("allow file-read*", "subpath", r.path)
			line("deny file-write*", "subpath", r.path)
		case hidden:
			line("deny file-read* file-write*", "subpath", r.path)
		}
	}
	for _, anchor := range all.anchors() {
		line("deny file-write-unlink", "literal", anchor.path)
	}
	line("allow file-write-data", "subpath", s.pipes)
	line("allow network-bind network-inbound network-outbound", "subpath", s.tmp)
	return text.String()
}
