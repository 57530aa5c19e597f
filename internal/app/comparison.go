package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tfout/tfout/internal/change"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/inventory"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/planfile"
)

// This file reads what `since` and `plan` name, and gives each state its other moments.

// comparison is what one call compares its states with.
type comparison struct {
	// baseline and isAllNew cover every state. Otherwise each of bases is for one, as each of plans is.
	baseline *change.Baseline
	isAllNew bool
	bases    []base
	plans    []plan

	baseOf map[stateKey]*base
	planOf map[stateKey]*plan

	// The options are for hints.
	sinceOption, planOption fault.Option
}

// base is a config.Base whose file has been looked at. applied is set if that is a plan.
type base struct {
	config.Base
	applied *plan
}

type plan struct {
	config.PlanFile
	planfile.Sides
}

// stateKey is the same for a state before it is read and after.
type stateKey struct {
	number int
	name   string
}

func keyOf(entry estate.Entry) stateKey { return stateKey{entry.Number, entry.Name} }

func (c *comparison) hasBase() bool { return c.baseline != nil || c.isAllNew || len(c.bases) > 0 }

// newComparison reads the files first, so that a slip in one costs no request.
func (a App) newComparison(ctx context.Context, c config.Config) (*comparison, error) {
	compared := &comparison{
		baseOf: map[stateKey]*base{}, planOf: map[stateKey]*plan{},
		sinceOption: sinceOption(c.SinceVariable), planOption: planOption(c.PlanVariable),
	}
	for _, given := range c.Since {
		if err := compared.addBase(given, func() ([]byte, error) { return a.readWhole(ctx, c, given.File) }); err != nil {
			return nil, fmt.Errorf("since %s: %w", fault.Argument(cmp.Or(given.String(), "none")), err)
		}
	}
	if (compared.baseline != nil || compared.isAllNew) && len(c.Since) > 1 {
		return nil, fault.Usage("a baseline or `none` covers all the states, so `since` can have nothing beside it")
	}

	for _, file := range c.Plans {
		if file.Path == load.Stdin && c.ReadsStdin() {
			return nil, fault.Usage("standard input can be read only once")
		}
		parsed, err := a.readPlan(ctx, c, file.Path)
		if err != nil {
			return nil, err
		}
		sides, err := parsed.Sides()
		if err != nil {
			return nil, fmt.Errorf("plan %s: %w", fault.Argument(file.Path), err)
		}
		compared.plans = append(compared.plans, plan{file, sides})
	}
	return compared, nil
}

// addBase tells a baseline, a plan and a state apart by their contents.
func (c *comparison) addBase(given config.Base, read func() ([]byte, error)) error {
	if given.IsNow() && given.State == "" {
		c.isAllNew = true
		return nil
	}
	if given.File == "" || startsLikeState(given.File) {
		c.bases = append(c.bases, base{Base: given})
		return nil
	}

	text, err := read()
	switch {
	case err != nil:
		return err
	case change.IsBaseline(text):
		return c.setBaseline(given, text)
	case planfile.IsPlan(text), planfile.IsBinary(text):
		return c.addApplied(given, text)
	case !isRegular(given.File):
		return fault.Hint(fault.Usage("a pipe can give a baseline or a plan, and this is neither"),
			"save a state to a file first")
	}

	c.bases = append(c.bases, base{Base: given})
	return nil
}

func (c *comparison) setBaseline(given config.Base, text []byte) error {
	if given.State != "" {
		return fault.Usage("a baseline covers all the states, so it takes no name")
	}

	baseline, err := change.ParseBaseline(text)
	c.baseline = &baseline
	return err
}

func (c *comparison) addApplied(given config.Base, text []byte) error {
	parsed, err := planfile.Parse(text)
	if err != nil {
		return err
	}

	sides, err := parsed.Sides()
	c.bases = append(c.bases, base{given, &plan{config.PlanFile{State: given.State, Path: given.File}, sides}})
	return err
}

// assign finds the state that each base and plan is for. It returns the moments that are to be read with them.
func (c *comparison) assign(states []*estate.State) (map[*estate.State]load.Moment, error) {
	moments := map[*estate.State]load.Moment{}
	for i, given := range c.bases {
		state, err := stateFor(states, given.State, c.sinceOption)
		if err := cmp.Or(err, assignOnce(c.baseOf, state, &c.bases[i], c.sinceOption)); err != nil {
			return nil, err
		}
		if given.applied == nil {
			moments[state] = given.Moment
		}
	}

	for i, given := range c.plans {
		state, err := stateFor(states, given.State, c.planOption)
		if err := cmp.Or(err, assignOnce(c.planOf, state, &c.plans[i], c.planOption)); err != nil {
			return nil, err
		}
	}
	return moments, nil
}

func assignOnce[T any](assigned map[stateKey]*T, state *estate.State, value *T, option fault.Option) error {
	if state == nil {
		return nil
	}
	if assigned[keyOf(state.Entry)] != nil {
		return fault.Usage("`%s` is given twice for %s", option.Name, state.Label())
	}

	assigned[keyOf(state.Entry)] = value
	return nil
}

// witness is a visitor that holds a state to one of its plans.
type witness struct {
	*planfile.Witness
	plan *plan
}

func (c *comparison) newWitnesses(entry estate.Entry) (witnesses []estate.Visitor) {
	plans := []*plan{c.planOf[keyOf(entry)]}
	if given := c.baseOf[keyOf(entry)]; given != nil {
		plans = append(plans, given.applied)
	}

	for _, p := range plans {
		if p != nil {
			witnesses = append(witnesses, witness{p.NewWitness(), p})
		}
	}
	return witnesses
}

// witnessIn returns what has seen a state's resources and outputs. Of a state that is absent it has seen none.
func (p *plan) witnessIn(state *estate.State) *planfile.Witness {
	seen := p.NewWitness()
	for _, visitor := range state.Visitors {
		if found, isWitness := visitor.(witness); isWitness && found.plan == p {
			seen = found.Witness
		}
	}

	for _, value := range state.Values {
		seen.Outputs[value.OwnName] = value.JSON
	}
	return seen
}

func (p *plan) failure(state *estate.State, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, planfile.ErrStale) {
		err = fault.Hint(err, "make a new plan; once one is applied, give it as `since`")
	}
	return fmt.Errorf("plan %s, for %s: %w", fault.Argument(p.Path), state.Location, err)
}

// earlier returns each state as it was, or nil where it did not exist. One with no base is as it is now.
func (c *comparison) earlier(states []*estate.State, extra wanted) (then []*estate.State, err error) {
	then = make([]*estate.State, len(states))
	for i, state := range states {
		switch given := c.baseOf[keyOf(state.Entry)]; {
		case given == nil && !c.isAllNew:
			then[i], err = spare(state)
		case given == nil:
		case given.applied == nil:
			then[i], state.Earlier = state.Earlier, nil
		default:
			then[i], err = load.FromText(state, given.applied.Before(), extra.newVisitors(state.Entry))
			err = given.applied.failure(state, cmp.Or(err, given.applied.witnessIn(state).CheckWasApplied()))
		}
		if err != nil {
			return nil, err
		}
	}
	return then, nil
}

// planned returns each state as its plan would leave it, and as that plan found it.
func (c *comparison) planned(states []*estate.State, extra wanted) (after, before []*estate.State, err error) {
	after, before = make([]*estate.State, len(states)), make([]*estate.State, len(states))
	for i, state := range states {
		p := c.planOf[keyOf(state.Entry)]
		if p == nil {
			after[i], err = spare(state)
		} else {
			var beforeErr, afterErr error
			before[i], beforeErr = load.FromText(state, p.Before(), extra.newVisitors(state.Entry))
			after[i], afterErr = load.FromText(state, p.After(), extra.newVisitors(state.Entry))
			err = p.failure(state, cmp.Or(beforeErr, afterErr, p.witnessIn(state).CheckIsPending()))
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return after, before, nil
}

// spare returns nil for a state that is absent.
func spare(state *estate.State) (*estate.State, error) {
	if state.Err != nil {
		return nil, nil //nolint:nilerr // Any other failure has ended the call.
	}
	return inventory.Spare(state)
}

func spares(states []*estate.State) (copies []*estate.State, err error) {
	copies = make([]*estate.State, len(states))
	for i, state := range states {
		if copies[i], err = spare(state); err != nil {
			return nil, err
		}
	}
	return copies, nil
}
