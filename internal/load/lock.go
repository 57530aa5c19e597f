package load

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
)

// IfLocked says what to do about a state whose lock is held.
type IfLocked int

// The choices. IgnoreLock makes no request. ShowLock is a survey's: it notes the lock, and never fails for it.
const (
	IgnoreLock IfLocked = iota
	AutoLock
	WarnOfLock
	FailOnLock
	WaitForLock
	ShowLock
)

// A wait looks again after firstPoll, and then less and less often.
const (
	firstPoll   = 200 * time.Millisecond
	longestPoll = 2 * time.Second
)

// showingTime keeps a lock that cannot be reached from using up the time of a state that was read.
const showingTime = 5 * time.Second

// readGuarded looks at the lock before the read and after it, so that an apply that began meanwhile is seen.
func (r *reader) readGuarded(ctx context.Context, from target) *estate.State {
	switch from.spec.IfLocked {
	case IgnoreLock:
		return r.readWithRetries(ctx, from)
	case AutoLock:
		return r.readWhenFree(ctx, from)
	case ShowLock:
		return r.readShowingLock(ctx, from)
	}

	for {
		if err := r.checkLock(ctx, from); err != nil {
			return from.failed(err)
		}

		// A first apply holds the lock of a state that is still absent.
		state := r.readWithRetries(ctx, from)
		if state.Err != nil && !IsAbsent(state.Err) {
			return state
		}

		waitsBefore := r.waits
		if err := r.checkLock(ctx, from); err != nil {
			return from.failed(err)
		}
		if r.waits == waitsBefore {
			return state
		}
	}
}

func (r *reader) readShowingLock(ctx context.Context, from target) *estate.State {
	state := r.readWithRetries(ctx, from)
	if state.Err != nil && !IsAbsent(state.Err) {
		return state
	}

	ctx, cancel := context.WithTimeout(ctx, showingTime)
	defer cancel()
	lock, lockErr := r.loader.Drivers.Lock(ctx, from.Source)
	if lockErr == nil && from.LockErr == nil && lock.Caveat == "" {
		state.Lock = &lock
	}
	return state
}

// checkLock warns, fails or waits, as the spec says.
func (r *reader) checkLock(ctx context.Context, from target) error {
	lock, err := r.lookAtLock(ctx, from)
	switch {
	case err != nil || !lock.Blocks():
		return err
	case from.spec.IfLocked == FailOnLock:
		return fault.HintWith(fault.New(backends.ErrLocked, "%s", describeLock(lock)),
			"%s reads it once the lock is gone", fault.Option{Name: "if_locked", Value: "wait"})
	case from.spec.IfLocked == WarnOfLock:
		r.loader.Notes.Warnf("%s: %s, so its values may be about to change", from.location, describeLock(lock))
		return nil
	}
	return r.waitWhile(ctx, from, lock)
}

// waitWhile returns once a lock that is held no longer is.
func (r *reader) waitWhile(ctx context.Context, from target, lock backends.Lock) (err error) {
	for pause := firstPoll; err == nil && lock.Blocks(); pause = min(2*pause, longestPoll) {
		r.loader.Notes.Waitingf("%s: %s; waiting", from.location, describeLock(lock))
		r.awaited.Store(new(lock))
		r.waits++
		if err := sleep(ctx, pause); err != nil {
			return err
		}
		lock, err = r.lookAtLock(ctx, from)
	}

	if ctx.Err() == nil {
		r.awaited.Store(nil)
	}
	return err
}

func (r *reader) lookAtLock(ctx context.Context, from target) (backends.Lock, error) {
	if from.LockErr != nil {
		return backends.Lock{}, fmt.Errorf("checking the lock: %w", from.LockErr)
	}

	pauses := backoff{loader: r.loader, location: from.location}
	lock, err := retry(ctx, pauses, func() (backends.Lock, error) { return r.loader.Drivers.Lock(ctx, from.Source) })
	if errors.Is(err, fault.ErrUsage) && fault.AdviceOf(err) == nil {
		err = fault.HintWith(err, "%s reads the state without looking", fault.Option{Name: "if_locked", Value: "ignore"})
	}
	if err != nil {
		return lock, fmt.Errorf("checking the lock: %w", err)
	}

	if lock.Caveat != "" && from.spec.IfLocked != AutoLock {
		r.loader.Notes.Warnf("%s", lock.Caveat)
	}
	return lock, nil
}

// describeLock says who has held a lock since when, as far as that is known.
func describeLock(lock backends.Lock) string {
	text := "locked"
	if lock.Who != "" {
		text += " by " + lock.Who
	}
	if !lock.Since.IsZero() {
		text += " since " + lock.Since.UTC().Format(time.RFC3339)
	}
	if lock.Operation != "" {
		text += " (" + lock.Operation + ")"
	}
	return text
}

// waitExpired is the error for a wait that outlasted its time limit.
func waitExpired(lock backends.Lock, timeout error) error {
	return fault.HintWith(fault.New(backends.ErrLocked, "still %s: %s", describeLock(lock), timeout.Error()),
		"raise %s to wait for the apply. If no run holds the lock, `terraform force-unlock` frees it. "+
			"TFOUT_IF_LOCKED=ignore reads what is stored now, as a provisioner of that apply must, "+
			"though it gets the outputs from before",
		fault.Named("timeout"))
}
