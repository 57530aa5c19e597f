package connect

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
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
	ctx context.Context, settings map[string]any, metadata []byte, env environ.Env,
) ([]byte, error) {
	var wrapped Wrapped
	if json.Unmarshal(metadata, &wrapped) != nil {
		return nil, ErrDamagedKey
	}

	// Going through a Driver gives the settings a backend's checking, variables and redaction.
	driver := backends.Driver{
		Name:     s.Name,
		Settings: append(backends.Ignored("encrypted_metadata_alias"), s.Settings...),
		Open: func(ctx context.Context, config backends.Config) (*backends.Stream, error) {
			key, err := s.Unwrap(ctx, config, wrapped)
			return &backends.Stream{ReadCloser: io.NopCloser(bytes.NewReader(key))}, asKeyError(key, err)
		},
	}

	return Once(ctx, Key(s.Name, settings, metadata), func() ([]byte, error) {
		stream, err := backends.Drivers{driver}.Open(ctx, backends.Source{Backend: s.Name, Settings: settings, Env: env})
		if err != nil {
			// The wording and the hint would be about backend settings, which do not reach a key provider.
			err = fault.Reword(err, strings.TrimPrefix(err.Error(), s.Name+" backend: "))
			return nil, fault.Hint(err, "check the key provider's settings, and that the identity has "+s.Right)
		}
		defer stream.Close()
		return io.ReadAll(stream)
	})
}

// asKeyError keeps a missing key from passing for a missing state, which `optional` would forgive.
func asKeyError(key []byte, err error) error {
	switch {
	case errors.Is(err, backends.ErrNotFound):
		return fmt.Errorf("the service has no such key (HTTP %d)", StatusOf(err).Status)
	case err == nil && len(key) == 0:
		return errors.New("the service's reply holds no key")
	}
	return err
}
