//go:build !linux

package cli

import (
	"math"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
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

func describeProcess(id int) (described process) {
	line, _ := exec.Command("ps", "-ww", "-o", "ppid=", "-o", "args=", "-p", strconv.Itoa(id)).Output()
	if words := strings.Fields(string(line)); len(words) > 0 {
		described.parent, _ = strconv.Atoi(words[0])
		described.args = words[1:]
	}
	return described
}
