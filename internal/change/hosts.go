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

	if c.Variables = m.compareVariables(); len(c.Variables) == 0 {
		c.Variables = m.compareMachinesBehind()
	}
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

// machines returns the match itself for hosts that are machines, and else that of the machines behind them.
func (m match) machines() match {
	if m.then.Host == nil || m.now.Host == nil || m.now.Type != "" {
		return m
	}
	return match{m.then.behind(), m.now.behind()}
}

func (h placed) behind() placed { return placed{h.Machine, h.pair} }

// compareMachinesBehind is for a host that would otherwise hide a replacement. That makes it updated and not replaced:
// the tie is only an address or a name, too little to have a play clean up after it.
func (m match) compareMachinesBehind() []Value {
	then, now := m.then.Machine, m.now.Machine
	if then == nil || now == nil || !m.machines().isReplaced() {
		return nil
	}

	change := Value{Name: "machine", Kind: Changed, Before: jsonvalue.Quote(then.ID), After: jsonvalue.Quote(now.ID)}
	if m.then.pair.Pending != nil {
		change.After, change.IsUnknown = nil, true
	}
	return []Value{change}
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

	// A host with no identity goes with its machine. So it does with any resource that has its address, if it also loses
	// that address.
	losesMachine := m.then.Machine != nil && m.then.behind().step().Destroys
	losesAddress := c.Now == nil || !bytes.Equal(m.then.whole("ansible_host"), m.now.whole("ansible_host"))

	switch {
	case m.then.Type != "":
		c.IsLeaving = step.Destroys || c.Kind == Replaced && !step.Forgets
	case c.Now == nil && !isUncertain:
		c.IsLeaving = !step.Forgets
	case step.Destroys, losesMachine, losesAddress && forecast.DestroyedTexts[m.then.Address()]:
		c.Kind, c.IsLeaving = Replaced, true
	case c.Now == nil:
		c.Kind, c.Variables = Updated, []Value{{Name: "ansible_host", Kind: Changed, IsUnknown: true}}
	}
	return c
}

// Address is what Ansible connects to. It may be secret.
func (h *Host) Address() string { return cmp.Or(jsonvalue.Text(h.whole("ansible_host")), h.Name) }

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
