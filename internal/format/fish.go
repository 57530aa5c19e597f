package format

import (
	"fmt"
	"strings"
)

// fish keeps each statement on one line, which ends in a semicolon, because `eval (tfout env)` joins lines with
// spaces.
func fish() Dialect {
	escape := strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `'\n'`, "\r", `'\r'`)
	return Dialect{
		Name: "fish",
		set:  func(name, value string) string { return "set -gx " + name + " '" + escape.Replace(value) + "';" },
		// Erasing what is not set would fail.
		unset: func(name string) string { return "set -g " + name + "; set -ge " + name + ";" },
		// fish has no subshell, and its own exit would end the user's shell.
		fail: func(status int) string { return fmt.Sprintf("command sh -c 'exit %d'", status) },
	}
}
