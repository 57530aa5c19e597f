package app

import (
	"cmp"
	"context"

	"github.com/tfout/tfout/internal/change"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/load"
)

// This file has the jobs that look at other moments than now.

// Diff is a difference, and what it is between.
type Diff struct {
	change.Difference
	// IsPlanned is true if it is still to happen.
	IsPlanned bool
}

// Diff compares the states with the config's base, or else with its plans.
func (a App) Diff(ctx context.Context, c config.Config) (Diff, error) {
	if (len(c.Since) > 0) == (len(c.Plans) > 0) {
		return Diff{}, fault.HintWith(fault.Usage("a diff needs exactly one of `since` and `plan`"),
			"%s shows what the last apply changed", fault.Option{Name: "since", Value: load.Previous})
	}

	loaded, err := a.loadForInventory(ctx, c, toCompare)
	if err != nil {
		return Diff{}, err
	}
	describer := describer{c, loaded.plan, true}
	now, err := loaded.describeNow(describer)
	if err != nil {
		return Diff{}, err
	}
	others, err := describer.describeOthers(loaded.comparison, loaded.states, loaded.wanted)
	if err != nil {
		return Diff{}, err
	}

	diff := Diff{IsPlanned: len(c.Plans) > 0}
	if diff.IsPlanned {
		diff.Difference, err = others.pending(now)
	} else {
		diff.Difference, err = others.since(now)
	}
	if err == nil && diff.IsEmpty() {
		// A slip in a rule or a name matches nothing at either moment, and must not pass for "no change".
		_, err = a.quiet().build(c, loaded, nil)
	}

	a.warnOfDoubts(diff.Difference)
	return diff, err
}

func (a App) quiet() App {
	a.Notes = nil
	return a
}

// Baseline returns the record that a later call can take as its base, and the states that it is of.
func (a App) Baseline(ctx context.Context, c config.Config) ([]byte, []*estate.State, error) {
	c.Since, c.Plans = nil, nil
	loaded, err := a.loadForInventory(ctx, c, toCompare)
	if err != nil {
		return nil, nil, err
	}
	now, err := loaded.describeNow(describer{c, loaded.plan, true})
	if err != nil {
		return nil, nil, err
	}

	// It must be of an inventory that a play could have run on.
	if _, err := a.quiet().build(c, loaded, nil); err != nil {
		return nil, nil, err
	}
	text, err := change.EncodeBaseline(now.states)
	return text, loaded.states, err
}

// comparedInventory has the groups of what has changed and what is about to.
func (a App) comparedInventory(ctx context.Context, c config.Config) (Inventory, error) {
	loaded, err := a.loadForInventory(ctx, c, toCompare)
	if err != nil {
		return Inventory{}, err
	}
	others, err := describer{c, loaded.plan, false}.describeOthers(loaded.comparison, loaded.states, loaded.wanted)
	if err != nil {
		return Inventory{}, err
	}

	// A baseline was written with no secret released, so what it is compared with must be too.
	var strictNow *side
	if others.baseline != nil && releasesAnything(c) {
		now, err := loaded.describeNow(describer{c, loaded.plan, true})
		if err != nil {
			return Inventory{}, err
		}
		strictNow = &now
	}

	var changed, pending change.Difference
	built, err := a.build(c, loaded, func(now side) (err error) {
		if others.hasBase() {
			changed, err = others.since(*cmp.Or(strictNow, &now))
		}
		if err == nil && len(others.plans) > 0 {
			pending, err = others.pending(now)
		}
		// The other moments are as large as the inventory that is still to be built.
		others.then, others.after, others.before = side{}, side{}, side{}
		if others.baseline != nil {
			*others.baseline = change.Baseline{}
		}
		return err
	})

	if err == nil && others.hasBase() {
		err = built.AddChanges(changed, loaded.states)
	}
	if err == nil && len(others.plans) > 0 {
		err = built.AddLeaving(pending, loaded.states)
	}
	if !changed.IsEmpty() || !pending.IsEmpty() {
		// As after a destroy, when there is still something to clean up.
		built.Empty = nil
	}

	a.warnOfDoubts(changed)
	return built, err
}

// History lists the versions of the config's one state, newest first. A limit of zero is none.
func (a App) History(ctx context.Context, c config.Config, limit int) (*estate.State, error) {
	checkIsOne := func(states []*estate.State) (map[*estate.State]load.Moment, error) {
		if len(states) == 1 {
			return nil, nil
		}
		return nil, fault.Hint(fault.Usage("a history is of one state, and there are %d", len(states)),
			"give one as the source; `tfout states` lists them")
	}

	states, err := a.load(ctx, c, load.Request{Purpose: load.History, MaxVersions: limit, Since: checkIsOne})
	if err != nil {
		return nil, err
	}
	return states[0], states[0].Locate(states[0].Err)
}
