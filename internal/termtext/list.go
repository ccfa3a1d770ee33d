package termtext

import (
	"fmt"
	"strings"
)

// List joins the first few names, and counts the rest.
func List(names []string, few int) string {
	if len(names) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}
