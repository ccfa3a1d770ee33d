package mcp

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"miniagentic/internal/termtext"
	"miniagentic/tool"
)

const (
	minSecret  = 8  // anything shorter is a stand-in, or occurs in ordinary text
	minURLCode = 24 // a part of a URL's path this long is taken for an access code
)

var secretName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(token|secret|pass(word|wd|phrase)?|pwd|credentials?|key|auth(orization)?|cookie|jwt|sig|headers?|[_-]pat)([_-]?\d+)?$`)
})

// secretsIn returns what is worth hiding of a named value: all of it, or a URL's credentials.
func secretsIn(name, value string) []string {
	var secrets []string
	if name != "PWD" && secretName().MatchString(name) {
		secrets = append(secrets, value, value[strings.LastIndex(value, " ")+1:]) // "Bearer TOKEN"
	}
	if address, err := url.Parse(value); err == nil && address.Host != "" {
		password, _ := address.User.Password()
		_, encoded, _ := strings.Cut(address.User.String(), ":")
		secrets = append(secrets, password, encoded)
		for key, values := range address.Query() {
			if secretName().MatchString(key) {
				secrets = append(secrets, values[0], url.QueryEscape(values[0]))
			}
		}
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < minSecret })
}

// Secrets returns the credentials among the server's settings.
func (s Server) Secrets() []string {
	secrets := secretsIn("", s.URL)
	if address, err := url.Parse(s.URL); err == nil {
		for part := range strings.SplitSeq(address.Path, "/") {
			if len(part) >= minURLCode && strings.ContainsAny(part, "0123456789") {
				secrets = append(secrets, part)
			}
		}
	}
	for _, values := range []map[string]string{s.Env, s.Headers} {
		for name, value := range values {
			secrets = append(secrets, secretsIn(name, value)...)
		}
	}
	flag := ""
	for _, arg := range s.Args {
		name, value, joined := strings.Cut(arg, "=")
		if joined {
			secrets = append(secrets, secretsIn(name, value)...)
		}
		if !strings.HasPrefix(arg, "-") {
			secrets = append(secrets, secretsIn(flag, arg)...)
		}
		if flag = ""; strings.HasPrefix(arg, "-") && !joined {
			flag = arg
		}
	}
	return secrets
}

// failure names the server in an error, and takes its credentials out.
func (s Server) failure(err error) error {
	text := err.Error()
	if request, ok := errors.AsType[*url.Error](err); ok {
		text = request.Err.Error() // the rest quotes the whole URL
	}
	secrets := s.Secrets()
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // one may hold another
	for _, secret := range secrets {
		text = strings.ReplaceAll(text, secret, "[redacted]")
	}
	return fmt.Errorf("MCP server %q: %s", s.Name, tool.Clip(termtext.Clean(text), 2*tailSize))
}
