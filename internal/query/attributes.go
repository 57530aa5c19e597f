package query

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/ref"
	"github.com/tfout/tfout/outputs"
)

// This file finds references to resources among a call's states, and makes values of them.

// NewFinderFor returns what looks in one state for its own attributes, and for those of the call's references that
// could be its. It returns nil if there are none.
func NewFinderFor(entry estate.Entry, ofCall []string) *Finder {
	var texts []string
	for _, attribute := range entry.Attributes {
		texts = append(texts, attribute.Address)
	}
	for _, text := range ofCall {
		if address, isMeant := ref.AddressIn(entry.Ref(), text); isMeant {
			texts = append(texts, address)
		}
	}

	if len(texts) == 0 {
		return nil
	}
	return NewFinder(texts)
}

// findIn takes a reference without the state's name, and gives its value a name.
func (s Selection) findIn(state *estate.State, address, name string) (*estate.Value, error) {
	if err := CheckHasResources(state); err != nil {
		return nil, err
	}
	value, marks, err := estate.VisitorOf[*Finder](state).Find(address, s.Judge)
	if err != nil {
		return nil, state.Locate(err)
	}

	decoded, _ := jsonvalue.Decode(value)
	return &estate.Value{
		Ref: ref.Ref{Group: state.Group, Name: name}, From: state, JSON: value, Type: jsonvalue.ImpliedType(value),
		Marks: cmp.Or(marks, s.Judge.Variable(state, name, decoded)),
	}, nil
}

// ResolveAddress returns the value at a reference, in the one state that has it.
func (s Selection) ResolveAddress(text string) (*estate.Value, error) {
	return s.resolveAddress(text, text)
}

func (s Selection) resolveAddress(text, name string) (*estate.Value, error) {
	var found []*estate.Value
	var namedMiss, unnamedMiss error
	for _, state := range s.States {
		address, isMeant := ref.AddressIn(state.Ref(), text)
		if !isMeant {
			continue
		}

		value, err := s.findIn(state, address, name)
		switch {
		case err == nil:
			found = append(found, value)
		case !errors.Is(err, outputs.ErrNoOutput) && !errors.Is(err, fault.ErrUsage):
			return nil, err
		case state.Name != "":
			namedMiss = nearerMiss(namedMiss, err)
		default:
			unnamedMiss = nearerMiss(unnamedMiss, err)
		}
	}

	switch first, _, _ := strings.Cut(text, "."); len(found) {
	case 0:
		return nil, s.unlessStateIsMissing(cmp.Or(namedMiss, unnamedMiss, s.noStateNamed(first)), first, namedMiss != nil)
	case 1:
		return found[0], nil
	}
	return nil, fault.Hint(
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

func (s Selection) noStateNamed(name string) error {
	var names []string
	for _, state := range s.States {
		names = append(names, state.Name)
	}

	return fault.Hint(fault.New(ErrNoSuchState, "no state is named %q", name),
		strings.TrimSuffix("a named state's resources are written STATE.REFERENCE; "+fault.Suggest(name, names), "; "))
}

// addAttributes adds each state's own to its values, and each of the call's to those of the state that has it.
func (s Selection) addAttributes(ofCall []estate.Attribute) error {
	for siblings := range byEntry(s.States) {
		if len(siblings[0].Attributes) == 0 {
			continue
		}

		ownNames := namesOf(siblings, func(value *estate.Value) string { return value.OwnName })
		for _, attribute := range siblings[0].Attributes {
			if err := s.addOwnAttribute(siblings, attribute, ownNames); err != nil {
				return err
			}
		}
	}
	if len(ofCall) == 0 {
		return nil
	}

	groups, names := s.ByGroup(), namesOf(s.States, (*estate.Value).InGroup)
	for _, attribute := range ofCall {
		if err := s.addCallAttribute(groups, attribute, names); err != nil {
			return err
		}
	}
	return nil
}

type takenNames map[takenName]bool

// takenName is one that a value of a state has.
type takenName struct {
	state *estate.State
	name  string
}

func namesOf(states []*estate.State, nameOf func(*estate.Value) string) takenNames {
	names := takenNames{}
	for _, state := range states {
		for _, value := range state.Values {
			names[takenName{state, nameOf(value)}] = true
		}
	}
	return names
}

// addOwnAttribute gives it to each of a pattern's matches that has it. One must.
func (s Selection) addOwnAttribute(siblings []*estate.State, attribute estate.Attribute, taken takenNames) error {
	var miss error
	isFound := false
	for _, state := range siblings {
		value, err := s.findIn(state, attribute.Address, attribute.Name)
		switch {
		case IsMissingName(err):
			miss = nearerMiss(miss, err)
			continue
		case err != nil:
			return inAttribute(attribute, err)
		case taken[takenName{state, attribute.Name}]:
			return shadows(attribute, "an output of "+state.Location)
		}

		value.State, value.Name, value.OwnName = state.Name, state.Prefix+attribute.Name, attribute.Name
		state.Values, isFound = append(state.Values, value), true
		taken[takenName{state, attribute.Name}] = true
	}

	if !isFound && !s.isLenient {
		return inAttribute(attribute, miss)
	}
	return nil
}

// addCallAttribute looks in each group of states, since an inventory keeps those apart. One must have it. It takes
// neither its state's name nor the prefix.
func (s Selection) addCallAttribute(groups []Selection, attribute estate.Attribute, taken takenNames) error {
	var miss error
	isFound := false
	for _, group := range groups {
		value, err := group.resolveAddress(attribute.Address, attribute.Name)
		switch {
		case errors.Is(err, outputs.ErrNoOutput) && !errors.Is(err, ErrNoResources):
			miss = nearerMiss(miss, err)
			continue
		case err != nil:
			return inAttribute(attribute, err)
		}
		if err := group.checkNameIsFree(attribute, taken); err != nil {
			return err
		}

		value.From.Values, isFound = append(value.From.Values, value), true
		taken[takenName{value.From, attribute.Name}] = true
	}

	if !isFound && !s.isLenient {
		first, _, _ := strings.Cut(attribute.Address, ".")
		return inAttribute(attribute, cmp.Or(miss, s.noStateNamed(first)))
	}
	return nil
}

func (s Selection) checkNameIsFree(attribute estate.Attribute, taken takenNames) error {
	for _, state := range s.States {
		switch {
		case state.Name == attribute.Name:
			return shadows(attribute, "the state "+state.Location)
		case taken[takenName{state, attribute.Name}]:
			return shadows(attribute, "an output of "+state.Location)
		}
	}
	return nil
}

func inAttribute(attribute estate.Attribute, err error) error {
	return fmt.Errorf("attribute %s: %w", attribute.Name, err)
}

func shadows(attribute estate.Attribute, what string) error {
	return fault.Hint(fault.Usage("attribute %s has the name of %s", attribute.Name, what),
		"give the attribute another name")
}
