package workspace

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
)

// IsSecret reports whether a file's name marks it as a .env file, other than
// an example of one, or as a private key.
func IsSecret(path string) bool {
	name := strings.TrimRight(strings.ToLower(filepath.Base(path)), "~")
	switch filepath.Ext(name) {
	case ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore":
		return true
	case ".pub":
		return false
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '-' || r == '_' })
	if strings.HasPrefix(name, "id_") && len(words) > 1 {
		switch words[1] {
		case "rsa", "dsa", "ecdsa", "ed25519":
			return true
		}
	}
	isEnv := strings.HasSuffix(name, ".env") || strings.HasPrefix(name, ".env") && (words[0] == "env" || words[0] == "envrc")
	return isEnv && !slices.ContainsFunc(words, func(word string) bool {
		return word == "example" || word == "sample" || word == "template" || word == "dist"
	})
}

// IsPrivateKey reports whether a file that starts with head is a private key, whatever its name.
func IsPrivateKey(head []byte) bool {
	rest, armoured := bytes.CutPrefix(bytes.TrimSpace(head), []byte("-----BEGIN "))
	label, _, _ := bytes.Cut(rest, []byte("-----"))
	return armoured && bytes.Contains(label, []byte("PRIVATE KEY"))
}
