package query

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/outputs"
)

// This file finds addresses among a call's states, and makes outputs of them.

// Attribute is a value in a resource, which is to be an output of this name.
type Attribute struct{ Name, Address string }

// ErrNoResources is input that cannot have resources, as against a state that lacks one.
var ErrNoResources = errors.New("no resources")

// AddressesFor returns what a state must look for: its own attributes, and those of the call's addresses that could
// be its.
func AddressesFor(stateName string, own []Attribute, call []string) (texts []string) {
	for _, attribute := range own {
		texts = append(texts, attribute.Address)
	}
	for _, text := range call {
		if address, isMeant := withoutStateName(stateName, text); isMeant {
			texts = append(texts, address)
		}
	}
	return texts
}

func withoutStateName(stateName, text string) (address string, isMeant bool) {
	if stateName == "" {
		return text, true
	}
	return strings.CutPrefix(text, stateName+".")
}

// CheckHasResources fails for input that holds outputs alone.
func (s *State) CheckHasResources() error {
	if !s.OutputsOnly {
		return nil
	}
	return fault.Hint(
		fault.Mark(outputs.ErrNoOutput, fault.New(ErrNoResources, "%s: this has outputs, and no resources", s.Location)),
		"`output -json` and a token that may read only outputs give none; read the state itself")
}

// findAddress takes an address without the state's name.
func (s *State) findAddress(text string) (outputs.Output, error) {
	if err := s.CheckHasResources(); err != nil {
		return outputs.Output{}, err
	}
	found, err := s.Finder.Find(text)
	if err != nil {
		return outputs.Output{}, fmt.Errorf("%s: %w", s.Location, err)
	}

	found.Sensitive = found.Sensitive || copiesSensitiveOutput(found.Value, s.Outputs)
	return found, nil
}

// FindAddress returns the value at an address in the one state that has it. A named state's are written STATE.ADDRESS.
func FindAddress(states []*State, text string) (Output, error) {
	var found []Output
	var namedMiss, unnamedMiss error
	for _, state := range states {
		address, isMeant := withoutStateName(state.Name, text)
		if !isMeant {
			continue
		}

		value, err := state.findAddress(address)
		switch {
		case err == nil:
			value.Name = text
			found = append(found, Output{Output: value, From: state, Withheld: value.Sensitive && !state.Sensitive})
		case !errors.Is(err, outputs.ErrNoOutput) && !errors.Is(err, fault.ErrUsage):
			return Output{}, err
		case state.Name != "":
			namedMiss = err
		default:
			unnamedMiss = nearerMiss(unnamedMiss, err)
		}
	}

	switch len(found) {
	case 0:
		return Output{}, cmp.Or(namedMiss, unnamedMiss, noStateNamed(states, text))
	case 1:
		return found[0], nil
	}
	return Output{}, fault.Hint(
		fault.New(ErrClash, "%s is in both %s and %s", text, found[0].From.Location, found[1].From.Location),
		"name the states, as in net=SOURCE app=SOURCE, and write net.REFERENCE")
}

// nearerMiss prefers a state that could not be searched, and then one that has the resource, to one that lacks it.
func nearerMiss(earlier, later error) error {
	if earlier == nil || errors.Is(later, ErrNoResources) || errors.Is(earlier, errNoResource) {
		return later
	}
	return earlier
}

func noStateNamed(states []*State, text string) error {
	var names []string
	for _, state := range states {
		names = append(names, state.Name)
	}

	name, _, _ := strings.Cut(text, ".")
	return fault.Hint(fault.New(errNoState, "no state is named %q", name),
		strings.TrimSuffix("a named state's resources are written STATE.REFERENCE; "+fault.Suggest(name, names), "; "))
}

var errNoState = fault.New(outputs.ErrNoOutput, "no such state")

// IsMissingName is true if a state was searched, and lacks what was asked for.
func IsMissingName(err error) bool {
	return errors.Is(err, outputs.ErrNoOutput) && !errors.Is(err, ErrNoResources) && !errors.Is(err, errNoState)
}

// WithAttributes returns the states with their own attributes among their outputs, and the call's beside them.
func WithAttributes(states []*State, call []Attribute) ([]*State, error) {
	var extended []*State
	for siblings := range byPattern(states) {
		added, err := withOwnAttributes(siblings)
		if err != nil {
			return nil, err
		}
		extended = append(extended, added...)
	}

	for _, attribute := range call {
		if err := addCallAttribute(extended, attribute); err != nil {
			return nil, err
		}
	}
	return extended, nil
}

// withOwnAttributes copies the states. Of a pattern's matches, each that has an attribute gets it, and one must.
func withOwnAttributes(siblings []*State) ([]*State, error) {
	copies := make([]*State, len(siblings))
	for i, state := range siblings {
		copies[i] = new(*state)
	}

	for _, attribute := range siblings[0].Attributes {
		var miss error
		isFound := false
		for i, state := range siblings {
			value, err := state.findAddress(attribute.Address)
			switch {
			case IsMissingName(err):
				miss = nearerMiss(miss, err)
				continue
			case err != nil:
				return nil, attribute.explain(err)
			case slices.ContainsFunc(state.Outputs, func(o outputs.Output) bool { return o.Name == attribute.Name }):
				return nil, attribute.shadows("an output of " + state.Location)
			}

			value.Name, isFound = attribute.Name, true
			copies[i].Outputs = append(slices.Clip(copies[i].Outputs), value)
		}
		if !isFound {
			return nil, attribute.explain(miss)
		}
	}
	return copies, nil
}

// addCallAttribute looks in each group of states, since an inventory keeps those apart. One must have it.
func addCallAttribute(states []*State, attribute Attribute) error {
	var miss error
	isFound := false
	groups := Selection{States: states}.ByGroup()
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		found, err := FindAddress(groups[group].States, attribute.Address)
		switch {
		case errors.Is(err, outputs.ErrNoOutput) && !errors.Is(err, ErrNoResources):
			miss = nearerMiss(miss, err)
			continue
		case err != nil:
			return attribute.explain(err)
		}
		if err := attribute.checkNameIsFree(groups[group].States); err != nil {
			return err
		}

		found.Name, isFound = attribute.Name, true
		found.From.callAttributes = append(found.From.callAttributes, found.Output)
	}

	if !isFound {
		return attribute.explain(cmp.Or(miss, noStateNamed(states, attribute.Address)))
	}
	return nil
}

func (a Attribute) checkNameIsFree(states []*State) error {
	for _, state := range states {
		isNamesake := func(output outputs.Output) bool { return state.Prefix+output.Name == a.Name }
		switch {
		case state.Name == a.Name:
			return a.shadows("the state " + state.Location)
		case state.Name == "" && slices.ContainsFunc(state.Outputs, isNamesake):
			return a.shadows("an output of " + state.Location)
		}
	}
	return nil
}

func (a Attribute) explain(err error) error { return fmt.Errorf("attribute %s: %w", a.Name, err) }

func (a Attribute) shadows(what string) error {
	return fault.Hint(fault.Usage("attribute %s has the name of %s", a.Name, what), "give the attribute another name")
}
