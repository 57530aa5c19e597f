package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
)

// This file reads a state as it once was.

// baselineHint is the way out wherever a store's history is not enough.
const baselineHint = "a baseline needs no history: save one with `tfout inventory --format baseline -o FILE`, " +
	"and give that as `since` after the next apply"

// readAt reads the version that the spec's `at` names.
func (r *reader) readAt(ctx context.Context, from target) *estate.State {
	var now *estate.State
	if from.spec.At.IsPrevious {
		now, from = r.withVisitors(newFingerprint).readNow(ctx, from)
		if now.Err != nil {
			return now
		}
	} else {
		// It may be locked, damaged or deleted, which is just when an earlier version is wanted.
		now = r.withVisitors(nil).readWithRetries(ctx, from)
	}

	state := r.readEarlier(ctx, from, from.spec.At, now)
	if state.Err == nil {
		state.Err = cmp.Or(r.checkFile(from), checkLineage(from.spec, state.Lineage))
	}
	inheritMarks(state, now)
	return state
}

// inheritMarks is for an output that was marked only later, and may well have had the same value before.
func inheritMarks(earlier, now *estate.State) {
	isMarked := map[string]bool{}
	for _, value := range now.Values {
		isMarked[value.OwnName] = value.Sensitive
	}
	for _, value := range earlier.Values {
		value.Sensitive = value.Sensitive || isMarked[value.OwnName]
	}
}

// readSince sets what a state is to be compared with. Its failure is the state's own.
func (r *reader) readSince(ctx context.Context, from target, now *estate.State) error {
	earlier := r.readEarlier(ctx, from, from.spec.Since, now)
	if err := cmp.Or(earlier.Err, checkSameLineage(earlier, now)); err != nil {
		// It must not pass for a state that was never applied.
		if IsAbsent(err) {
			err = fault.WithAdvice(fault.New(backends.ErrNoVersion, "%s", err.Error()), fault.AdviceOf(err))
		}
		return fmt.Errorf("since %s: %w", from.spec.Since, err)
	}

	now.Earlier = earlier
	return nil
}

// readEarlier needs the current state only for `previous`, and then with its fingerprint.
func (r *reader) readEarlier(ctx context.Context, from target, moment Moment, now *estate.State) *estate.State {
	switch {
	case moment.IsPrevious:
		return r.readPrevious(ctx, from, now)
	case moment.File != "":
		return r.readSaved(ctx, from, moment.File)
	case moment.ID != "":
		return r.readVersion(ctx, from, moment.ID)
	}

	id, err := r.findVersion(ctx, from, moment)
	if err != nil {
		return from.failed(err)
	}
	return r.readVersion(ctx, from, id)
}

// readVersion looks at no lock, since an earlier version does not change.
func (r *reader) readVersion(ctx context.Context, from target, id string) *estate.State {
	from.Source.Version = id
	state := r.readWithRetries(ctx, from)
	state.Version, state.Identity = id, from.identity+"@"+id

	if errors.Is(state.Err, backends.ErrNoVersion) && fault.AdviceOf(state.Err) == nil {
		state.Err = fault.Hint(state.Err, "`tfout history` lists those that it has")
	}
	return state
}

// readSaved takes the state's own keys, since a copy of it is encrypted in the same way.
func (r *reader) readSaved(ctx context.Context, from target, path string) *estate.State {
	saved, err := r.loader.findFile(from.spec, path)
	if err != nil {
		return from.failed(err)
	}

	saved.Config = from.Config
	state := r.readWithRetries(ctx, saved)
	state.Location, state.Version, state.Identity = from.location, path, from.identity+"@"+saved.identity
	return state
}

// findVersion goes from the newest version back, to the first that has a serial or is old enough.
func (r *reader) findVersion(ctx context.Context, from target, moment Moment) (id string, err error) {
	err = r.withVersions(ctx, from, func(versions iter.Seq2[backends.Version, error]) error {
		for version, err := range versions {
			if err != nil {
				return err
			}

			order, err := r.compareVersion(ctx, from, version, moment)
			switch {
			case err != nil:
				return err
			case order == 0, order < 0 && moment.Serial == nil:
				id = version.ID
				return nil
			case order < 0:
				return errNoVersion(moment)
			}
		}
		return errNoVersion(moment)
	})
	return id, err
}

// compareVersion is below zero for a version that is older than a moment.
func (r *reader) compareVersion(
	ctx context.Context, from target, version backends.Version, moment Moment,
) (int, error) {
	if moment.Serial != nil {
		serial, err := r.serialOf(ctx, from, version)
		return cmp.Compare(serial, *moment.Serial), err
	}

	if named, err := time.Parse(time.RFC3339Nano, version.ID); err == nil && named.Equal(moment.Time) {
		return 0, nil
	}
	if version.Written.IsZero() {
		return 0, fault.Hint(fault.New(backends.ErrNoVersion, "the store does not say when its earlier version was written"),
			"name it by its serial, which `tfout history` shows")
	}

	// That is how times are shown, and so how they are typed.
	return version.Written.Truncate(time.Second).Compare(moment.Time), nil
}

// serialOf reads the start of the version, unless the store knows.
func (r *reader) serialOf(ctx context.Context, from target, version backends.Version) (uint64, error) {
	if version.Serial != nil {
		return *version.Serial, nil
	}

	start := r.withVisitors(nil)
	start.stopsEarly = true
	state := start.readVersion(ctx, from, version.ID)
	switch {
	case state.Err != nil:
		return 0, fmt.Errorf("version %s: %w", version.ID, state.Err)
	case state.Serial == nil:
		return 0, fmt.Errorf("version %s has no serial", version.ID)
	}
	return *state.Serial, nil
}

func errNoVersion(moment Moment) error {
	what := "has " + moment.String()
	if moment.Serial == nil {
		what = "is as old as " + moment.String()
	}
	return fault.Hint(fault.New(backends.ErrNoVersion, "no version in the store %s", what), "`tfout history` lists them")
}

// withVersions starts over after a fault that may pass, since a listing cannot be resumed.
func (r *reader) withVersions(
	ctx context.Context, from target, use func(iter.Seq2[backends.Version, error]) error,
) error {
	pauses := backoff{loader: r.loader, location: from.location}
	_, err := retry(ctx, pauses, func() (any, error) { return nil, use(r.loader.Drivers.Versions(ctx, from.Source)) })

	switch {
	case errors.Is(err, backends.ErrUnknownRun):
		return fault.Hint(err, "give the serial from before the apply instead, which `tfout history` lists; "+baselineHint)
	case errors.Is(err, backends.ErrNoHistory):
		return fault.Hint(err, strings.TrimPrefix(fault.HintOf(err, fault.AsFlag)+"; "+baselineHint, "; "))
	}
	return err
}

// withVisitors returns a reader that keeps something else of the resources. With nil it keeps nothing.
func (r *reader) withVisitors(newVisitor func() estate.Visitor) *reader {
	other := &reader{loader: r.loader, onlyFiles: r.onlyFiles, watch: r.watch}
	if newVisitor != nil {
		other.newVisitors = func(estate.Entry) []estate.Visitor { return []estate.Visitor{newVisitor()} }
	}
	return other
}

// checkSameLineage passes input that has none.
func checkSameLineage(earlier, now *estate.State) error {
	if earlier.Lineage == "" || now.Lineage == "" || earlier.Lineage == now.Lineage {
		return nil
	}
	return fault.Hint(
		fmt.Errorf("its lineage was %s then, and is %s now, so that is another state", earlier.Lineage, now.Lineage),
		"if the state was made anew, `none` counts everything as new")
}
