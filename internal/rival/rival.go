// Package rival tells two loads of one stack, for two environments, from loads that add up. Shells, plays and
// inventories keep what an earlier load set, so what prod has and dev lacks would otherwise pass for dev's.
package rival

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/tfout/tfout/internal/estate"
)

// Load is what one call gave.
type Load struct {
	// ID is equal for two loads of the same states under the same names. It is empty where that cannot be known.
	ID string `json:"id"`
	// Values has, for each name, text that is equal if the values are. It is Unknown for one that was withheld.
	Values map[string]string `json:"values"`
}

// Unknown stands for a value that cannot be compared.
const Unknown = ""

// Relation is what a later load is to an earlier one.
type Relation int

// The relations.
const (
	AddsUp Relation = iota
	Replaces
	IsRival
)

// RelationTo is the rule. Rivals share at least two names, and more than half of the smaller one's, and disagree on
// one. A state is never its own rival.
func (later Load) RelationTo(earlier Load) Relation {
	if later.ID != "" && later.ID == earlier.ID {
		return Replaces
	}

	shared, disagree := 0, false
	for name, ours := range later.Values {
		if theirs, isShared := earlier.Values[name]; isShared {
			shared++
			disagree = disagree || ours != Unknown && theirs != Unknown && ours != theirs
		}
	}

	if disagree && shared >= 2 && 2*shared > min(len(later.Values), len(earlier.Values)) {
		return IsRival
	}
	return AddsUp
}

// IDOf takes the states of a load, and whatever else decides its names, such as a prefix.
func IDOf(states []*estate.State, naming ...string) string {
	parts := slices.Clone(naming)
	for _, state := range states {
		// One path or pipe may have had several states in it, and without a lineage nothing tells them apart.
		if state.Lineage == "" {
			return ""
		}
		parts = append(parts, fmt.Sprintf("%q", []string{state.Identity, state.Lineage, state.Name, state.Prefix}))
	}
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}
