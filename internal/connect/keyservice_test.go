package connect

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
)

func TestKeyService(t *testing.T) {
	calls := 0
	service := KeyService[string]{
		Name: "safe", Right: "safe:Open",
		Settings: []backends.Setting{
			{Name: "drawer", Required: true}, {Name: "token", Env: []string{"SAFE_TOKEN"}, Secret: true},
		},
		Unwrap: func(_ context.Context, config backends.Config, wrapped string) ([]byte, error) {
			calls++
			switch config.Text("drawer") {
			case "top":
				return []byte("unwrapped " + wrapped), nil
			case "locked":
				return nil, fmt.Errorf("%w for %s", backends.ErrDenied, config.Text("token"))
			case "empty":
				return nil, nil
			}
			return nil, StatusError{Status: http.StatusNotFound}
		},
	}
	run, env := WithRun(t.Context(), time.Minute), environ.Env{"SAFE_TOKEN": testkit.Canary}
	unwrap := func(given testkit.Object) ([]byte, error) { return service.Key(run, given, []byte(`"key"`), env) }

	t.Run("is asked once a run", func(t *testing.T) {
		for range 2 {
			key, err := unwrap(testkit.Object{"drawer": "top", "encrypted_metadata_alias": "a"})
			testkit.Equal(t, string(testkit.Must(key, err)), "unwrapped key")
		}
		testkit.Equal(t, calls, 1)
	})
	t.Run("a refusal is redacted", func(t *testing.T) {
		_, err := unwrap(testkit.Object{"drawer": "locked"})
		testkit.Fails(t, err, backends.ErrDenied, "for (redacted)", "the identity has safe:Open")
	})
	t.Run("a missing key is not a missing state", func(t *testing.T) {
		for drawer, message := range map[string]string{"absent": "no such key (HTTP 404)", "empty": "holds no key"} {
			_, err := unwrap(testkit.Object{"drawer": drawer})

			testkit.Fails(t, err, nil, message)
			testkit.Equal(t, errors.Is(err, backends.ErrNotFound), false)
		}
	})
	t.Run("a mistake in the settings mentions no backend", func(t *testing.T) {
		_, err := unwrap(nil)
		testkit.Fails(t, err, fault.ErrUsage)
		testkit.Equal(t, err.Error()+fault.HintOf(err, fault.AsFlag), "no value for drawer")

		_, err = unwrap(testkit.Object{"drawre": "top"})
		testkit.Fails(t, err, fault.ErrUsage, `did you mean "drawer"?`)
	})
	t.Run("damaged metadata", func(t *testing.T) {
		_, err := service.Key(run, testkit.Object{"drawer": "top"}, []byte("{"), env)
		testkit.Fails(t, err, ErrDamagedKey)
	})
}
