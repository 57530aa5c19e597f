package connect

import (
	"context"
	"fmt"
	"sync"

	"github.com/tfout/tfout/internal/fault"
)

type contextKey struct{}

type entry struct {
	done  chan struct{}
	value any
	err   error
	// abandoned is true if the caller that computed it ran out of time, which says nothing of the others.
	abandoned bool
}

// WithRun starts a run.
func WithRun(ctx context.Context) context.Context {
	return context.WithValue(ctx, contextKey{}, &sync.Map{})
}

// Key joins the plain values, not pointers, that identify a result.
func Key(parts ...any) string { return fmt.Sprintf("%#v", parts) }

// Once calls compute once a run for each key. A failure goes to those who wait for it, and is then forgotten so
// that a retry can succeed. Outside a run, Once just calls compute.
func Once[T any](ctx context.Context, key string, compute func() (T, error)) (T, error) {
	entries, ok := ctx.Value(contextKey{}).(*sync.Map)
	if !ok {
		return compute()
	}
	stored, waiting := entries.LoadOrStore(key, &entry{done: make(chan struct{})})
	shared := stored.(*entry)
	if !waiting {
		func() {
			defer fault.Recover(&shared.err)
			shared.value, shared.err = compute()
		}()
		if shared.err != nil {
			shared.abandoned = ctx.Err() != nil
			entries.Delete(key)
		}
		close(shared.done)
	}

	select {
	case <-shared.done:
		if shared.abandoned && ctx.Err() == nil {
			return Once(ctx, key, compute)
		}
		value, _ := shared.value.(T)
		return value, shared.err
	case <-ctx.Done():
		var zero T
		return zero, ctx.Err()
	}
}
