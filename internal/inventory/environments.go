package inventory

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
)

// This file keeps one state's variables from another's hosts, and from the controller.

const varPriority = "ansible_group_priority"

// lowestPriority makes a group lose to every other but all.
var lowestPriority = json.RawMessage("0")

// keepSettingsOffAll moves the ansible_ variables that a state declares for the group all to a group of that state's
// own hosts. On all they would apply to localhost too, and so choose the programs that run on the controller.
func keepSettingsOffAll(found findings, states []*estate.State) findings {
	ownGroups := map[*estate.State]string{}
	for i, all := range found.groups {
		if all.name != groupAll {
			continue
		}

		own := groupDefinition{
			name: fmt.Sprint("tfout_all_", slices.Index(states, all.state)+1), origin: all.origin, state: all.state,
			vars: ansible.Vars{}, secrets: secretVariables{},
		}
		found.groups[i].vars = moveSettings(all.vars, own.vars)
		found.groups[i].secrets = moveSettings(all.secrets, own.secrets)
		if len(own.vars)+len(own.secrets) > 0 {
			own.vars[varPriority] = lowestPriority
			found.groups, ownGroups[all.state] = append(found.groups, own), own.name
		}
	}

	for _, h := range found.hosts {
		if ownGroups[h.state] != "" {
			h.groups = append(slices.Clip(h.groups), ownGroups[h.state])
		}
	}
	return found
}

// moveSettings returns the variables that are left.
func moveSettings[M ~map[string]V, V any](from, to M) M {
	left := M{}
	for name, value := range from {
		if isAnsibleSetting(name) {
			to[name] = value
		} else {
			left[name] = value
		}
	}
	return left
}

// checkStateGroups refuses two states whose names give one state_ group.
func checkStateGroups(states []*estate.State) error {
	owners := map[string]*estate.State{}
	for _, state := range states {
		group := stateGroup(state)
		if earlier := owners[group]; earlier != nil && state.Name != "" {
			return fault.Hint(
				fault.Usage("the states %s and %s would share the group %s", earlier.Ref(), state.Ref(), group),
				"rename one of them")
		}
		owners[group] = state
	}
	return nil
}

// checkEnvironments refuses a host that its own state puts in the `group` of other states, since it would get their
// outputs. A rule may put it there, since the rule is the user's own word.
func checkEnvironments(in Input, inventory ansible.Inventory, hosts []*host) error {
	byRule := map[string]bool{}
	for _, rule := range in.Plan.Rules {
		for _, group := range rule.Groups {
			byRule[group] = true
		}
	}

	members := map[string]map[string]bool{}
	for group := range in.Vars {
		if group != "" && !byRule[group] && len(in.Vars) > 1 {
			members[group] = inventory.Members(group)
		}
	}

	if len(members) == 0 {
		return nil
	}

	byName := make(map[string]*host, len(hosts))
	for _, h := range hosts {
		byName[h.name] = h
	}
	for _, group := range slices.Sorted(maps.Keys(members)) {
		for _, name := range slices.Sorted(maps.Keys(members[group])) {
			if h := byName[name]; h.state.Group != "" && h.state.Group != group {
				return fault.Hint(
					fmt.Errorf("host %q is of the group %s, but %s puts it in %s too, whose outputs it would get",
						name, h.state.Group, h, group),
					"give that state's `group` another name, or take the host out of it in Terraform")
			}
		}
	}
	return nil
}

// WithOwnOutputs returns the inventory with the outputs on all repeated on a group of its own hosts. Where Ansible runs
// two scripts, the later one's would otherwise reach the hosts of both.
func (r Result) WithOwnOutputs(id string) ansible.Inventory {
	own := maps.Clone(r.Inventory.Groups[groupAll].Vars)
	delete(own, varWithheld)
	delete(own, varPassedOver)
	if len(own) == 0 || len(r.Inventory.Hosts) == 0 {
		return r.Inventory
	}

	own[varPriority] = lowestPriority
	inventory := r.Inventory
	inventory.Groups = maps.Clone(inventory.Groups)
	inventory.Groups["tfout_outputs_"+id] = &ansible.Group{Hosts: inventory.Groups[groupEveryHost].Hosts, Vars: own}
	return inventory
}
