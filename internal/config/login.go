package config

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"miniagentic/internal/home"
)

// Login is a token and the one address to which it may be sent.
type Login struct {
	URL   string `json:"url"`
	Token string `json:"token"`
}

// LoadLogin returns the stored login, which is empty if there is none.
func LoadLogin(dirs home.Dirs) (login Login, err error) {
	// A damaged login is as good as none: signing in again replaces it.
	if err := home.Load(loginPath(dirs), &login); err != nil && !errors.Is(err, home.ErrDamaged) {
		return Login{}, err
	}
	return login, nil
}

// SaveLogin stores a login, or forgets the stored one if login is empty.
func SaveLogin(dirs home.Dirs, login Login) error {
	if login.Token != "" {
		return home.Save(loginPath(dirs), login)
	}
	if err := os.Remove(loginPath(dirs)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func loginPath(dirs home.Dirs) string { return filepath.Join(dirs.State, "login.json") }

// findLogin settles the online service's address and token, which are also the
// host and key of the provider "cloud".
func (l *loader) findLogin() error {
	c := &l.config
	stored, err := LoadLogin(l.Dirs)
	if err != nil {
		return err
	}
	if c.Provider == "cloud" && c.Host != "" {
		c.CloudURL, c.sources["cloud_url"] = c.Host, c.sources["api_base"]
	}
	c.CloudToken = strings.TrimSpace(l.Getenv("MINIAGENTIC_CLOUD_TOKEN"))
	if stored.Token != "" {
		c.Secrets = append(c.Secrets, stored.Token)
		if c.CloudURL == "" {
			c.CloudURL, c.sources["cloud_url"] = stored.URL, "login"
		}
		if origin(c.CloudURL) == origin(stored.URL) {
			c.CloudToken = cmp.Or(c.CloudToken, stored.Token)
		}
	}
	if c.Provider == "cloud" {
		c.Host, c.APIKey = c.CloudURL, c.CloudToken
	}
	return nil
}

// ModelWasNamed reports whether the user gave the model's name, rather than it being remembered.
func (c Config) ModelWasNamed() bool { return c.Model != "" && c.sources["model"] != "/model" }
