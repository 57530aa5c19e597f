// Package deadline puts a time limit on work that may not heed one, such as opening a pipe.
package deadline

import (
	"context"
	"errors"
	"time"

	"github.com/tfout/tfout/internal/fault"
)

// Limit is a length of time, and when it ends.
type Limit struct {
	length time.Duration
	end    time.Time
}

// From returns the limit that began at start.
func From(start time.Time, length time.Duration) Limit { return Limit{length, start.Add(length)} }

// Exceeded is the error for work that outlasted its limit. It matches context.DeadlineExceeded.
type Exceeded struct{ length time.Duration }

func (e Exceeded) Error() string { return "timed out after " + e.length.String() }

func (Exceeded) Unwrap() error { return context.DeadlineExceeded }

// Run returns what work does, or gives up on it as soon as the limit or ctx ends. A panic becomes an error.
func Run[T any](ctx context.Context, limit Limit, work func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithDeadlineCause(ctx, limit.end, Exceeded{limit.length})
	defer cancel()

	type outcome struct {
		value T
		err   error
	}
	finished := make(chan outcome, 1)
	go func() {
		var result outcome
		defer func() { finished <- result }()
		defer fault.Recover(&result.err)
		result.value, result.err = work(ctx)
	}()

	select {
	case result := <-finished:
		if result.err == nil || ctx.Err() == nil {
			return result.value, result.err
		}
	case <-ctx.Done():
	}

	var none T
	if exceeded, ours := errors.AsType[Exceeded](context.Cause(ctx)); ours {
		return none, exceeded
	}
	return none, ctx.Err()
}
