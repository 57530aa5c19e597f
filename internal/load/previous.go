package load

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/ref"
	"github.com/tfout/tfout/outputs"
)

// This file finds the state before the last apply that changed something.

// readPrevious goes back run by run. It passes over those that are no apply, such as `state mv`, and those that wrote
// the same state again. So it errs towards an older state, and more changes.
func (r *reader) readPrevious(ctx context.Context, from target, now *estate.State) *estate.State {
	var previous *estate.State
	err := r.withVersions(ctx, from, func(versions iter.Seq2[backends.Version, error]) (err error) {
		previous, err = r.withFingerprint().goBack(ctx, from, now, versions)
		return err
	})
	if err != nil {
		return from.failed(err)
	}
	return previous
}

func (r *reader) goBack(
	ctx context.Context, from target, now *estate.State, versions iter.Seq2[backends.Version, error],
) (*estate.State, error) {
	after := now
	for run, err := range backends.Runs(versions) {
		if err == nil && after == now {
			err = r.checkIsNewest(ctx, from, now, run.After)
		}
		if err != nil {
			return nil, err
		}

		before := r.readVersion(ctx, from, run.Before.ID)
		if err := cmp.Or(before.Err, checkSameLineage(before, now)); err != nil {
			return nil, err
		}

		if run.After.Operation == "" || run.After.Operation == "apply" {
			isChanged, err := r.differ(ctx, from, run, before, after)
			if err != nil || isChanged {
				return before, err
			}
		}
		r.loader.Notes.Tracef("%s: version %s is not from an apply that changed something", from.location, run.After.ID)
		after = before
	}

	return nil, fault.Hint(fault.New(backends.ErrNoVersion, "the store has no version from before the last apply"),
		"name only the states that were just applied, and after a first apply give `none`, which counts everything as "+
			"new; "+baselineHint)
}

// checkIsNewest catches an apply between the read and the listing, whose start would be taken for that of the one
// before.
func (r *reader) checkIsNewest(ctx context.Context, from target, now *estate.State, newest backends.Version) error {
	serial, err := r.serialOf(ctx, from, newest)
	if err == nil && (now.Serial == nil || serial != *now.Serial) {
		err = fault.Hint(errors.New("the state changed while its history was read"),
			"run this again once the apply has ended")
	}
	return err
}

// differ is false for two versions that only spell the same thing differently. It reads them again to see, if that is
// possible.
func (r *reader) differ(ctx context.Context, from target, run backends.Run, before, after *estate.State) (bool, error) {
	isSame := func(a, b *estate.Value) bool {
		return a.Name == b.Name && a.Sensitive == b.Sensitive && bytes.Equal(a.JSON, b.JSON)
	}
	if !slices.EqualFunc(before.Values, after.Values, isSame) {
		return true, nil
	}

	old, current := estate.VisitorOf[*fingerprint](before).digests, estate.VisitorOf[*fingerprint](after).digests
	rewritten := map[string]bool{}
	for address, digest := range current {
		earlier, wasThere := old[address]
		if !wasThere {
			return true, nil
		}
		if earlier != digest {
			rewritten[address] = true
		}
	}
	if len(old) != len(current) || len(rewritten) == 0 {
		return len(old) != len(current), nil
	}

	again := r.withVisitors(func() estate.Visitor { return newCloseFingerprint(rewritten) })
	var reads sync.WaitGroup
	reads.Go(func() { before = again.readVersion(ctx, from, run.Before.ID) })
	after = again.readVersion(ctx, from, run.After.ID)
	reads.Wait()

	if err := cmp.Or(before.Err, after.Err); err != nil {
		return false, err
	}
	return !maps.Equal(estate.VisitorOf[*fingerprint](before).digests, estate.VisitorOf[*fingerprint](after).digests), nil
}

// fingerprint has a digest of each live instance of a state. Data sources are left out, since reading one changes
// nothing.
type fingerprint struct {
	digests map[string]uint64
	// only, if set, has the instances to digest. That is then of their meaning, which takes longer than that of their
	// bytes.
	only map[string]bool
	// names has the type and the name of each of those.
	names map[[2]string]bool
}

var fingerprintSeed = maphash.MakeSeed()

func newFingerprint() estate.Visitor { return &fingerprint{digests: map[string]uint64{}} }

func newCloseFingerprint(addresses map[string]bool) *fingerprint {
	f := &fingerprint{digests: map[string]uint64{}, only: addresses, names: map[[2]string]bool{}}
	for text := range addresses {
		address, err := ref.ParseAddress(text)
		if err != nil {
			f.names = nil
			break
		}
		f.names[[2]string{address.Type, address.Name}] = true
	}
	return f
}

// withFingerprint returns a reader that takes one, beside what it keeps anyway.
func (r *reader) withFingerprint() *reader {
	other := r.withVisitors(nil)
	other.newVisitors = func(entry estate.Entry) (visitors []estate.Visitor) {
		if r.newVisitors != nil {
			visitors = r.newVisitors(entry)
		}
		return append(visitors, newFingerprint())
	}
	return other
}

func (f *fingerprint) Want(resourceType, name string) bool {
	return f.names == nil || f.names[[2]string{resourceType, name}]
}

func (*fingerprint) Passed(string) bool { return false }

// ChecksAttributes makes it an estate.CheckingVisitor. A digest of bytes needs no check.
func (*fingerprint) ChecksAttributes() {}

func (f *fingerprint) Visit(resource outputs.Resource) error {
	switch {
	case resource.Data || resource.Deposed:
	case f.only == nil:
		f.digests[resource.Address] = maphash.Bytes(fingerprintSeed, resource.Attributes)
	case f.only[resource.Address]:
		if err := resource.Check(); err != nil {
			return err
		}
		f.digests[resource.Address] = maphash.Bytes(fingerprintSeed, jsonvalue.Meaning(resource.Values()))
	}
	return nil
}
