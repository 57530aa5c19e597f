package inventory

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/change"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// This file describes the hosts for a comparison with another moment.

// Snapshot has each state's hosts.
type Snapshot map[*estate.State][]change.Host

// TakeSnapshot finds the hosts as Build does, for states that need not fit the rules: at another moment, a rule may
// well match nothing. Like Build, it uses up what was collected.
func TakeSnapshot(in Input) (Snapshot, error) {
	in.Plan.Rules = slices.Clone(in.Plan.Rules)
	for i, rule := range in.Plan.Rules {
		if rule.Output != "" {
			in.Plan.Rules[i] = new(*rule)
			in.Plan.Rules[i].Optional = true
		}
	}

	// A plan may not know what a declared host will be called.
	for _, state := range in.Selection.States {
		if collector := estate.VisitorOf[*Collector](state); collector != nil {
			collector.declaring = slices.DeleteFunc(slices.Clone(collector.declaring), isNameless)
		}
	}

	var err error
	in.resources, err = decodeAll(in.Selection, estate.VisitorOf[*Collector])
	if err := cmp.Or(err, checkResourcesWereRead(in)); err != nil {
		return nil, err
	}
	machines, err := findMachines(in)
	if err != nil {
		return nil, err
	}
	found, err := findHosts(in)
	if err != nil {
		return nil, err
	}
	if _, err := groupBy(in.Plan.GroupBy, found.hosts); err != nil {
		return nil, err
	}

	groups, err := defineGroups(in, found.groups, found.hosts)
	if err != nil {
		return nil, err
	}
	hosts, err := settleNames(found.hosts, groups)
	return newSnapshot(hosts, groups, machines), err
}

func isNameless(instance declaringInstance) bool {
	attributes := estate.NewFields(jsonvalue.DecodeObject(instance.Attributes), nil)
	return instance.Type != typeInventory && attributes.Text(declaredName...) == ""
}

// newSnapshot comes before secrets are released, and before jump hosts add variables that are not the host's own.
func newSnapshot(hosts []*host, groups map[string]ansible.Group, machines map[*estate.State]machineIndex) Snapshot {
	parents := map[string][]string{}
	for name, group := range groups {
		for _, child := range group.Children {
			parents[child] = append(parents[child], name)
		}
	}

	snapshot, stateGroups := Snapshot{}, map[*estate.State]string{}
	for _, h := range hosts {
		if stateGroups[h.state] == "" {
			stateGroups[h.state] = stateGroup(h.state)
		}

		described := h.describe()
		described.Groups = withAncestors(h.groupsOfItsOwn(stateGroups[h.state]), parents)
		if described.Type == "" {
			described.Machine = machines[h.state].behind(&described)
		}
		snapshot[h.state] = append(snapshot[h.state], described)
	}
	return snapshot
}

func (i Identity) describe(reference string) *change.Host {
	return &change.Host{Reference: reference, Type: i.Type, ID: i.Text, ReusesID: !i.Reliable && i.Text != ""}
}

func (h *host) describe() change.Host {
	described := *h.identity.describe(h.origin)
	described.Name, described.OwnName, described.Output = h.name, h.ownName, h.output
	if h.isNamedByReference {
		described.OwnName = ""
	}

	var templates ansible.Vars
	described.Variables, templates = h.withConstants()
	maps.Copy(described.Variables, templates)

	for name, variable := range h.secrets {
		if _, isOverridden := h.constants[name]; isOverridden {
			continue
		}
		if described.Secrets == nil {
			described.Secrets = map[string]json.RawMessage{}
		}
		described.Secrets[name] = variable.value
	}
	return described
}

// groupsOfItsOwn leaves out those that follow a move.
func (h *host) groupsOfItsOwn(stateGroup string) []string {
	isFromReference := func(name string) bool { return name == stateGroup || slices.Contains(h.referenceGroups, name) }
	if !slices.ContainsFunc(h.groups, isFromReference) {
		return h.groups
	}
	return slices.DeleteFunc(slices.Clone(h.groups), isFromReference)
}

func withAncestors(groups []string, parents map[string][]string) []string {
	groups = slices.Clip(groups)
	for i := 0; i < len(groups) && len(parents) > 0; i++ {
		for _, parent := range parents[groups[i]] {
			if !slices.Contains(groups, parent) {
				groups = append(groups, parent)
			}
		}
	}
	return groups
}

// Spare returns a copy of a state that a second inventory can be built from. It must be taken before the first is.
func Spare(state *estate.State) (*estate.State, error) {
	spare := state.Clone()
	spare.Visitors = slices.Clone(state.Visitors)

	for i, visitor := range spare.Visitors {
		var err error
		switch visitor := visitor.(type) {
		case *Collector:
			spare.Visitors[i], err = visitor.spare()
		case *MachineFinder:
			second := *visitor
			second.known, err = visitor.known.spare()
			spare.Visitors[i] = &second
		}
		if err != nil {
			return nil, err
		}
	}
	return spare, nil
}

// spare returns nil for nil.
func (c *Collector) spare() (*Collector, error) {
	if c == nil {
		return nil, nil
	}

	kept, err := c.machines.finish()
	second := *c
	second.machines = &machineKeeper{batches: []*batch{{kept: kept}}}
	c.machines.batches = []*batch{{kept: kept}}
	return &second, err
}
