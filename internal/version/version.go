// Package version identifies this build.
package version

import "runtime/debug"

// Number is the version of the binary and of the collection. The Makefile reads it from this line.
const Number = "0.2.0"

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
