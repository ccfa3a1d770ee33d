package skills

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

var (
	// mention matches the character before a path, a stand-in for the skill's
	// folder, and the rest of the path; or a relative path with a folder in it.
	mention = sync.OnceValue(func() *regexp.Regexp {
		const folder, rest = `\{baseDir\}|\$\{(?:CLAUDE_)?SKILL_DIR\}|\$(?:CLAUDE_)?SKILL_DIR\b`, `(?:/[\pL\pN_.-]*[\pL\pN_]|/\.\.)`
		return regexp.MustCompile(`(^|[\s"'(=` + "`" + `])(?:(` + folder + `)(` + rest + `*)|([\pL\pN_.-]+` + rest + `+))`)
	})
	shellWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_./:@+-]*$`) })
)

// withAbsolutePaths rewrites the paths of a skill's own files, so that a command
// copied from body works in the workspace.
func withAbsolutePaths(body, dir string) string {
	return mention().ReplaceAllStringFunc(body, func(match string) string {
		parts := mention().FindStringSubmatch(match)
		before, path := parts[1], filepath.Join(dir, parts[3], parts[4])
		if relative := parts[4]; relative != "" {
			if info, err := os.Lstat(path); err != nil || info.IsDir() || !filepath.IsLocal(relative) {
				return match
			}
		}
		path = filepath.ToSlash(path)
		if before == `"` || before == `'` || shellWord().MatchString(path) {
			return before + path
		}
		return before + "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
	})
}
