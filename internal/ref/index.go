package ref

import (
	"slices"

	"github.com/tfout/tfout/internal/jsonvalue"
)

// Index finds the items that a name points at, so that many look-ups cost no more than one pass over the items.
type Index[T any] struct{ bySpelling map[string][]indexed[T] }

type indexed[T any] struct {
	item     T
	position int
	fit      Fit
	hasGroup bool
}

// Hit is an item that a name points at.
type Hit[T any] struct {
	Item T
	Fit  Fit
	// Rest leads into the item's value. After a state's name, it leads into the map of all that state's outputs.
	Rest jsonvalue.Path
}

// NewIndex takes the items, and what gives each one's Ref.
func NewIndex[T any](items []T, refOf func(T) Ref) Index[T] {
	index := Index[T]{make(map[string][]indexed[T], 2*len(items))}
	room := make([]spelling, 0, usualSpellings)
	for position, item := range items {
		for _, known := range refOf(item).spellings(room) {
			entry := indexed[T]{item, position, known.fit, known.hasGroup}
			index.bySpelling[known.text] = append(index.bySpelling[known.text], entry)
		}
	}
	return index
}

// Find returns the hits of the fits that are wanted, in the items' order. A first step is a group's name only if it can
// be nothing else.
func (x Index[T]) Find(name Name, wanted ...Fit) []Hit[T] {
	var hits, inGroup []Hit[T]
	for _, part := range name.readings() {
		// In net.vpc_id, what follows the state's name is an output's, and has a reading of its own.
		leadsToOutput := len(part.rest) > 0 && !part.rest[0].Each

		for _, found := range x.bySpelling[part.text] {
			hit := Hit[T]{found.item, found.fit, part.rest}
			switch {
			case !slices.Contains(wanted, found.fit), found.fit == ByState && leadsToOutput:
			case found.hasGroup:
				inGroup = append(inGroup, hit)
			default:
				hits = append(hits, hit)
			}
		}
	}

	if len(hits) == 0 {
		return inGroup
	}
	return hits
}

// Leading takes an index of states, and returns those whose name, or group and name, the name starts with.
func (x Index[T]) Leading(name Name) (states []T) {
	var seen []int
	for _, part := range name.readings() {
		for _, found := range x.bySpelling[part.text] {
			if found.fit == ByState && !slices.Contains(seen, found.position) {
				states, seen = append(states, found.item), append(seen, found.position)
			}
		}
	}
	return states
}
