package connect

import (
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/tfout/tfout/backends"
)

// PastLock is one version of a lock file, which a versioned bucket keeps after the run has deleted it.
type PastLock struct {
	ID string
	// Released is zero for a lock that is still held.
	Taken, Released time.Time
}

func (l PastLock) covers(moment time.Time) bool {
	return !moment.Before(l.Taken) && (l.Released.IsZero() || !moment.After(l.Released))
}

// LockLog is the evidence of runs in such a bucket: a version was written by the run whose lock was held at the time.
type LockLog struct {
	// Locks yields them newest first. It is read only as far back as the versions are.
	Locks iter.Seq2[PastLock, error]
	// Read returns what a lock's file says of its holder.
	Read func(id string) (backends.Lock, error)
}

// Attribute passes on a state's versions, which come newest first, each with the run that wrote it.
func (l LockLog) Attribute(versions iter.Seq2[backends.Version, error], yield func(backends.Version) bool) error {
	nextLock, stop := iter.Pull2(l.Locks)
	defer stop()
	reader := &lockReader{next: nextLock, read: l.Read, holders: map[string]backends.Lock{}}

	var newerWriters []string
	isNewest := true
	for version, err := range versions {
		if err != nil {
			return err
		}
		writers, err := reader.possibleWriters(version.Written)
		if err != nil {
			return err
		}

		// There are several if the store's clock is too coarse to tell, as S3's whole seconds can be.
		if len(writers) == 1 {
			holder := reader.holders[writers[0]]
			version.Run, version.Holder, version.Operation = writers[0], holder.Who, holder.Operation
		}
		version.EndsRun = !isNewest && areOtherRuns(writers, newerWriters)

		if !yield(version) {
			return nil
		}
		newerWriters, isNewest = writers, false
	}
	return nil
}

// areOtherRuns is false for two versions that were written with no lock, since one run may have written both.
func areOtherRuns(some, others []string) bool {
	isShared := func(id string) bool { return slices.Contains(others, id) }
	return len(some)+len(others) > 0 && !slices.ContainsFunc(some, isShared)
}

// lockReader walks back through the locks, in step with the versions.
type lockReader struct {
	next func() (PastLock, error, bool)
	read func(id string) (backends.Lock, error)
	// reached has the locks that were listed and may yet cover a version.
	reached []PastLock
	holders map[string]backends.Lock
}

// possibleWriters returns the IDs of the locks that were held at a moment, apart from those of plans.
func (r *lockReader) possibleWriters(moment time.Time) ([]string, error) {
	if err := r.goBackTo(moment); err != nil {
		return nil, err
	}

	var writers []string
	for _, lock := range r.reached {
		if !lock.covers(moment) {
			continue
		}

		holder, err := r.holder(lock.ID)
		if err != nil {
			return nil, err
		}
		if holder.Operation != backends.OperationPlan {
			writers = append(writers, lock.ID)
		}
	}
	return writers, nil
}

// goBackTo stops at the first lock that was taken before the moment, since any older one had been released by then.
func (r *lockReader) goBackTo(moment time.Time) error {
	for {
		r.reached = slices.DeleteFunc(r.reached, func(lock PastLock) bool { return lock.Taken.After(moment) })
		if len(r.reached) > 0 && r.reached[len(r.reached)-1].Taken.Before(moment) {
			return nil
		}

		lock, err, isListed := r.next()
		if !isListed || err != nil {
			return err
		}
		r.reached = append(r.reached, lock)
	}
}

// holder is unknown if the file has expired or is denied. The lock's times are evidence all the same.
func (r *lockReader) holder(id string) (backends.Lock, error) {
	if holder, isKnown := r.holders[id]; isKnown {
		return holder, nil
	}

	holder, err := r.read(id)
	if err != nil && !errors.Is(err, backends.ErrNotFound) && !errors.Is(err, backends.ErrDenied) {
		return backends.Lock{}, err
	}
	r.holders[id] = holder
	return holder, nil
}
