package workspace

import (
	"slices"
	"strings"
)

// SecretsNamedIn returns the secret files that a command could well print: the
// usual .env files of the workspace, and any that its text names. They need not exist.
func (*Workspace) SecretsNamedIn(command string) []string {
	paths := []string{".env", ".env.local", ".env.development", ".env.production"}
	for word := range strings.FieldsFuncSeq(command, func(r rune) bool { return strings.ContainsRune(" \t\n\"'\\<>|;&()=", r) }) {
		if word = strings.TrimPrefix(word, "./"); IsSecret(word) && !slices.Contains(paths, word) {
			paths = append(paths, word)
		}
	}
	return paths
}

// SecretValues returns the strings by which a secret file shows in other text:
// each of its lines, and each value that is too odd to be there by chance.
func (w *Workspace) SecretValues(path string) []string {
	content, _ := w.ReadFile(path, 1<<20) // what cannot be read has no values
	var values []string
	for line := range strings.Lines(string(content)) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") {
			continue
		}
		values = append(values, line)
		_, value, _ := strings.Cut(line, "=")
		if value = strings.Trim(value, ` "'`); len(value) >= 16 || strings.ContainsAny(value, "0123456789") && strings.Trim(value, "0123456789.:") != "" {
			values = append(values, value)
		}
	}
	return values
}
