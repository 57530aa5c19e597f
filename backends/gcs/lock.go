package gcs

import (
	"context"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fileio"
)

// lock sends no customer key, since the lock file is never stored under it.
func lock(ctx context.Context, config backends.Config) (backends.Lock, error) {
	caller, credential, err := dial(ctx, config)
	if err != nil {
		return backends.Lock{}, err
	}

	name := lockName(config)
	info, err := caller.GetBytes(ctx, contentURL(config, name), fileio.MaxLockInfo)
	return backends.HeldLock(info), connect.HintDenied(err, credential, "it needs storage.objects.get on "+name)
}

func lockName(config backends.Config) string {
	return strings.TrimSuffix(objectName(config), suffix) + lockSuffix
}
