// Package skills embeds the built-in skills.
package skills

import "embed"

// Files holds a folder with a SKILL.md for each skill, and in lib the code that
// their scripts share.
//
//go:embed */SKILL.md
var Files embed.FS
