package remote

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
)

// workspace is the host's reply about one workspace. The read needs its ID and the look at the lock its flag, and the
// host allows few requests, so a run fetches it once for both.
type workspace struct {
	item
	api     service
	address string
	// isLockReported is set by the first look at the lock. Later looks want news, and must ask again.
	isLockReported atomic.Bool
}

func (workspaceOf naming) find(ctx context.Context, config backends.Config) (*workspace, error) {
	name, err := workspaceOf(config)
	if err != nil {
		return nil, err
	}
	api, err := dial(ctx, config)
	if err != nil {
		return nil, err
	}

	address := api.url("organizations", config.Text("organization"), "workspaces", name)
	return connect.Once(ctx, connect.Key("remote workspace", address, config.Text("token")), func() (*workspace, error) {
		found, err := api.get(ctx, address)
		if errors.Is(err, backends.ErrNotFound) {
			return nil, fault.Hint(fault.New(backends.ErrNotFound, "no such workspace, or the token may not see it"),
				"check the organization and the name")
		}
		if err != nil {
			return nil, connect.HintDenied(err, api.credential, "it must be able to see the workspace")
		}
		return &workspace{item: found, api: api, address: address}, nil
	})
}
