package ref

import (
	"maps"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/fault"
)

// Set is a list of names and globs, as `only`, `exclude` and `release` take. The zero value matches nothing.
type Set struct {
	written []string
	names   map[string]bool
	globs   []string
}

// NewSet fails for a glob that is malformed.
func NewSet(written []string) (Set, error) {
	set := Set{written: written, names: make(map[string]bool, len(written))}
	for _, text := range written {
		if text == "" || !IsValidGlob(text) {
			return Set{}, fault.Usage("%q is not a valid name or glob", text)
		}

		set.names[text] = true
		if IsGlob(text) {
			set.globs = append(set.globs, text)
		}
	}
	return set, nil
}

// IsEmpty is true for a set with nothing in it.
func (s Set) IsEmpty() bool { return len(s.written) == 0 }

// Fit returns how closely the closest member points at a value.
func (s Set) Fit(r Ref) (closest Fit) {
	s.match(r, func(_ string, fit Fit) { closest = max(closest, fit) })
	return closest
}

// Tally finds the members of a set that point at nothing.
type Tally struct {
	set   Set
	least Fit
	left  map[string]bool
}

// NewTally counts a member as matched once it points at a value at least as closely as least.
func (s Set) NewTally(least Fit) Tally { return Tally{s, least, maps.Clone(s.names)} }

// Add takes note of one value.
func (t Tally) Add(r Ref) {
	if t.IsComplete() {
		return
	}
	t.set.match(r, func(member string, fit Fit) {
		if fit >= t.least {
			delete(t.left, member)
		}
	})
}

// IsComplete is true once every member has matched.
func (t Tally) IsComplete() bool { return len(t.left) == 0 }

// Unmatched returns the members that have not, in their order.
func (t Tally) Unmatched() []string {
	return slices.DeleteFunc(slices.Clone(t.set.written), func(member string) bool { return !t.left[member] })
}

func (s Set) match(r Ref, found func(member string, fit Fit)) {
	if s.IsEmpty() {
		return
	}

	for _, known := range r.spellings(make([]spelling, 0, usualSpellings)) {
		if s.names[known.text] {
			found(known.text, known.fit)
		}

		// Otherwise p* would take every output of the group prod, and *.* those of a state that has no name.
		if known.hasGroup || strings.HasPrefix(known.text, anyState) {
			continue
		}
		for _, glob := range s.globs {
			if MatchesGlob(glob, known.text) {
				found(glob, ByGlob)
			}
		}
	}
}
