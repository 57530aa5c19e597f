package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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

// stdoutWasClosed spots `tfout >&-`. The Go runtime hides that by opening /dev/null in its place, for reading and
// writing. Python and Node.js open it the same way to discard output on purpose, and a shell does not, so the
// parent decides.
func stdoutWasClosed() bool {
	if !isNullOpenedBothWays("self") {
		return false
	}

	parent := fmt.Sprint(os.Getppid())
	if _, err := os.Lstat("/proc/" + parent + "/fd/1"); errors.Is(err, fs.ErrNotExist) && parent != "0" {
		return true
	}
	program, _ := os.Readlink("/proc/" + parent + "/exe")
	shells := []string{"sh", "busybox", "dash", "bash", "ksh", "mksh", "zsh", "fish"}
	return slices.Contains(shells, filepath.Base(program)) && !isNullOpenedBothWays(parent)
}

// isNullOpenedBothWays looks at a process's standard output. The link's permissions show how it was opened.
func isNullOpenedBothWays(process string) bool {
	const readAndWrite = 0o600
	link := "/proc/" + process + "/fd/1"
	if target, _ := os.Readlink(link); target != os.DevNull {
		return false
	}

	info, err := os.Lstat(link)
	return err == nil && info.Mode().Perm()&readAndWrite == readAndWrite
}

// endsWithParent passes on SIGKILL, which tfout cannot catch.
func endsWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
