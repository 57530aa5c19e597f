package format

import "strings"

// dotenv is Docker Compose's dialect. Double quotes are the only kind in which it can hold every string.
func dotenv() Dialect {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `$$`, "\n", `\n`, "\r", `\r`)
	return Dialect{
		Name:            "dotenv",
		HasOtherReaders: true,
		set:             func(name, value string) string { return name + `="` + escape.Replace(value) + `"` },
	}
}
