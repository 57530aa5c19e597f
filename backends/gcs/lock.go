package gcs

import (
	"context"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fileio"
)

func lock(ctx context.Context, config backends.Config) (backends.Lock, error) {
	return lockFile(ctx, config, "")
}

// lockFile sends no customer key, since the file is never stored under it.
func lockFile(ctx context.Context, config backends.Config, generation string) (backends.Lock, error) {
	caller, credential, err := dial(ctx, config)
	if err != nil {
		return backends.Lock{}, err
	}

	name := lockName(config)
	info, err := caller.GetBytes(ctx, contentURL(config, name, generation), fileio.MaxLockInfo)
	return backends.HeldLock(info), connect.HintDenied(err, credential, "it needs storage.objects.get on "+name)
}

func lockName(config backends.Config) string {
	return strings.TrimSuffix(objectName(config), suffix) + lockSuffix
}
