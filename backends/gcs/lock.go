package gcs

import (
	"context"
	"errors"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

// lock sends no customer key, since the lock file is never stored under it.
func lock(ctx context.Context, config backends.Config) (backends.Lock, error) {
	caller, credential, err := dial(ctx, config)
	if err != nil {
		return backends.Lock{}, err
	}

	name := strings.TrimSuffix(objectName(config), suffix) + ".tflock"
	info, err := caller.GetBytes(ctx, contentURL(config, name), fileio.MaxLockInfo)
	if errors.Is(err, backends.ErrDenied) {
		err = fault.Hint(err, "used "+credential+"; it needs storage.objects.get on "+name)
	}
	return backends.HeldLock(info), err
}
