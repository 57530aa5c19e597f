package secrets

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/note"
	"github.com/tfout/tfout/internal/ref"
)

// This file decides where a secret may go.

// Use is what a route does with a value.
type Use int

// The uses.
const (
	// Shown is printed, exported, or stored as in a cache. A secret must be released.
	Shown Use = iota
	// Used is handed to the program that needs it, or was asked for alone. A secret goes unless it is refused.
	Used
	// Masked is a screen that nobody asked to unmask. A config file that releases secrets to plays must not put them
	// there.
	Masked
	// Hidden is a result that Ansible neither logs nor caches.
	Hidden
)

// Gate knows what one call releases.
type Gate struct {
	call ref.Set
	// own has each entry's `release`, by its number.
	own map[int]ref.Set
}

// NewGate takes the call's own `release`.
func NewGate(states []*estate.State, release []string) (gate Gate, err error) {
	gate.own = map[int]ref.Set{}
	for _, state := range states {
		if _, isKnown := gate.own[state.Number]; !isKnown && err == nil {
			gate.own[state.Number], err = ref.NewSet(state.Release)
		}
	}
	if err != nil {
		return Gate{}, err
	}

	gate.call, err = ref.NewSet(release)
	return gate, err
}

// Allows is the only release. Selecting a value never releases it, and neither does a glob or a state's name.
func (g Gate) Allows(value *estate.Value, use Use) bool {
	policy := value.From.Policy
	switch {
	case !value.IsSecret(), use == Hidden:
		return true
	case use == Masked:
		return false
	case policy.Sensitive == estate.ReleaseAll:
		return true
	case use == Used && policy.Sensitive == estate.NotChosen:
		return true
	}

	own := g.own[value.From.Number]
	closest := max(g.call.Fit(value.Ref), own.Fit(value.Ref), own.Fit(value.OwnRef()))
	return closest >= ref.ByBareName && !policy.IgnoresRelease
}

// Split sorts values by what Allows says.
func (g Gate) Split(values []*estate.Value, use Use) (allowed, withheld []*estate.Value) {
	allowed = make([]*estate.Value, 0, len(values))
	for _, value := range values {
		if g.Allows(value, use) {
			allowed = append(allowed, value)
		} else {
			withheld = append(withheld, value)
		}
	}
	return allowed, withheld
}

// CheckNames fails for a name in `release` that none of the values has, secret or not. It takes no more of them than it
// needs.
func (g Gate) CheckNames(values iter.Seq[*estate.Value]) error {
	ofCall := g.call.NewTally(ref.ByBareName)
	ofEntries := map[int]ref.Tally{}
	for number, release := range g.own {
		if !release.IsEmpty() {
			ofEntries[number] = release.NewTally(ref.ByBareName)
		}
	}

	for value := range values {
		if ofCall.IsComplete() && len(ofEntries) == 0 {
			return nil
		}

		own := ofEntries[value.From.Number]
		ofCall.Add(value.Ref)
		own.Add(value.Ref)
		own.Add(value.OwnRef())
		if own.IsComplete() {
			delete(ofEntries, value.From.Number)
		}
	}

	var unmatched []string
	for _, number := range slices.Sorted(maps.Keys(ofEntries)) {
		unmatched = append(unmatched, ofEntries[number].Unmatched()...)
	}
	if unmatched = append(unmatched, ofCall.Unmatched()...); len(unmatched) > 0 {
		return nothingToRelease(unmatched[0], values)
	}
	return nil
}

func nothingToRelease(name string, known iter.Seq[*estate.Value]) error {
	err := fault.New(ref.ErrNoOutput, "nothing named %q to release", name)
	if ref.IsGlob(name) {
		return fault.Hint(err, "a glob releases nothing; name each secret")
	}

	var names []string
	for value := range known {
		if value.Host == "" || strings.Contains(name, ".") {
			names = append(names, value.InGroup())
		} else {
			names = append(names, value.Name)
		}
	}
	return fault.Hint(err, fault.Suggest(name, names))
}

// Describe names a withheld value as `release` takes it. Of a copy, it also says which secret it holds.
func Describe(value *estate.Value) string {
	if why := value.Marks.Reason(); why.Original != "" {
		return fmt.Sprintf("%s (it %s)", value, why)
	}
	return value.String()
}

// NoteWithheld says what was kept back, and how to release it.
func NoteWithheld(notes note.Sink, withheld []*estate.Value) {
	if len(withheld) == 0 {
		return
	}

	described := make([]string, len(withheld))
	for i, value := range withheld {
		described[i] = Describe(value)
	}
	notes.Remarkf("withheld as sensitive: %s (%s or %s releases them)",
		fault.List(described), fault.TurnOn("sensitive"), fault.Option{Name: "release", Value: "NAME"})
}
