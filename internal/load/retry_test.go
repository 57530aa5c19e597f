package load

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/testkit"
)

func TestHowLongAFaultIsTried(t *testing.T) {
	busy := errors.New("busy")
	for name, c := range map[string]struct {
		failure         error
		atLeast, atMost time.Duration
		want            string
	}{
		"a busy server":       {backends.WithRetryAfter(busy, 0), 53 * time.Second, time.Minute, "times in a row"},
		"any other fault":     {backends.ErrTemporary, time.Second, 2 * time.Second, "5 times in a row"},
		"a wait of its own":   {backends.WithRetryAfter(busy, 25*time.Second), 50 * time.Second, 50 * time.Second, "25s"},
		"a wait past the end": {backends.WithRetryAfter(busy, time.Hour), 0, 0, "asks for a wait of 1h"},
		"a denial":            {backends.ErrDenied, 0, 0, "access denied"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				pauses, started := backoff{loader: Loader{progress: new(Progress)}}, time.Now()

				_, err := retry(ctx, pauses, func() (any, error) { return nil, c.failure })
				testkit.Fails(t, err, nil, c.want)
				if took := time.Since(started); took < c.atLeast || took > c.atMost {
					t.Errorf("gave up after %s", took)
				}
			})
		})
	}
}
