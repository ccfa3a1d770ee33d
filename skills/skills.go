// Package skills embeds the built-in skills.
package skills

import "embed"

// Files holds a folder with a SKILL.md for each skill, and the scripts that
// they share, which run.py starts.
//
//go:embed */SKILL.md run.py requirements.txt scripts/*.py scripts/*.html
var Files embed.FS
