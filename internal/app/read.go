package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/outputs"
)

// States is every state of a call, as read and as chosen from. The two lists are in the same order.
type States struct {
	Loaded    []load.Loaded
	Selection query.Selection

	// visitors has what was kept of each one's resources.
	visitors []*stateVisitor
}

// Read reads the states and applies the filters. A state with no outputs is an error, unless that is allowed.
func (a App) Read(ctx context.Context, c config.Config) (States, error) {
	return a.read(ctx, c, wanted{}, func(states []*query.State) error {
		err := cmp.Or(query.CheckNamesAcrossGroups(states), checkSomethingLeft(c, states))
		for _, state := range states {
			err = cmp.Or(err, state.CheckNotEmpty())
		}
		return err
	})
}

// read applies the contract and the filters. check sees the states before any filter has, and may be nil.
func (a App) read(
	ctx context.Context, c config.Config, extra wanted, check func([]*query.State) error,
) (States, error) {
	read, err := a.readUnfiltered(ctx, c, extra)
	if err != nil {
		return States{}, err
	}
	states := read.Selection.States

	hostVariables := c.Hosts.Variables()
	for _, visitor := range read.visitors {
		if visitor.collector != nil {
			hostVariables = append(hostVariables, visitor.collector.DeclaredVariables()...)
		}
	}

	verdict, err := query.CheckContract(states, c.Filter, hostVariables...)
	err = cmp.Or(err, verdict.Err())
	if err == nil && check != nil {
		err = check(states)
	}
	if err != nil {
		return States{}, err
	}
	read.Selection, err = query.Select(states, c.Filter, hostVariables...)
	return read, err
}

// readUnfiltered makes the one pass over each state. Its Selection has the states, and nothing chosen.
func (a App) readUnfiltered(ctx context.Context, c config.Config, extra wanted) (States, error) {
	visitors := newVisitors(c, extra)
	loaded, err := a.load(ctx, c, visitors)
	if err != nil {
		return States{}, err
	}

	read := States{Loaded: loaded}
	states := make([]*query.State, len(loaded))
	for i, state := range loaded {
		visitor := visitors.of(state.Spec)
		states[i], read.visitors = queryState(c, state, visitor.finder), append(read.visitors, visitor)
	}

	read.Selection.States, err = query.WithAttributes(states, c.Filter.Attributes)
	return read, err
}

func (a App) load(ctx context.Context, c config.Config, visitors *visitors) ([]load.Loaded, error) {
	request, done := a.newRequest(c)
	defer done()

	request.NewVisitor = visitors.start
	loaded, err := a.Loader.Read(ctx, request)
	for _, state := range loaded {
		a.Trace(fmt.Sprintf("read %s (credential: %s)", state.Location, cmp.Or(state.Credential, "none")))
	}
	return loaded, err
}

func queryState(c config.Config, loaded load.Loaded, finder *query.Finder) *query.State {
	spec := loaded.Spec
	state := &query.State{
		Name: spec.Name, Group: spec.Group, Policy: c.States[spec.Entry].Policy, Jump: c.States[spec.Entry].Jump,
		Location: loaded.Location, Outputs: loaded.Outputs,
		Finder: finder, OutputsOnly: loaded.OutputsOnly, HasResources: loaded.HasResources,
	}
	if spec.IsMatch {
		state.Pattern = spec.Entry + 1
	}
	return state
}

// checkSomethingLeft fails if patterns and `optional` have left no output at all. A state that was named outright has
// its own check.
func checkSomethingLeft(c config.Config, states []*query.State) error {
	answersForItself := func(state *query.State) bool { return state.HasValues() || state.Pattern == 0 }
	if slices.ContainsFunc(states, answersForItself) || allowsEmpty(c) {
		return nil
	}
	return fault.HintWith(fault.New(outputs.ErrNoOutput, "nothing is left: every state is absent or has no outputs"),
		"%s accepts that", fault.TurnOn("allow_empty"))
}

func allowsEmpty(c config.Config) bool {
	return !slices.ContainsFunc(c.States, func(state config.State) bool { return !state.Policy.AllowEmpty })
}
