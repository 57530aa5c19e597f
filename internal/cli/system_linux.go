package cli

import (
	"fmt"
	"os"
	"strings"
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

func describeProcess(id int) (described process) {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", id))
	described.args = strings.FieldsFunc(string(line), func(r rune) bool { return r == 0 })

	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", id))
	_, parent, _ := strings.Cut(string(status), "\nPPid:")
	_, _ = fmt.Sscan(parent, &described.parent)
	return described
}
