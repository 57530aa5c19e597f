package query

import (
	"errors"
	"slices"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/outputs"
)

// This file refuses an answer that would be empty, or ambiguous, and look like success.

// CheckNotEmpty fails for a state with no outputs, unless that is allowed.
func CheckNotEmpty(state *estate.State) error {
	if len(state.Values) > 0 || state.AllowEmpty || state.IsMatch {
		return nil
	}

	err := state.Locate(fault.New(outputs.ErrNoOutput, "the state has no outputs"))
	if state.HasResources {
		return fault.HintWith(err, "it has resources, which `tfout list --resources` shows; %s accepts it",
			fault.TurnOn("allow_empty"))
	}
	return fault.HintWith(err, "it may be destroyed, not yet applied, or the wrong workspace; %s accepts it",
		fault.TurnOn("allow_empty"))
}

// CheckSomethingLeft fails if patterns and `optional` have left no output at all. A state that was named outright has
// its own check.
func (s Selection) CheckSomethingLeft() error {
	answersForItself := func(state *estate.State) bool { return len(state.Values) > 0 || !state.IsMatch }
	if slices.ContainsFunc(s.States, answersForItself) || s.AllowsEmpty() {
		return nil
	}
	return fault.HintWith(fault.New(outputs.ErrNoOutput, "nothing is left: every state is absent or has no outputs"),
		"%s accepts that", fault.TurnOn("allow_empty"))
}

// AllowsEmpty is true if every state may have nothing to give.
func (s Selection) AllowsEmpty() bool {
	mustGive := func(state *estate.State) bool { return !state.AllowEmpty }
	return !slices.ContainsFunc(s.States, mustGive) && !slices.ContainsFunc(s.Absent, mustGive)
}

// CheckNotAllExcluded fails if the filters left nothing of a state that had something to give.
func (s Selection) CheckNotAllExcluded() error {
	mustGive := func(state *estate.State) bool { return len(state.Values) > 0 && !state.AllowEmpty }
	if len(s.Chosen) > 0 || !slices.ContainsFunc(s.States, mustGive) {
		return nil
	}
	return fault.HintWith(s.Locate(fault.New(outputs.ErrNoOutput, "every output is excluded")),
		"%s accepts that", fault.TurnOn("allow_empty"))
}

// CheckNamesAcrossGroups is for every route but the inventory, which alone keeps groups apart.
func (s Selection) CheckNamesAcrossGroups() error {
	describe := func(state *estate.State) string {
		if state.Group == "" {
			return "no group"
		}
		return "group " + state.Group
	}

	firsts := map[string]*estate.State{}
	for _, state := range s.States {
		if first := firsts[state.Name]; first != nil && state.Name != "" {
			return fault.Hint(
				fault.Usage("two states are named %q, one in %s and one in %s", state.Name, describe(first), describe(state)),
				"only an inventory keeps groups apart; pass one pattern as the source, or several as prod=PATTERN dev=PATTERN")
		}
		firsts[state.Name] = state
	}
	return nil
}

// ErrNoResources is input that cannot have resources, as against a state that lacks one.
var ErrNoResources = errors.New("no resources")

// CheckHasResources fails for input that holds outputs alone.
func CheckHasResources(state *estate.State) error {
	if !state.OutputsOnly {
		return nil
	}
	return fault.Hint(
		state.Locate(fault.Mark(outputs.ErrNoOutput, fault.New(ErrNoResources, "this has outputs, and no resources"))),
		"`output -json` and a token that may read only outputs give none; read the state itself")
}
