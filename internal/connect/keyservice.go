package connect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/settings"
)

// KeyService is one of OpenTofu's key providers that asks a service to unwrap a state's key. Wrapped is what it leaves
// in the state's envelope.
type KeyService[Wrapped any] struct {
	Name     string
	Settings []backends.Setting
	// Right is what an identity needs in order to unwrap.
	Right  string
	Unwrap func(context.Context, backends.Config, Wrapped) ([]byte, error)
}

// ErrDamagedKey is for an envelope without the wrapped key that its provider would have left.
var ErrDamagedKey = errors.New("its wrapped key in the state is damaged")

// Key unwraps a key, once a run.
func (s KeyService[Wrapped]) Key(
	ctx context.Context, given map[string]any, metadata []byte, env environ.Env,
) ([]byte, error) {
	var wrapped Wrapped
	if json.Unmarshal(metadata, &wrapped) != nil {
		return nil, ErrDamagedKey
	}

	declared := append(settings.Ignored("encrypted_metadata_alias"), s.Settings...)
	config, err := settings.Resolve(declared, settings.Given{Values: given, Env: env})
	if err != nil {
		return nil, err
	}

	return Once(ctx, Key(s.Name, given, metadata), func() ([]byte, error) {
		key, err := s.unwrap(ctx, config, wrapped)
		if err != nil {
			// This replaces the hints for signing in, which are about backend settings. Those do not reach a key provider.
			err = fault.Hint(err, "check the key provider's settings, and that the identity has "+s.Right)
		}
		return key, settings.Redact(config, err)
	})
}

func (s KeyService[Wrapped]) unwrap(ctx context.Context, config backends.Config, wrapped Wrapped) ([]byte, error) {
	key, err := s.Unwrap(ctx, config, wrapped)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, backends.ErrNotFound):
		// A missing key must not pass for a missing state, which `optional` would forgive.
		return nil, fmt.Errorf("the service has no such key (HTTP %d)", StatusOf(err).Status)
	case err != nil:
		return nil, err
	case len(key) == 0:
		return nil, errors.New("the service's reply holds no key")
	}
	return key, nil
}
