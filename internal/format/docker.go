package format

import "bufio"

// docker is for `docker run --env-file`, which takes the rest of each line as it is.
func docker() Dialect {
	return Dialect{Name: "docker", HasOtherReaders: true, set: assign, cannotCarry: func(variable Variable) string {
		switch {
		case hasLineBreak(variable.Value):
			return "a line break"
		case len(assign(variable.Name, variable.Value)) >= bufio.MaxScanTokenSize:
			// Docker reads the file with a bufio.Scanner.
			return "a line of 64 KiB or more"
		}
		return ""
	}}
}
