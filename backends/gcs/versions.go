package gcs

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
)

var errVersioningOff = fault.Hint(
	fault.New(backends.ErrNoHistory, "the bucket keeps no earlier versions of this state"),
	"turn on the bucket's object versioning")

// versions lists every generation before it gives the first, since GCS cannot list the newest first.
func versions(ctx context.Context, config backends.Config, yield func(backends.Version) bool) error {
	states, err := generations(ctx, config, objectName(config))
	if err != nil {
		return err
	}
	locks, err := generations(ctx, config, lockName(config))
	if err != nil {
		return err
	}

	isKept := func(object listedObject) bool { return !object.TimeDeleted.IsZero() }
	if len(states) == 1 && !slices.ContainsFunc(slices.Concat(states, locks), isKept) {
		return errVersioningOff
	}

	log := connect.LockLog{
		Locks: func(yield func(connect.PastLock, error) bool) {
			for _, lock := range locks {
				if !yield(connect.PastLock{ID: lock.Generation, Taken: lock.TimeCreated, Released: lock.TimeDeleted}, nil) {
					return
				}
			}
		},
		Read: func(generation string) (backends.Lock, error) { return lockFile(ctx, config, generation) },
	}
	written := func(yield func(backends.Version, error) bool) {
		for _, state := range states {
			if state.Size != "0" && !yield(backends.Version{ID: state.Generation, Written: state.TimeCreated}, nil) {
				return
			}
		}
	}
	return log.Attribute(written, yield)
}

// generations returns one object's, newest first.
func generations(ctx context.Context, config backends.Config, name string) ([]listedObject, error) {
	listed, err := listObjects(ctx, config, url.Values{"prefix": {name}, "versions": {"true"}})
	listed = slices.DeleteFunc(listed, func(object listedObject) bool { return object.Name != name })

	// Google does not promise that a later generation has a higher number, so that only breaks a tie.
	slices.SortFunc(listed, func(a, b listedObject) int {
		return cmp.Or(b.TimeCreated.Compare(a.TimeCreated),
			cmp.Compare(generationNumber(b.Generation), generationNumber(a.Generation)))
	})
	return listed, err
}

// generationNumber is zero for text that is no number.
func generationNumber(generation string) int64 {
	number, _ := strconv.ParseInt(generation, 10, 64)
	return number
}
