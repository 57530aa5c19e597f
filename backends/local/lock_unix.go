//go:build unix

package local

import (
	"os"
	"syscall"
)

// lockedBy asks whether a read lock would be refused, and takes none. The process is zero if it is not known.
func lockedBy(file *os.File) (held bool, process int, err error) {
	question := syscall.Flock_t{Type: syscall.F_RDLCK}
	if err := syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &question); err != nil {
		return false, 0, err
	}
	return question.Type != syscall.F_UNLCK, int(question.Pid), nil
}

// isLockViolation is never true here, where locks are only advice.
func isLockViolation(error) bool { return false }
