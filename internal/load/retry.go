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

const (
	// Waits double from firstWait, so quickAttempts take about a second and a half.
	firstWait, longestWait = 100 * time.Millisecond, 5 * time.Second
	quickAttempts          = 5
)

// backoff spaces the attempts at one job. A server that says it is busy or failing gets until the time limit. Any
// other fault, such as a refused connection, is usually a typo and gets only the quick attempts.
type backoff struct {
	loader Loader
	// location is what the job is about.
	location         string
	attempts, others int
}

// wait pauses after a failed attempt. It returns the error to give up with, or nil to try again.
func (b *backoff) wait(ctx context.Context, failure error) error {
	b.attempts++
	if !fault.IsFromServer(failure) {
		b.others++
	}
	if b.others == quickAttempts {
		return b.counted(failure)
	}

	// Jitter keeps many states from returning to a busy server together.
	pause := min(firstWait<<min(b.attempts-1, 10), longestWait)
	pause = pause*3/4 + rand.N(pause/2) //nolint:gosec // Not a secret.
	asked := fault.DelayOf(failure)

	end, hasEnd := ctx.Deadline()
	switch left := time.Until(end); {
	case hasEnd && asked > left:
		failure = fmt.Errorf("%w, and asks for a wait of %s", failure, asked.Round(time.Second))
		return fault.HintWith(failure, "try later, or raise %s", fault.Named("timeout"))
	case hasEnd && pause > left && fault.IsFromServer(failure):
		return fault.HintWith(b.counted(failure), "try later, or raise %s", fault.Named("timeout"))
	}

	pause = max(pause, asked)
	b.loader.Notes.Tracef("%s: %v; trying again in %s", b.location, failure, pause.Round(time.Millisecond))
	b.loader.progress.Retrying.Add(1)
	defer b.loader.progress.Retrying.Add(-1)
	return sleep(ctx, pause)
}

func (b *backoff) counted(failure error) error {
	if b.attempts > 1 && errors.Is(failure, backends.ErrTemporary) && !errors.Is(failure, backends.ErrNotFound) {
		return fmt.Errorf("%w, %d times in a row", failure, b.attempts)
	}
	return failure
}

// retry starts over after a fault that may pass.
func retry[T any](ctx context.Context, pauses backoff, try func() (T, error)) (T, error) {
	for {
		result, err := try()
		if !errors.Is(err, backends.ErrTemporary) {
			return result, err
		}
		if err := pauses.wait(ctx, err); err != nil {
			return result, err
		}
	}
}

func sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
