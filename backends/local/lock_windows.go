package local

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/windows"
)

// lockedBy reads one byte, which Windows refuses while another process holds the lock. It does not say which.
func lockedBy(file *os.File) (held bool, process int, err error) {
	_, err = file.Read(make([]byte, 1))
	if isLockViolation(err) {
		return true, 0, nil
	}
	if errors.Is(err, io.EOF) {
		return false, 0, nil
	}
	return false, 0, err
}

func isLockViolation(err error) bool { return errors.Is(err, windows.ERROR_LOCK_VIOLATION) }
