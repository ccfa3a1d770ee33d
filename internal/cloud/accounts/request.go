package accounts

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// Client is the address that a request came from: the nearest one that is not a trusted proxy.
func (o Options) Client(r *http.Request) netip.Addr {
	client := parseAddress(r.RemoteAddr)
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		earlier := parseAddress(strings.TrimSpace(hop))
		if !o.trusts(client) || !earlier.IsValid() {
			break
		}
		client = earlier
	}
	return client
}

// Origin is the address by which a request's client knows the service.
func (o Options) Origin(r *http.Request) string {
	if o.URL != "" {
		return o.URL
	}
	// A Host header may hold what a shell would run, and the origin is shown in commands.
	host := r.Host
	if strings.Trim(strings.ToLower(host), "abcdefghijklmnopqrstuvwxyz0123456789.-_:[]") != "" {
		host = "localhost"
	}
	if r.TLS != nil || o.trusts(parseAddress(r.RemoteAddr)) && r.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + host
	}
	return "http://" + host
}

func (o Options) trusts(address netip.Addr) bool {
	return slices.ContainsFunc(o.Proxies, func(proxy netip.Prefix) bool { return proxy.Contains(address) })
}

func parseAddress(text string) netip.Addr {
	address, _ := netip.ParseAddr(text)
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		address = withPort.Addr()
	}
	return address.Unmap().WithZone("")
}
