package cli

import (
	"os"
	"syscall"
)

// environmentLimits returns what the kernel allows a new program: for one variable, and for them all.
func environmentLimits() (maxEntry, maxTotal int) {
	const pagesPerEntry, floor, ceiling = 32, 128 << 10, 6 << 20
	var stack syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_STACK, &stack) != nil {
		return pagesPerEntry * os.Getpagesize(), ceiling
	}
	//nolint:gosec // The ceiling fits an int.
	return pagesPerEntry * os.Getpagesize(), int(max(floor, min(stack.Cur/4, ceiling)))
}

// endsWithParent passes on SIGKILL, which tfout cannot catch.
func endsWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
