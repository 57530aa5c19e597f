//go:build !unix && !windows

package local

import (
	"errors"
	"os"
)

func lockedBy(*os.File) (held bool, process int, err error) { return false, 0, errors.ErrUnsupported }

func isLockViolation(error) bool { return false }
