package sandbox

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// unattended keeps programs from waiting for a person or drawing for a terminal.
var unattended = []string{
	"TERM=dumb", "NO_COLOR=1", "PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat",
	"EDITOR=false", "VISUAL=false", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true",
	"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never",
	"DEBIAN_FRONTEND=noninteractive", "PIP_NO_INPUT=1", "npm_config_update_notifier=false",
	"PYTHONUNBUFFERED=1",
	// Python trusts a compiled file whose source has the same size and second, as after a quick edit.
	"PYTHONDONTWRITEBYTECODE=1",
}

var (
	secretName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|APIKEY)(_|\d|$)` +
			`|(^|_)(KEYS?|PASS|PAT|AUTH|COOKIE|DSN|JWT|WEBHOOK)(_|\d|$)|_PWD$|^(OP|BW)_SESSION`)
	})
	// secretValue matches a URL with a password, a private key and the vendors' key formats.
	secretValue = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`://[^/@:\s]*:[^/@\s]+@|PRIVATE KEY-----|^(sk-|gh[pousr]_|github_pat_|hf_|xox[abp]-)[\w-]{16}`)
	})
)

// shellControls would change how the shells that supervise commands behave,
// or lead to the user's terminal.
const shellControls = " BASH_ENV ENV SHELLOPTS BASHOPTS TMOUT CDPATH GPG_TTY SSH_TTY TMUX TMUX_PANE STY "

// environment returns the agent's variables without the secret ones, and
// apart from them those that keep asks for, which override all others.
func environment(keep []string) (kept, asked []string) {
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		switch {
		case slices.ContainsFunc(keep, func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok }):
			asked = append(asked, variable)
		case strings.Contains(shellControls, " "+name+" "), secretValue().MatchString(value):
		// Git fails if one of its numbered settings loses its name.
		case !secretName().MatchString(name), strings.HasPrefix(name, "GIT_CONFIG_KEY_"):
			kept = append(kept, variable)
		}
	}
	return kept, asked
}
