package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// credentials are the places in a home folder that hold keys, tokens or passwords.
// Our own usual folders are among them, for an agent that is given others.
const credentials = `.ssh .gnupg .aws .azure .kube .docker .oci .password-store .pki .netrc .git-credentials
	.npmrc .pypirc .pgpass .my.cnf .s3cfg .vault-token .terraform.d/credentials.tfrc.json .terraformrc
	.cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .gradle/gradle.properties
	.config/gcloud .config/gh .config/glab-cli .config/hub .config/op .config/rclone .config/sops .config/doctl
	.config/git/credentials .config/containers/auth.json .config/github-copilot
	.cache/huggingface/token .cache/huggingface/stored_tokens .ollama/id_ed25519
	.claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json .mini-agent/config
	.local/share/keyrings .local/share/kwalletd .bash_history .zsh_history
	.mozilla .thunderbird .config/google-chrome .config/chromium .config/BraveSoftware .config/microsoft-edge
	Library/Keychains Library/Cookies Library/Application?Support/Google/Chrome Library/Application?Support/Firefox
	.config/mini-agentic .local/state/mini-agentic Library/Application?Support/mini-agentic`

// startUp are the places in a home folder whose content the user's own programs run.
const startUp = `.profile .bashrc .bashrc.d .bash_profile .bash_login .bash_logout .bash_aliases .inputrc
	.zshrc .zshenv .zprofile .zlogin .zlogout .oh-my-zsh .cshrc .tcshrc .kshrc .config/fish .config/nushell
	.xprofile .xinitrc .xsession .pam_environment .config/environment.d .config/autostart .config/systemd
	.gitconfig .config/git .cargo/env .local/bin bin Library/LaunchAgents`

// Protected returns the paths that no command or file tool may read (hidden)
// and those that it may read but not change, each with all that lies under it.
// Naming one in Readable or Writable lifts its protection that far; naming a
// folder above it does not, and nothing lifts Own or CacheDir.
func Protected(options Options) (hidden, readOnly []string) {
	options = options.withDefaults()
	readable, writable := options.expand(options.Readable), options.expand(options.Writable)
	for _, path := range options.inHome(credentials) {
		switch {
		case slices.Contains(writable, path):
		case slices.Contains(readable, path):
			readOnly = append(readOnly, path)
		default:
			hidden = append(hidden, path)
		}
	}
	for _, path := range options.inHome(startUp) {
		if !slices.Contains(writable, path) {
			readOnly = append(readOnly, path)
		}
	}
	return append(hidden, options.expand(options.Own)...), append(readOnly, options.expand([]string{options.CacheDir})...)
}

// inHome turns a list of names, in which ? stands for a space, into paths.
func (o Options) inHome(names string) (paths []string) {
	if o.Home == "" {
		return nil
	}
	config := os.Getenv("XDG_CONFIG_HOME")
	moved := filepath.IsAbs(config) && config != filepath.Join(o.Home, ".config")
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, filepath.Join(o.Home, strings.ReplaceAll(name, "?", " ")))
		if rest, ok := strings.CutPrefix(name, ".config/"); ok && moved {
			paths = append(paths, filepath.Join(config, rest))
		}
	}
	return paths
}

// expand makes paths absolute.
func (o Options) expand(paths []string) (absolute []string) {
	for _, path := range paths {
		if path == "~" || strings.HasPrefix(path, "~/") {
			path = o.Home + path[1:]
		}
		if path != "" {
			absolute = append(absolute, from(o.Workspace, path))
		}
	}
	return absolute
}

// from returns path as seen from the folder base.
func from(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

func within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == filepath.Separator || dir == "/")
}

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(path, dir) })
}
