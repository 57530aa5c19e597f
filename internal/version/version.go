// Package version identifies this build.
package version

import (
	"fmt"
	"runtime/debug"
	"slices"
)

// Number is the version of the binary and of the collection. The Makefile reads it from this line.
const Number = "0.3.0"

// Full is Number, with the commit where the Go toolchain recorded one.
func Full() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return Number + " (commit " + setting.Value[:min(12, len(setting.Value))] + ")"
			}
		}
	}
	return Number
}

// Compare orders two versions such as 2.19.3 by their first three numbers.
func Compare(a, b string) int { return slices.Compare(numbers(a), numbers(b)) }

func numbers(text string) []int {
	parts := make([]int, 3)
	_, _ = fmt.Sscanf(text, "%d.%d.%d", &parts[0], &parts[1], &parts[2])
	return parts
}
