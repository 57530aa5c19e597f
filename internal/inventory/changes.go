package inventory

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/change"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// This file adds what changed to an inventory that has been built.

const (
	groupChanged = "tfout_changed"
	groupLeaving = "tfout_leaving"
	varChanges   = "tfout_changes"
)

var groupOfKind = map[change.Kind]string{
	change.Created: "tfout_created", change.Replaced: "tfout_replaced", change.Updated: "tfout_updated",
}

// AddChanges adds the groups of the hosts that changed, even if empty, and tfout_changes. states has each pair's.
func (r *Result) AddChanges(d change.Difference, states []*estate.State) error {
	members := map[string][]string{groupChanged: nil}
	for _, name := range groupOfKind {
		members[name] = nil
	}

	namesAt := r.hostFinder(states)
	gone := []json.RawMessage{}
	for _, c := range d.Hosts {
		if group := groupOfKind[c.Kind]; group != "" {
			members[group] = append(members[group], namesAt(c.Place)...)
		}
		if c.Kind == change.Gone || c.Kind == change.Replaced {
			last := ansible.Vars{}
			maps.Copy(last, c.LastVariables)
			last["name"] = jsonvalue.Quote(c.Then.Name)
			gone = append(gone, jsonvalue.Object(last))
		}
	}
	if err := r.addGroups(members); err != nil {
		return err
	}
	r.Inventory.Groups[groupChanged].Children = slices.Sorted(maps.Values(groupOfKind))

	outputs := []string{}
	for _, output := range d.Outputs {
		outputs = append(outputs, output.Name)
	}
	changes := jsonvalue.Object(
		ansible.Vars{"outputs": jsonvalue.Encode(slices.Compact(outputs)), "gone": jsonvalue.List(gone)})
	r.Inventory.Groups[groupAll].Vars[varChanges] = changes
	r.Variables = append(r.Variables, Variable{varChanges, changes, "`since`, on the group all"})
	return nil
}

// AddLeaving adds the group of the hosts that a plan destroys or replaces.
func (r Result) AddLeaving(d change.Difference, states []*estate.State) error {
	var leaving []string
	namesAt := r.hostFinder(states)
	for _, c := range d.Hosts {
		if c.IsLeaving {
			leaving = append(leaving, namesAt(c.Place)...)
		}
	}
	return r.addGroups(map[string][]string{groupLeaving: leaving})
}

func (r Result) addGroups(members map[string][]string) error {
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if r.Inventory.Groups[name] != nil || r.Inventory.Hosts[name] != nil {
			return fault.Hint(fmt.Errorf("%s has a meaning of its own, and a group or a host is called that", name), "rename it")
		}
		r.Inventory.Groups[name] = &ansible.Group{Hosts: members[name]}
	}
	return nil
}

// hostFinder goes by a host's place, since a name that is secret differs between a comparison and an inventory that
// releases it.
func (r Result) hostFinder(states []*estate.State) func(change.Place) []string {
	type place struct {
		state     *estate.State
		reference string
	}
	names := sync.OnceValue(func() map[place][]string {
		byPlace := make(map[place][]string, len(r.Origins))
		for _, origin := range r.Origins {
			key := place{origin.State, origin.Place}
			byPlace[key] = append(byPlace[key], origin.Host)
		}
		return byPlace
	})

	return func(at change.Place) []string {
		found := names()[place{states[at.State], at.Reference}]
		if slices.Contains(found, at.Name) {
			return []string{at.Name}
		}
		return found
	}
}
