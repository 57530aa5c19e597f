package change

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/tfout/tfout/internal/jsonvalue"
)

// This file says what became of one host.

// The variables that say where a host is from. They follow a move, which is no change.
var referenceVariables = []string{"tfout_resource", "tfout_state"}

// compare returns a change with no kind for a host that is as it was.
func (m match) compare() HostChange {
	c := HostChange{Then: m.then.Host, Now: m.now.Host}
	inUse := m.now
	if m.now.Host == nil || m.then.Host != nil && m.then.pair.Pending != nil {
		inUse = m.then
	}
	c.Place = Place{inUse.pair.number, inUse.Reference, inUse.Name}

	if m.now.Host == nil {
		c.Kind = Gone
		return m.withPlan(c)
	}
	if m.then.Host == nil || m.now.pair.Then == nil {
		c.Kind = Created
		return c
	}

	c.Variables = m.compareVariables()
	c.GroupsAdded, c.GroupsRemoved = compareGroups(m.then.Groups, m.now.Groups)
	hasMoved := m.now.Type != "" && (m.then.Reference != m.now.Reference || m.then.pair != m.now.pair)
	isRenamed := m.then.Name != m.now.Name && (!hasMoved || m.then.OwnName != m.now.OwnName)

	switch {
	case m.isReplaced():
		c.Kind = Replaced
	case isRenamed || len(c.Variables)+len(c.GroupsAdded)+len(c.GroupsRemoved) > 0:
		c.Kind = Updated
	case hasMoved:
		c.Kind = Moved
	}
	return m.withPlan(c)
}

func (m match) isReplaced() bool {
	if m.then.Type == "" {
		return false
	}

	// A plan may have failed before it got this far, so the IDs decide where they can.
	isSure := m.then.ID != "" && m.now.ID != "" && !m.then.ReusesID && !m.now.ReusesID
	if m.then.step().Creates && (m.then.pair.Pending != nil || !isSure) {
		return true
	}
	return m.then.Type != m.now.Type || m.then.ID != m.now.ID && (m.now.ID != "" || m.then.pair.Pending == nil)
}

// isDoubtful is true for a machine that looks the same, where a new one might too and no plan says.
func (m match) isDoubtful() bool {
	if m.then.Host == nil || m.now.Host == nil || m.now.Type == "" || m.then.pair.IsUntouched {
		return false
	}
	hasPlan := m.then.pair.Pending != nil || m.then.pair.Applied != nil
	return !hasPlan && m.then.ID == m.now.ID && (m.now.ID == "" || m.now.ReusesID)
}

// withPlan adds what a plan that is still to be applied says of the host.
func (m match) withPlan(c HostChange) HostChange {
	forecast, step := m.then.pair.Pending, m.then.step()
	if forecast == nil {
		return c
	}

	isUncertain := step.HasUnknowns || forecast.UnknownOutputs[m.then.Output]
	for i, variable := range c.Variables {
		if variable.Kind == Removed && isUncertain {
			c.Variables[i].Kind, c.Variables[i].IsUnknown = Changed, true
		}
	}

	// A host with no identity is taken to go with the resource that has its address, if it also loses that address.
	address := cmp.Or(jsonvalue.Text(m.then.whole("ansible_host")), m.then.Name)
	losesAddress := c.Now == nil || !bytes.Equal(m.then.whole("ansible_host"), m.now.whole("ansible_host"))

	switch {
	case m.then.Type != "":
		c.IsLeaving = step.Destroys || c.Kind == Replaced && !step.Forgets
	case c.Now == nil && !isUncertain:
		c.IsLeaving = !step.Forgets
	case step.Destroys, losesAddress && forecast.DestroyedTexts[address]:
		c.Kind, c.IsLeaving = Replaced, true
	case c.Now == nil:
		c.Kind, c.Variables = Updated, []Value{{Name: "ansible_host", Kind: Changed, IsUnknown: true}}
	}
	return c
}

// whole returns a variable, secret or not.
func (h *Host) whole(name string) json.RawMessage {
	if value, isSecret := h.Secrets[name]; isSecret {
		return value
	}
	return h.Variables[name]
}

func (m match) compareVariables() (changes []Value) {
	isEqual := func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }
	if len(m.then.Secrets)+len(m.now.Secrets) == 0 && maps.EqualFunc(m.then.Variables, m.now.Variables, isEqual) {
		return nil
	}

	for _, name := range variableNames(m.then.Host, m.now.Host) {
		_, wasSecret := m.then.Secrets[name]
		_, isSecret := m.now.Secrets[name]
		before, after := m.then.whole(name), m.now.whole(name)
		change := Value{Name: name, Kind: Changed, Before: before, After: after, IsSecret: wasSecret || isSecret}

		switch {
		case slices.Contains(referenceVariables, name):
			continue
		case before == nil && !wasSecret:
			change.Kind = Added
		case after == nil:
			change.Kind = Removed
		case m.then.pair.isSame(before, after):
			continue
		}
		changes = append(changes, change)
	}
	return changes
}

func variableNames(hosts ...*Host) (names []string) {
	for _, h := range hosts {
		names = slices.AppendSeq(slices.AppendSeq(names, maps.Keys(h.Variables)), maps.Keys(h.Secrets))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func compareGroups(then, now []string) (added, removed []string) {
	if slices.Equal(then, now) {
		return nil, nil
	}

	then, now = sortedSet(then), sortedSet(now)
	without := func(names, others []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			_, isFound := slices.BinarySearch(others, name)
			return isFound
		})
	}
	return without(now, then), without(then, now)
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
