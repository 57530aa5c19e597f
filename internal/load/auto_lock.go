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

// This file is `if_locked: auto`. It waits as `wait` does, but forgives a lock that cannot be seen, since most people
// never asked for the look.

const (
	// probeTime is how long the read waits for the look at the lock.
	probeTime = 2 * time.Second
	// lateProbeTime is how long the answer waits after that. A slow sign-in holds up both, and they then end together.
	lateProbeTime = 500 * time.Millisecond
)

// probe is the answer to one look at a lock.
type probe struct {
	lock backends.Lock
	err  error
}

// readWhenFree looks once, before the read. That is enough, since an apply would have to plan and write between two
// requests.
func (r *reader) readWhenFree(ctx context.Context, from target) *estate.State {
	probeCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	answers := make(chan probe, 1)
	go func() { answers <- r.probeLock(probeCtx, from) }()

	patience := probeTime
	if _, isSilent := r.loader.silentLocks.Load(from.Source.Backend); isSilent {
		patience = 0
	}

	var state *estate.State
	answer, isAnswered := awaitProbe(answers, patience)
	if !isAnswered {
		state = r.readWithRetries(ctx, from)
		answer, isAnswered = awaitProbe(answers, lateProbeTime)
	}
	if !isAnswered {
		answer.err = fmt.Errorf("no answer in %s", probeTime)
		r.loader.silentLocks.Store(from.Source.Backend, true)
	}

	if answer.err == nil && answer.lock.Blocks() {
		if err := r.waitWhile(ctx, from, answer.lock); err != nil {
			return from.failed(err)
		}
		return r.readWithRetries(ctx, from)
	}

	if state == nil {
		state = r.readWithRetries(ctx, from)
	}
	r.tellOfProbe(from, answer, state)
	return state
}

func awaitProbe(answers <-chan probe, patience time.Duration) (answer probe, isAnswered bool) {
	select {
	case answer = <-answers:
		return answer, true
	case <-time.After(patience):
		return probe{}, false
	}
}

// probeLock keeps trying a server that says it is busy. Any other fault gets one more try, since a server that cannot
// be reached is about to fail the read too.
func (r *reader) probeLock(ctx context.Context, from target) (answer probe) {
	defer fault.Recover(&answer.err)
	if from.LockErr != nil {
		return probe{err: from.LockErr}
	}

	pauses := backoff{loader: r.loader, location: from.location}
	for tries := 1; ; tries++ {
		answer.lock, answer.err = r.loader.Drivers.Lock(ctx, from.Source)
		mayPass := errors.Is(answer.err, backends.ErrTemporary) && (tries == 1 || fault.IsFromServer(answer.err))
		if !mayPass || pauses.wait(ctx, answer.err) != nil {
			return answer
		}
	}
}

// tellOfProbe says what was forgiven. Without s3:ListBucket, a denial is how S3 says that there is no lock.
func (r *reader) tellOfProbe(from target, answer probe, state *estate.State) {
	notes := r.loader.Notes
	switch {
	case answer.lock.Caveat != "":
		notes.Tracef("%s: %s", from.location, answer.lock.Caveat)
	case errors.Is(answer.err, backends.ErrNoLock), errors.Is(answer.err, backends.ErrDenied):
		notes.Tracef("%s: the lock was not checked: %v", from.location, answer.err)
	case answer.err != nil && state.Err == nil:
		notes.Warnf("%s: the lock could not be checked, so an apply may be running: %v; %s skips the look",
			from.location, answer.err, fault.Option{Name: "if_locked", Value: "ignore"})
	}
}
