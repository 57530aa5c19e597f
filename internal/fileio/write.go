package fileio

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tfout/tfout/internal/fault"
)

// Replace writes a file in one step, so that a failure leaves the old one whole. It follows a symbolic link. A pipe,
// a device or an open descriptor such as /dev/stdout cannot be replaced, and is written to.
func Replace(path string, data []byte, mode fs.FileMode) error {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || isDescriptor(path)) {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return fault.WithoutPath(err)
		}
		_, err = file.Write(data)
		return fault.WithoutPath(cmp.Or(err, file.Close()))
	}

	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return fault.WithoutPath(err)
	}

	_, err = temporary.Write(data)
	err = cmp.Or(err, temporary.Chmod(mode), temporary.Sync(), temporary.Close())
	if err == nil {
		err = os.Rename(temporary.Name(), path)
	}

	if err != nil {
		_ = os.Remove(temporary.Name())
	}
	if link, ok := errors.AsType[*os.LinkError](err); ok {
		return link.Err
	}
	return fault.WithoutPath(err)
}

func isDescriptor(path string) bool {
	return strings.HasPrefix(path, "/dev/std") || strings.HasPrefix(path, "/dev/fd/") ||
		strings.HasPrefix(path, "/proc/self/fd/")
}
