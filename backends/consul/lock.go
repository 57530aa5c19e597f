package consul

import (
	"context"
	"errors"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

// lock goes by the key's session, since both keys outlive a run that was killed. It asks for each key by name:
// one request for both would leave out a key that the token may not read, and so pass a denial off as a free lock.
func lock(ctx context.Context, config backends.Config) (backends.Lock, error) {
	if config.Has("lock") && !config.Bool("lock") {
		return backends.Lock{Caveat: "a Consul backend has lock = false, so a run that is under way cannot be seen"}, nil
	}

	s, err := dial(ctx, config)
	if err != nil {
		return backends.Lock{}, err
	}

	key := strings.TrimRight(stateKey(config), "/") + "/.lock"
	var entries []struct{ Session string }
	err = s.GetJSON(ctx, s.url(key, ""), &entries)

	switch {
	case errors.Is(err, backends.ErrDenied):
		return backends.Lock{}, fault.Hint(err, deniedHint)
	case err != nil && !errors.Is(err, backends.ErrNotFound):
		return backends.Lock{}, err
	case len(entries) > 0 && entries[0].Session != "":
		info, _ := s.GetBytes(ctx, s.url(key+"info", "raw"), fileio.MaxLockInfo)
		return backends.HeldLock(info), nil
	}
	return backends.Lock{}, nil
}
