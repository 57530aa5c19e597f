package app

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tfout/tfout/internal/change"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/inventory"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/planfile"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/internal/secrets"
)

// This file describes the states of one moment, and compares two moments.

// side is the states of a call at one moment, in the call's order. One that did not exist then is nil.
type side struct {
	states []*change.State
	// judge is nil for a baseline.
	judge *secrets.Judge
}

// describer turns states into a side.
type describer struct {
	config.Config
	plan inventory.Plan
	// isStrict keeps secrets apart even if they are released, as a diff and a baseline must.
	isStrict bool
}

// describe uses the states up.
func (d describer) describe(states []*estate.State) (side, error) {
	existing := slices.DeleteFunc(slices.Clone(states), func(state *estate.State) bool { return state == nil })
	for _, state := range existing {
		if d.isStrict && state.Sensitive == estate.ReleaseAll {
			state.Sensitive = estate.NotChosen
		}
	}

	selection, err := query.SelectAtAnotherMoment(existing, d.Filter)
	if err != nil {
		return side{}, err
	}
	snapshot, err := inventory.TakeSnapshot(inventory.Input{Plan: d.plan, Selection: selection})
	if err != nil {
		return side{}, err
	}

	if d.isStrict && releasesAnything(d.Config) {
		setReleasedApart(snapshot, selection.Judge)
	}
	return newSide(states, selection, snapshot), nil
}

func releasesAnything(c config.Config) bool {
	return len(c.Filter.Release) > 0 || slices.ContainsFunc(c.States, func(spec load.Spec) bool {
		return spec.Sensitive == estate.ReleaseAll || len(spec.Release) > 0
	})
}

// setReleasedApart is for hosts from a secret output, whose variables have lost their marks.
func setReleasedApart(snapshot inventory.Snapshot, judge *secrets.Judge) {
	for _, hosts := range snapshot {
		for i := range hosts {
			hosts[i].SetApart(side{judge: judge}.mayHoldSecret)
		}
	}
}

func newSide(states []*estate.State, selection query.Selection, snapshot inventory.Snapshot) side {
	described := map[*estate.State]*change.State{}
	for _, state := range selection.States {
		described[state] = &change.State{
			Name: state.Ref().String(), Lineage: state.Lineage, Serial: state.Serial, Hosts: snapshot[state],
		}
	}
	for _, value := range selection.Chosen {
		state := described[value.From]
		state.Outputs = append(state.Outputs,
			change.Output{Name: value.String(), OwnName: value.OwnName, Value: value.JSON, IsSecret: value.IsSecret()})
	}

	s := side{states: make([]*change.State, len(states)), judge: selection.Judge}
	for i, state := range states {
		s.states[i] = described[state]
	}
	return s
}

func (s side) mayHoldSecret(name string, value json.RawMessage) bool {
	decoded, _ := jsonvalue.Decode(value)
	return s.judge != nil && s.judge.Variable(nil, name, decoded) != nil
}

func compare(pairs []change.Pair, a, b side) change.Difference {
	return change.Compare(pairs, func(name string, value json.RawMessage) bool {
		return a.mayHoldSecret(name, value) || b.mayHoldSecret(name, value)
	})
}

// others is the moments that a call compares with now.
type others struct {
	*comparison
	// states are those of now, which the sides follow in their order.
	states []*estate.State
	// then is for a base that is no baseline. after and before are for the plans.
	then, after, before side
}

// describeOthers must come before anything judges the states, or builds from them.
func (d describer) describeOthers(c *comparison, states []*estate.State, extra wanted) (others, error) {
	o := others{comparison: c, states: states}
	if c.hasBase() && c.baseline == nil {
		then, err := c.earlier(states, extra)
		if err != nil {
			return others{}, err
		}
		if o.then, err = d.describe(then); err != nil {
			return others{}, fmt.Errorf("in the earlier state: %w", err)
		}
	}
	if len(c.plans) == 0 {
		return o, nil
	}

	after, before, err := c.planned(states, extra)
	if err != nil {
		return others{}, err
	}
	var beforeErr error
	o.after, err = d.describe(after)
	o.before, beforeErr = d.describe(before)
	if err := cmp.Or(err, beforeErr); err != nil {
		return others{}, fmt.Errorf("in the plan: %w", err)
	}
	return o, nil
}

// since returns what has changed up to now.
func (o others) since(now side) (change.Difference, error) {
	if o.baseline != nil {
		pairs, err := o.baseline.Pairs(now.states)
		if err != nil {
			return change.Difference{}, err
		}
		return compare(pairs, side{}, now), nil
	}

	pairs := make([]change.Pair, len(o.states))
	for i, state := range o.states {
		given := o.baseOf[keyOf(state.Entry)]
		pairs[i] = change.Pair{Then: o.then.states[i], Now: now.states[i], IsUntouched: given == nil}
		if given != nil && given.applied != nil {
			pairs[i].Applied = given.applied.Forecast()
		}
	}
	return compare(pairs, o.then, now), nil
}

// pending returns what the plans would change.
func (o others) pending(now side) (change.Difference, error) {
	pairs := make([]change.Pair, len(o.states))
	for i, state := range o.states {
		p := o.planOf[keyOf(state.Entry)]
		pairs[i] = change.Pair{Then: now.states[i], Now: o.after.states[i], IsUntouched: p == nil}
		if p == nil {
			continue
		}

		pairs[i].Pending = p.Forecast()
		if reference := change.FirstStranger(o.before.states[i], now.states[i]); reference != "" {
			return change.Difference{}, p.failure(state, fmt.Errorf("%w: %s differs", planfile.ErrStale, reference))
		}
	}
	return compare(pairs, now, o.after), nil
}

func (a App) warnOfDoubts(d change.Difference) {
	if len(d.Doubtful) > 0 {
		a.Notes.Warnf("a state does not always show that a machine of type %s was replaced; the plan that was applied does, "+
			"so give that as `since`", fault.List(d.Doubtful))
	}
}
