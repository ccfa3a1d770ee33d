package toolbox

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// What programs print, in lower case, when the sandbox has stopped them.
var (
	networkDenials = []string{
		"network is unreachable", "could not resolve", "couldn't resolve", "temporary failure in name resolution",
		"temporary failure resolving", "name or service not known", "nodename nor servname", "no such host",
		"unable to resolve host", "eai_again", "enotfound", "enetunreach", "dial tcp", "dial udp",
		"connection refused", "econnrefused", "couldn't connect", "failed to connect", "failed to establish a new connection",
		"socket: permission denied", "socket: operation not permitted", "listen eacces", "/cache/download/",
	}
	gitDenials  = []string{"could not lock config file", ".git/hooks/", ".git/config"}
	fileDenials = []string{"permission denied", "operation not permitted", "eacces", "eperm"}

	missingSecret = sync.OnceValue(func() *regexp.Regexp {
		const name, absent = `[A-Z_]*(_KEY|TOKEN|SECRET|PASSWORD)\b`, `(?i:not set|unset|missing|required|must be set|unbound|undefined|KeyError)`
		return regexp.MustCompile(name + `.*` + absent + `|` + absent + `.*` + name)
	})
)

// denialHint says how to ask for what the sandbox seems to have refused. The
// status of a pipeline hides failures, so the plainest sign counts without one.
func denialHint(output string, failed, network bool) string {
	lower := strings.ToLower(output)
	says := func(signs ...string) bool {
		return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(lower, sign) })
	}
	switch {
	case says("error: could not write config file"): // the sandbox adds its own note
		return ""
	case says(gitDenials...) && says("read-only file system", "resource busy", "not permitted"):
		return "The sandbox keeps git's config and hooks read-only. Use git -c KEY=VALUE, or ask the user to make the change."
	case says(": read-only file system"):
		return "The sandbox allows writing only in the workspace and $TMPDIR. The user can add a path to sandbox.writable."
	case !network && (says(": network is unreachable", "could not resolve host") || failed && says(networkDenials...)):
		return "The sandbox has no network. If the command needs the internet or a server outside, run it again with network: true."
	case !failed:
		return ""
	case says("/.ssh", "/.aws", "/.kube", "/.gnupg", "/.docker", "/.config/gcloud", "unable to locate credentials"):
		return "The sandbox hides credentials. The user can add a path to sandbox.readable, or a variable to sandbox.env."
	case says(fileDenials...):
		return "If the sandbox denied this, work in the workspace or $TMPDIR. The user can add a path to sandbox.writable or sandbox.readable."
	case missingSecret().MatchString(output):
		return "The sandbox removes secret variables. The user can name one in sandbox.env."
	}
	return ""
}
