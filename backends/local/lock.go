package local

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

// lock asks the system, since the file that describes the holder outlives a run that was killed.
func lock(_ context.Context, config backends.Config) (backends.Lock, error) {
	errNotAFile := fault.New(backends.ErrNoLock, "a pipe cannot show its lock")
	if isStdin(config) {
		return backends.Lock{}, errNotAFile
	}

	// Opening a named pipe would wait for its writer.
	path := locate(config)
	info, err := os.Stat(path)
	if err != nil {
		return backends.Lock{}, classify(err, config)
	}
	if !info.Mode().IsRegular() {
		return backends.Lock{}, errNotAFile
	}

	file, err := os.Open(path)
	if err != nil {
		return backends.Lock{}, classify(err, config)
	}
	defer file.Close()

	held, process, err := lockedBy(file)
	if err != nil {
		// Some network and virtual file systems have no locks.
		return backends.Lock{}, fault.New(backends.ErrNoLock, "this file system cannot show its lock: %w", err)
	}
	if !held {
		return backends.Lock{}, nil
	}

	dir, name := filepath.Split(path)
	recorded, _ := fileio.ReadText(filepath.Join(dir, "."+name+".lock.info"))
	found := backends.HeldLock(recorded)
	if process > 0 {
		found.Who = cmp.Or(found.Who, fmt.Sprint("process ", process))
	}
	return found, nil
}
