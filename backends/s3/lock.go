package s3

import (
	"cmp"
	"context"
	"errors"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fileio"
)

// lock looks wherever the settings say that runs lock, which may be both places. With no such setting, as for a URL,
// only the lock file can be found.
func lock(ctx context.Context, config backends.Config) (found backends.Lock, err error) {
	table := cmp.Or(config.Text("dynamodb_table"), config.Text("lock_table"))
	if table == "" || config.Bool("use_lockfile") {
		found, err = lockFile(ctx, config)
	}

	switch {
	case err != nil || found.Blocks():
		return found, err
	case table != "":
		inTable, err := lockInTable(ctx, config, table)
		return cmp.Or(inTable, found), err
	case !found.Held && !config.Bool("use_lockfile"):
		found.Caveat = "an S3 state has no lock settings, so its .tflock file was checked and DynamoDB was not; " +
			"set use_lockfile or dynamodb_table"
	}
	return found, nil
}

func lockFile(ctx context.Context, config backends.Config) (backends.Lock, error) {
	file, err := get(ctx, config, objectKey(config)+".tflock")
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
