// Package change compares the hosts and outputs of some states at two moments. It reads nothing.
package change

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/planfile"
)

// State is one state at one moment.
type State struct {
	// Name has the group's in front, if there is one. Several states may have none.
	Name    string
	Lineage string
	Serial  *uint64
	Outputs []Output
	Hosts   []Host
}

// Output is one of a state's outputs, under the name that the call knows it by.
type Output struct {
	Name string
	// OwnName is the one in the state.
	OwnName string
	// Value is nil for a secret in a baseline.
	Value    json.RawMessage
	IsSecret bool
}

// Host is one of a state's hosts.
type Host struct {
	Name string
	// OwnName is the name before any renaming. It is empty if that comes from the reference.
	OwnName string
	// Reference is the resource's address, or the place in an output. Output is then that output's own name.
	Reference, Output string

	// Type is empty for a host that has only its name. ID is the machine's identity, if the state shows one.
	Type, ID string
	// ReusesID is true if a replacement may have the same ID.
	ReusesID bool
	// Machine is the one behind a host that has no Type, if its state shows that. It has only the three fields above, and
	// a reference if a plan's step for that is to count.
	Machine *Host

	// Variables are those that may be shown. Secrets has the others whole, with nil values in a baseline. A variable of
	// which only a part is secret is in both.
	Variables, Secrets map[string]json.RawMessage
	// Groups leaves out those that come from the reference.
	Groups []string
}

// Pair is one state then and now. Either is nil if it did not exist.
type Pair struct {
	Then, Now *State
	// IsUntouched is true if both are the same version. Its hosts may still differ, through a join to another state.
	IsUntouched bool
	// SecretsDiffer is for a baseline, which cannot say which of them do.
	SecretsDiffer bool

	// Pending is set if Now is what a plan would leave, and Applied if Then is what one started from.
	Pending, Applied *planfile.Forecast

	number int
}

// Kind is what happened to an output or a host.
type Kind string

// The kinds for an output, and those for a host.
const (
	Added   Kind = "added"
	Changed Kind = "changed"
	Removed Kind = "removed"

	Created  Kind = "created"
	Replaced Kind = "replaced"
	Updated  Kind = "updated"
	Moved    Kind = "moved"
	Gone     Kind = "gone"
)

// Difference has its lists in order of name.
type Difference struct {
	Outputs []Value
	Hosts   []HostChange
	// Doubtful lists the types of which a replaced machine may have passed for the old one.
	Doubtful []string
}

// Value is an output or a variable that differs. Before and After are nil where there is none, or it is not to be
// shown.
type Value struct {
	Name          string
	Kind          Kind
	Before, After json.RawMessage
	// IsSecret is true if it is one on either side, and IsUnknown if a plan does not know all of it.
	IsSecret, IsUnknown bool
}

// HostChange is a host that differs. Then or Now is nil if it did not exist.
type HostChange struct {
	Kind Kind
	// Then and Now have only the host's name, reference and type.
	Then, Now *Host
	// Place is where the inventory that is in use has the host: that of now, or with a plan that of then.
	Place Place
	// Variables and the groups are set for a host that exists on both sides.
	Variables                  []Value
	GroupsAdded, GroupsRemoved []string
	// LastVariables are those of a host that is gone or replaced.
	LastVariables map[string]json.RawMessage
	// IsLeaving is true if a plan destroys or replaces it.
	IsLeaving bool
}

// Place finds a host in an inventory, whatever secrets that releases. It is not for showing.
type Place struct {
	// State is the pair's number.
	State           int
	Reference, Name string
}

// Name is the one that the host has now, or else had last. A plan does not always know the next.
func (c HostChange) Name() string {
	if c.Now == nil || c.IsLeaving {
		return c.Then.Name
	}
	return c.Now.Name
}

// IsEmpty is true if nothing differs.
func (d Difference) IsEmpty() bool { return len(d.Outputs) == 0 && len(d.Hosts) == 0 }

// Compare says what differs. mayHoldSecret judges a value by the secrets of both moments, since either may lack a mark.
func Compare(pairs []Pair, mayHoldSecret func(name string, value json.RawMessage) bool) Difference {
	var d Difference
	for i := range pairs {
		pairs[i].number = i
		d.Outputs = append(d.Outputs, compareOutputs(&pairs[i])...)
	}
	slices.SortStableFunc(d.Outputs, func(a, b Value) int { return strings.Compare(a.Name, b.Name) })

	doubtful := map[string]bool{}
	for _, m := range matchHosts(pairs) {
		if found := m.compare(); found.Kind != "" {
			d.Hosts = append(d.Hosts, found)
		}
		if machines := m.machines(); machines.isDoubtful() {
			doubtful[machines.now.Type] = true
		}
	}
	slices.SortStableFunc(d.Hosts, func(a, b HostChange) int { return strings.Compare(a.Name(), b.Name()) })
	d.Doubtful = slices.Sorted(maps.Keys(doubtful))

	d.hideSecrets(mayHoldSecret)
	return d
}

func compareOutputs(pair *Pair) (changes []Value) {
	before, after := outputsOf(pair.Then), outputsOf(pair.Now)
	for name, old := range before {
		if _, remains := after[name]; remains {
			continue
		}

		change := Value{Name: name, Kind: Removed, Before: old.Value, IsSecret: old.IsSecret}
		if pair.Pending != nil && !pair.Pending.RemovedOutputs[old.OwnName] {
			change.Kind, change.IsUnknown = Changed, true
		}
		changes = append(changes, change)
	}

	for name, output := range after {
		old, existed := before[name]
		change := Value{
			Name: name, Kind: Changed, Before: old.Value, After: output.Value, IsSecret: old.IsSecret || output.IsSecret,
			IsUnknown: output.Value == nil || pair.Pending != nil && pair.Pending.UnknownOutputs[output.OwnName],
		}
		if change.IsUnknown {
			change.After = nil
		}

		switch {
		case !existed:
			change.Kind = Added
		case !change.IsUnknown && pair.isSame(old.Value, output.Value):
			continue
		}
		changes = append(changes, change)
	}
	return changes
}

func outputsOf(state *State) map[string]Output {
	byName := map[string]Output{}
	if state != nil {
		for _, output := range state.Outputs {
			byName[output.Name] = output
		}
	}
	return byName
}

// isSame takes nil for a secret in a baseline.
func (p *Pair) isSame(before, after json.RawMessage) bool {
	if before == nil {
		return !p.SecretsDiffer
	}
	return bytes.Equal(before, after)
}
