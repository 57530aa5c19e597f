package format

import (
	"fmt"
	"strings"
	"unicode/utf16"
)

// powershell writes ASCII alone, one line a statement: PowerShell decodes a program's output with the console's code
// page, splits it into lines, and takes typographic quotes for quotes.
func powershell() Dialect {
	return Dialect{
		Name:  "powershell",
		set:   func(name, value string) string { return "$env:" + name + ` = "` + escapePowerShell(value) + `"` },
		unset: func(name string) string { return "$env:" + name + " = $null" },
		fail:  func(status int) string { return fmt.Sprintf("throw 'tfout failed with exit status %d'", status) },
	}
}

func escapePowerShell(value string) string {
	var text strings.Builder
	for _, unit := range utf16.Encode([]rune(value)) {
		switch {
		case unit == '"' || unit == '$' || unit == '`':
			text.WriteString("`" + string(rune(unit)))
		case unit == '\n':
			text.WriteString("`n")
		case unit < ' ' || unit > '~':
			fmt.Fprintf(&text, "$([char]0x%X)", unit)
		default:
			text.WriteRune(rune(unit))
		}
	}
	return text.String()
}
