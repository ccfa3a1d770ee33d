// Package install holds the installers, for a service to hand out with its own address in them.
package install

import (
	_ "embed"
	"strings"
)

var (
	//go:embed install.sh
	shell string
	//go:embed install.ps1
	powerShell string
)

const unsetAddress = "release=''"

// Shell returns install.sh, set to download from the release folder at base.
func Shell(base string) string { return withAddress(shell, base) }

// PowerShell returns install.ps1, set to download from the release folder at base.
func PowerShell(base string) string { return withAddress(powerShell, base) }

// withAddress percent-encodes whatever could end a quoted string in either language.
func withAddress(script, base string) string {
	base = strings.NewReplacer("'", "%27", "‘", "%E2%80%98", "’", "%E2%80%99", "‚", "%E2%80%9A", "‛", "%E2%80%9B").Replace(base)
	return strings.Replace(script, unsetAddress, "release='"+base+"'", 1)
}
