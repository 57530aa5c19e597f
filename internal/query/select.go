// Package query chooses among the values of states that have been read, merges them, and finds what a name points at.
// It reads nothing itself.
package query

import (
	"cmp"
	"errors"
	"iter"
	"maps"
	"slices"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/ref"
	"github.com/tfout/tfout/internal/secrets"
)

// Selection is the states of one call, judged, and what the call chose among their values.
type Selection struct {
	// States are those that were read. Absent are those that `optional` passed over.
	States, Absent []*estate.State
	Judge          *secrets.Judge
	Gate           secrets.Gate

	// Chosen is in order of name. A name appears once for each state that has it.
	Chosen []*estate.Value
	// named has the chosen secrets that an `only` spells out.
	named map[*estate.Value]bool
	// isLenient passes over a name that nothing has.
	isLenient bool
}

// Gather judges the states, and adds the attributes that they and the call ask for to their values. Nothing is chosen
// yet.
func Gather(states []*estate.State, call estate.Filter) (Selection, error) {
	return Selection{}.gather(states, call)
}

// SelectAtAnotherMoment is Gather and Select for states that need not have all that the call names.
func SelectAtAnotherMoment(states []*estate.State, call estate.Filter) (Selection, error) {
	s, err := Selection{isLenient: true}.gather(states, call)
	if err != nil {
		return Selection{}, err
	}
	return s.Select(call)
}

func (s Selection) gather(states []*estate.State, call estate.Filter) (Selection, error) {
	for _, state := range states {
		if state.Err != nil {
			s.Absent = append(s.Absent, state)
		} else {
			s.States = append(s.States, state)
		}
	}

	var err error
	s.Gate, err = secrets.NewGate(states, call.Release)
	if err != nil {
		return Selection{}, err
	}
	s.Judge = secrets.NewJudge(s.States)
	return s, s.addAttributes(call.Attributes)
}

// Select applies each state's own filter, and then the call's.
func (s Selection) Select(call estate.Filter) (Selection, error) {
	s.Chosen, s.named = nil, map[*estate.Value]bool{}
	for siblings := range byEntry(s.States) {
		chosen, err := s.chooseOwn(siblings)
		if err != nil {
			return Selection{}, Selection{States: siblings}.Locate(err)
		}
		s.Chosen = append(s.Chosen, chosen...)
	}
	slices.SortStableFunc(s.Chosen, estate.ByName)

	var err error
	s.Chosen, err = s.choose(s.Chosen, call, func(value *estate.Value) ref.Ref { return value.Ref })
	if err != nil {
		return Selection{}, s.Locate(err)
	}
	return s, nil
}

// byEntry yields the matches of each pattern together, and each other state alone.
func byEntry(states []*estate.State) iter.Seq[[]*estate.State] {
	return func(yield func([]*estate.State) bool) {
		for len(states) > 0 {
			count := 1
			for count < len(states) && states[0].IsMatch && states[count].Number == states[0].Number {
				count++
			}
			if !yield(states[:count]) {
				return
			}
			states = states[count:]
		}
	}
}

// chooseOwn applies one entry's filter, which does not see the call's attributes.
func (s Selection) chooseOwn(siblings []*estate.State) ([]*estate.Value, error) {
	var own, ofCall []*estate.Value
	for _, value := range (Selection{States: siblings}).All() {
		if value.OwnName == "" {
			ofCall = append(ofCall, value)
		} else {
			own = append(own, value)
		}
	}

	chosen, err := s.choose(own, siblings[0].Filter, (*estate.Value).OwnRef)
	return append(chosen, ofCall...), err
}

// choose returns the candidates that a filter keeps.
func (s Selection) choose(
	candidates []*estate.Value, filter estate.Filter, nameOf func(*estate.Value) ref.Ref,
) (chosen []*estate.Value, err error) {
	if len(filter.Only) == 0 && len(filter.Exclude) == 0 {
		return candidates, nil
	}

	names := make([]ref.Ref, len(candidates))
	for i, value := range candidates {
		names[i] = nameOf(value)
	}
	fits, err := ref.Choose(names, filter.Only, filter.Exclude)
	if s.isLenient && errors.Is(err, ref.ErrNoOutput) {
		err = nil
	}

	for i, fit := range fits {
		if fit != ref.NoFit {
			chosen = append(chosen, candidates[i])
		}
		if fit >= ref.ByBareName && candidates[i].IsSecret() {
			s.named[candidates[i]] = true
		}
	}
	return chosen, err
}

// All returns every value, chosen or not.
func (s Selection) All() (all []*estate.Value) {
	for _, state := range s.States {
		all = append(all, state.Values...)
	}
	return all
}

// Locate puts the state before an error, where there is just one that it can be about.
func (s Selection) Locate(err error) error {
	if len(s.States) == 1 {
		return s.States[0].Locate(err)
	}
	return err
}

// ByGroup splits a selection by its states' groups, in their order. Those that have none come first.
func (s Selection) ByGroup() []Selection {
	parts := splitBy(s, func(state *estate.State) string { return state.Group })
	return slices.SortedFunc(maps.Values(parts), func(a, b Selection) int {
		return cmp.Compare(a.States[0].Group, b.States[0].Group)
	})
}

// ByState returns a selection for each state alone, in their order.
func (s Selection) ByState() []Selection {
	byState := splitBy(s, func(state *estate.State) *estate.State { return state })

	parts := make([]Selection, len(s.States))
	for i, state := range s.States {
		parts[i] = byState[state]
	}
	return parts
}

func splitBy[K comparable](s Selection, keyOf func(*estate.State) K) map[K]Selection {
	parts := map[K]Selection{}
	for _, state := range s.States {
		part := parts[keyOf(state)]
		part.States = append(part.States, state)
		part.Absent, part.Judge, part.Gate, part.named = s.Absent, s.Judge, s.Gate, s.named
		parts[keyOf(state)] = part
	}

	for _, value := range s.Chosen {
		part := parts[keyOf(value.From)]
		part.Chosen = append(part.Chosen, value)
		parts[keyOf(value.From)] = part
	}
	return parts
}
