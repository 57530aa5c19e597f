//go:build !linux

package cli

import (
	"math"
	"runtime"
	"syscall"
)

// environmentLimits returns what the system allows a new program: for one variable, and for them all.
func environmentLimits() (maxEntry, maxTotal int) {
	if runtime.GOOS == "darwin" {
		return math.MaxInt, 1 << 20
	}
	return math.MaxInt, math.MaxInt
}

// endsWithParent has no way here to pass on SIGKILL.
func endsWithParent() *syscall.SysProcAttr { return nil }
