package connect

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/tfout/tfout/internal/fault"
)

// run is what the concurrent reads of one call share, such as tokens and derived keys. Nothing outlives the call, so
// a long-lived program never sees a stale credential.
type run struct {
	results sync.Map
	// timeLimit is the longest that any of the reads may take. Connections are shared, so no one read's deadline may
	// decide how long they wait.
	timeLimit time.Duration
}

type runKey struct{}

// WithRun starts a run.
func WithRun(ctx context.Context, timeLimit time.Duration) context.Context {
	return context.WithValue(ctx, runKey{}, &run{timeLimit: timeLimit})
}

func runOf(ctx context.Context) *run {
	current, _ := ctx.Value(runKey{}).(*run)
	return current
}

// Key joins the plain values, not pointers, that identify a result.
func Key(parts ...any) string { return fmt.Sprintf("%#v", parts) }

type result struct {
	done  chan struct{}
	value any
	err   error
	// abandoned is true if the caller that computed it ran out of time, which says nothing of the others.
	abandoned bool
}

// Once calls compute once a run for each key. A failure goes to those who wait for it, and is then forgotten so
// that a retry can succeed. Outside a run, Once just calls compute.
func Once[T any](ctx context.Context, key string, compute func() (T, error)) (T, error) {
	current := runOf(ctx)
	if current == nil {
		return compute()
	}

	stored, waiting := current.results.LoadOrStore(key, &result{done: make(chan struct{})})
	shared := stored.(*result)
	if !waiting {
		shared.value, shared.err = withoutPanic(compute)
		if shared.err != nil {
			shared.abandoned = ctx.Err() != nil
			current.results.Delete(key)
		}
		close(shared.done)
	}

	select {
	case <-shared.done:
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
	if shared.abandoned && ctx.Err() == nil {
		return Once(ctx, key, compute)
	}
	value, _ := shared.value.(T)
	return value, shared.err
}

func withoutPanic[T any](compute func() (T, error)) (value T, err error) {
	defer fault.Recover(&err)
	return compute()
}
