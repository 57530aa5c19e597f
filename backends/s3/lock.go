package s3

import (
	"cmp"
	"context"
	"errors"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fileio"
)

const lockSuffix = ".tflock"

// lock looks in one place. A run that is set to use both the file and the table holds both.
func lock(ctx context.Context, config backends.Config) (backends.Lock, error) {
	table := cmp.Or(config.Text("dynamodb_table"), config.Text("lock_table"))
	switch {
	case config.Bool("use_lockfile"):
		return lockFile(ctx, config, "")
	case table != "":
		return lockInTable(ctx, config, table)
	case !config.Exact:
		return backends.Lock{Caveat: "an S3 backend has neither use_lockfile nor dynamodb_table, " +
			"so a run that is under way cannot be seen"}, nil
	}

	// A URL does not say how runs lock, and only the file can be found without being told.
	found, err := lockFile(ctx, config, "")
	if !found.Blocks() {
		found.Caveat = "an S3 state has no lock settings, so its .tflock file was checked and DynamoDB was not; " +
			"set use_lockfile or dynamodb_table"
	}
	return found, err
}

// lockFile reads a version of the lock file, or with none the current one.
func lockFile(ctx context.Context, config backends.Config, version string) (backends.Lock, error) {
	file, err := get(ctx, config, objectKey(config)+lockSuffix, version)
	if errors.Is(err, backends.ErrNotFound) {
		return backends.Lock{}, nil
	}
	if err != nil {
		return backends.Lock{}, err
	}
	defer file.Close()

	info, err := fileio.ReadAll(file, fileio.MaxLockInfo)
	return backends.HeldLock(info), err
}
