// Package address reads the URL of a model server: whether it is on the user's
// own network, and which keys are written in it.
package address

import (
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Parse reads a base URL. A bare host gets https, or http if it is private.
func Parse(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	bare := !strings.Contains(text, "://")
	if bare {
		text = "https://" + text
	}
	base, err := url.Parse(text)
	if err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https" {
		// The text is not quoted, because it may hold a key.
		return nil, errors.New("the model's host is not an http or https URL; give one such as http://localhost:8000/v1")
	}
	base.Host = strings.ToLower(base.Host)
	base.Path = strings.TrimRight(base.Path, "/")
	if bare && IsPrivate(base.Hostname()) {
		base.Scheme = "http"
	}
	return base, nil
}

// IsPrivate reports whether a host name or IP address can only be this machine
// or one on a private network. It looks nothing up.
func IsPrivate(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		ip = ip.Unmap()
		meshVPN := netip.PrefixFrom(netip.AddrFrom4([4]byte{100, 64}), 10)
		return ip.IsLoopback() || ip.IsPrivate() || ip.IsLinkLocalUnicast() || ip.IsUnspecified() || meshVPN.Contains(ip)
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if !strings.Contains(host, ".") {
		// Some resolvers read a plain number as an address.
		return host != "" && (host[0] < '0' || host[0] > '9')
	}
	return slices.ContainsFunc([]string{".localhost", ".local", ".lan", ".internal", ".home.arpa"}, func(suffix string) bool {
		return strings.HasSuffix(host, suffix)
	})
}

// Keys returns the parts of a URL that may be keys: its password or lone user
// name, and any query value or path segment that is long enough.
func Keys(base *url.URL) []string {
	var keys []string
	if password, _ := base.User.Password(); password != "" {
		keys = append(keys, password)
	} else if user := base.User.Username(); user != "" {
		keys = append(keys, user)
	}
	for name, values := range base.Query() {
		if len(values[0]) >= 8 && name != "api-version" {
			keys = append(keys, values[0])
		}
	}
	for segment := range strings.SplitSeq(base.Path, "/") {
		if len(segment) >= 24 {
			keys = append(keys, segment)
		}
	}
	return keys
}
