package format

import (
	"fmt"
	"strings"
)

// sh is POSIX, and so also bash and zsh. Nothing is special between single quotes.
func sh() Dialect {
	return Dialect{
		Name: "sh",
		set: func(name, value string) string {
			return "export " + name + "='" + strings.ReplaceAll(value, "'", `'\''`) + "'"
		},
		unset: func(name string) string { return "unset " + name },
		fail:  func(status int) string { return fmt.Sprintf("(exit %d)", status) },
	}
}
