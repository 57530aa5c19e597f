package load

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
)

// maxAttempts, with waits that double from firstWait, ride out a fault of about a second and a half.
const (
	maxAttempts = 5
	firstWait   = 100 * time.Millisecond
)

// retry starts over after a fault that may pass.
func retry[T any](ctx context.Context, try func() (T, error)) (T, error) {
	for attempt := 1; ; attempt++ {
		result, err := try()
		if !errors.Is(err, backends.ErrTemporary) || attempt == maxAttempts {
			return result, err
		}
		if err := waitAfter(ctx, attempt, err); err != nil {
			return result, err
		}
	}
}

// waitAfter pauses after a failed attempt, or fails if the server asks for more time than there is.
func waitAfter(ctx context.Context, attempt int, failure error) error {
	asked := fault.DelayOf(failure)
	if end, hasEnd := ctx.Deadline(); hasEnd && asked > time.Until(end) {
		return fault.HintWith(fmt.Errorf("%w, and asks for a wait of %s", failure, asked.Round(time.Second)),
			"try later, or raise %s", fault.Named("timeout"))
	}

	// Jitter keeps many states from returning to a busy server together.
	wait := firstWait << (attempt - 1)
	wait = wait*3/4 + rand.N(wait/2) //nolint:gosec // Not a secret.
	return sleep(ctx, max(wait, asked))
}

func sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
