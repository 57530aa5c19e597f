// Package query chooses among the outputs of states that have been read, merges them, and finds values in them. It
// reads nothing itself.
package query

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/outputs"
)

// Filter is what one state, or a whole call, asks for. It applies in the order of its fields.
type Filter struct {
	Attributes    []Attribute
	Expect        []Expectation
	Only, Exclude []string
	// Release names secrets to deliver, and selects nothing.
	Release []string
}

// Policy says what one state gives.
type Policy struct {
	Filter
	// Prefix goes before the name of each output, after Filter has been applied.
	Prefix string
	// Sensitive releases every secret.
	Sensitive bool
	// IgnoresRelease is true where `sensitive: false` beats Release.
	IgnoresRelease bool
	// AllowEmpty accepts a state that has no outputs.
	AllowEmpty bool
}

// State is one state's outputs, and what is wanted of them.
type State struct {
	Policy
	// Name, if set, is what the outputs nest under. Location names the state for people.
	Name, Location string
	Outputs        []outputs.Output
	// Group is the inventory group that the state belongs to, and Jump the host that its own are behind, if any.
	Group, Jump string
	// Pattern is the same, and not zero, for the matches of one pattern. They share their Policy, whose filter need
	// only fit one of them, and any of them may have no outputs.
	Pattern int

	// Finder has searched the resources for what AddressesFor gave. OutputsOnly is true if there could be none.
	Finder                    *Finder
	OutputsOnly, HasResources bool
	// callAttributes are the call's attributes that were found here. They take neither the name nor the prefix.
	callAttributes []outputs.Output
	// planned is set if Outputs are a plan's.
	planned map[string]planned
}

// HasValues is true for a state that has an output, or gave an attribute.
func (s *State) HasValues() bool { return len(s.Outputs) > 0 || len(s.callAttributes) > 0 }

// Label is the state's name if it has one, and else its location.
func (s *State) Label() string { return cmp.Or(s.Name, s.Location) }

// CheckNotEmpty fails for a state with no outputs, unless that is allowed.
func (s *State) CheckNotEmpty() error {
	if s.HasValues() || s.AllowEmpty || s.Pattern != 0 {
		return nil
	}

	err := fault.New(outputs.ErrNoOutput, "%s: the state has no outputs", s.Location)
	if s.HasResources {
		return fault.HintWith(err, "it has resources, which `tfout list --resources` shows; %s accepts it",
			fault.TurnOn("allow_empty"))
	}
	return fault.HintWith(err, "it may be destroyed, not yet applied, or the wrong workspace; %s accepts it",
		fault.TurnOn("allow_empty"))
}

// Output is an output under the name that the call knows it by, and the state that it came from.
type Output struct {
	outputs.Output
	From *State
	// Withheld is true for a sensitive output that nothing has released.
	Withheld bool
	// prefixLength is how much of Name is its state's prefix.
	prefixLength int
}

// Selection is what a call chose among its states.
type Selection struct {
	States []*State
	// Chosen is in order of name. A name appears once for each state that has it.
	Chosen []Output
	// released is the call's Release.
	released []string
}

// Select applies each state's own filter and prefix, and then the call's filter. The states have been through
// WithAttributes. hostVariables are the further names that Release may have.
func Select(states []*State, call Filter, hostVariables ...string) (Selection, error) {
	selection := Selection{States: states, released: call.Release}
	for siblings := range byPattern(states) {
		chosen, err := choose(siblings, hostVariables)
		if err != nil {
			return Selection{}, Selection{States: siblings}.Locate(err)
		}
		if selection.Chosen == nil {
			selection.Chosen = chosen
		} else {
			selection.Chosen = append(selection.Chosen, chosen...)
		}
	}
	for _, state := range states {
		selection.Chosen = append(selection.Chosen, state.wrap(state.callAttributes, "")...)
	}
	slices.SortStableFunc(selection.Chosen, byName)

	chosen, err := call.apply(selection.Chosen)
	if err == nil && len(call.Release) > 0 {
		err = checkRelease(call.Release, selection.All(), hostVariables)
	}
	if err != nil {
		return Selection{}, selection.Locate(err)
	}
	selection.Chosen = release(chosen, call.Release)
	return selection, nil
}

func byName(a, b Output) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// all returns every output of the state, without its prefix.
func (s *State) all() []Output { return release(s.wrap(s.Outputs, s.Name), s.Release) }

func (s *State) wrap(list []outputs.Output, namespace string) []Output {
	wrapped := make([]Output, len(list))
	for i, stored := range list {
		stored.Namespace = namespace
		wrapped[i] = Output{Output: stored, From: s, Withheld: stored.Sensitive && !s.Sensitive}
	}
	return wrapped
}

// byPattern yields the matches of each pattern together, and each other state alone.
func byPattern(states []*State) iter.Seq[[]*State] {
	return func(yield func([]*State) bool) {
		for len(states) > 0 {
			count := 1
			for count < len(states) && states[0].Pattern != 0 && states[count].Pattern == states[0].Pattern {
				count++
			}
			if !yield(states[:count]) {
				return
			}
			states = states[count:]
		}
	}
}

func choose(siblings []*State, hostVariables []string) ([]Output, error) {
	all := siblings[0].all()
	for _, state := range siblings[1:] {
		all = append(all, state.all()...)
	}

	chosen, err := siblings[0].apply(all)
	err = cmp.Or(err, checkRelease(siblings[0].Release, all, hostVariables))
	for i := range chosen {
		chosen[i].Name, chosen[i].prefixLength = siblings[0].Prefix+chosen[i].Name, len(siblings[0].Prefix)
	}
	return chosen, err
}

// apply returns the candidates that the filter keeps. It releases those that it names exactly.
func (f Filter) apply(candidates []Output) ([]Output, error) {
	if len(f.Only) == 0 && len(f.Exclude) == 0 {
		return candidates, nil
	}

	selected, secret, err := outputs.Selection{Only: f.Only, Exclude: f.Exclude}.Apply(plain(candidates))
	if err != nil {
		return nil, err
	}
	kept, staysSecret := nameSet(slices.Concat(selected, secret)), nameSet(secret)

	var chosen []Output
	for _, output := range candidates {
		if kept[output.FullName()] {
			output.Withheld = output.Withheld && staysSecret[output.FullName()]
			chosen = append(chosen, output)
		}
	}
	return chosen, nil
}

func nameSet(list []outputs.Output) map[string]bool {
	names := make(map[string]bool, len(list))
	for _, output := range list {
		names[output.FullName()] = true
	}
	return names
}

// All returns every output, chosen or not. A secret is withheld unless its state or the selection released it.
func (s Selection) All() (all []Output) {
	released := map[string]bool{}
	for _, output := range s.Chosen {
		if output.Sensitive && !output.Withheld {
			released[output.FullName()] = true
		}
	}

	for _, state := range s.States {
		for _, output := range state.all() {
			output.Name = state.Prefix + output.Name
			all = append(all, output)
		}
		all = append(all, state.wrap(state.callAttributes, "")...)
	}

	for i, output := range all {
		all[i].Withheld = output.Withheld && !released[output.FullName()]
	}
	return release(all, s.released)
}

// ByState returns each state's chosen outputs, for showing side by side. What one state calls sensitive is so too
// in another that passes it on unmarked.
func (s Selection) ByState() map[*State][]Output {
	type nameAndValue struct{ name, value string }
	marked := map[nameAndValue]bool{}
	for _, state := range s.States {
		for _, output := range state.Outputs {
			if output.Sensitive {
				marked[nameAndValue{output.Name, string(output.Value)}] = true
			}
		}
	}

	byState := map[*State][]Output{}
	for _, output := range s.Chosen {
		ownName := strings.TrimPrefix(output.Name, output.From.Prefix)
		output.Sensitive = output.Sensitive || marked[nameAndValue{ownName, string(output.Value)}]
		byState[output.From] = append(byState[output.From], output)
	}
	return byState
}

// Locate puts the state before an error, where there is just one that it can be about.
func (s Selection) Locate(err error) error {
	if len(s.States) == 1 {
		return fmt.Errorf("%s: %w", s.States[0].Location, err)
	}
	return err
}

// plain drops what this package added.
func plain(list []Output) []outputs.Output {
	stored := make([]outputs.Output, len(list))
	for i, output := range list {
		stored[i] = output.Output
	}
	return stored
}
