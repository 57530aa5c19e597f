package inventory

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// The variables on all that say what was left out.
const (
	varWithheld   = "tfout_withheld"
	varPassedOver = "tfout_passed_over" //nolint:gosec // It is no password.
)

// newInventory puts the hosts in their groups.
func newInventory(hosts []*host, defined map[string]ansible.Group) ansible.Inventory {
	inventory := ansible.Inventory{
		Hosts:     make(map[string]ansible.Vars, len(hosts)),
		Groups:    make(map[string]*ansible.Group, len(defined)),
		Templates: map[string]ansible.Vars{},
	}

	sizes := map[string]int{}
	for _, h := range hosts {
		for _, name := range h.groups {
			sizes[name]++
		}
	}
	for name, group := range defined {
		group.Hosts = slices.Grow(group.Hosts, sizes[name])
		inventory.Groups[name] = &group
	}

	for _, h := range hosts {
		vars, templates := h.withConstants()
		inventory.Hosts[h.name] = vars
		if templates != nil {
			inventory.Templates[h.name] = templates
		}

		for _, name := range h.groups {
			inventory.Groups[name].Hosts = append(inventory.Groups[name].Hosts, h.name)
		}
	}
	return inventory
}

// withConstants returns the host's variables with its rule's `set` over them. Those that are templates go apart.
func (h *host) withConstants() (vars, templates ansible.Vars) {
	if len(h.constants) == 0 {
		return h.vars, nil
	}

	vars = maps.Clone(h.vars)
	for name, constant := range h.constants {
		if !constant.IsTemplate {
			vars[name] = constant.JSON
			continue
		}

		if templates == nil {
			templates = ansible.Vars{}
		}
		templates[name] = constant.JSON
		delete(vars, name)
	}
	return vars, templates
}

// publish adds the account of where each host is from, and of what was left out.
func publish(in Input, found findings, hosts []*host, inventory ansible.Inventory, withheld []*estate.Value) Result {
	result := Result{
		Inventory:  inventory,
		Origins:    make([]Origin, len(hosts)),
		Withheld:   sortedByName(withheld),
		PassedOver: stillPassedOver(found),
		Attributes: attributesByHost(in.Notes, hosts),
		Lookalikes: mergeLookalikes(in),
	}
	byName := func(a, b ansible.Rename) int { return strings.Compare(a.Output, b.Output) }
	result.RenamedVariables = slices.Compact(slices.SortedFunc(slices.Values(found.renamed), byName))
	for i, h := range hosts {
		result.Origins[i] = Origin{h.name, h.origin, h.state, h.identity, h.notes}
	}
	if len(hosts) == 0 && in.Plan.UsesDefaults {
		result.AddressLike = addressLike(in)
	}
	if len(found.blank) > 0 {
		in.Notes.Warnf("there is no host for %s, which has no address; `optional: true` in the rule accepts that",
			fault.List(found.blank))
	}

	// Ansible shows any stderr as an error, so these are the only way to tell a play.
	all := inventory.Groups[groupAll]
	all.Vars = maps.Clone(all.Vars)
	if len(result.Withheld) > 0 {
		all.Vars[varWithheld] = encodeNames(result.Withheld)
	}
	if missed := missedOrigins(result.PassedOver); len(missed) > 0 {
		all.Vars[varPassedOver] = jsonvalue.Encode(missed)
	}
	return result
}

func encodeNames(values []*estate.Value) json.RawMessage {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = value.String()
	}
	return jsonvalue.Encode(names)
}

// sortedByName keeps one value of each name.
func sortedByName(values []*estate.Value) (sorted []*estate.Value) {
	byName := map[string]*estate.Value{}
	for _, value := range values {
		byName[value.String()] = value
	}

	for _, name := range slices.Sorted(maps.Keys(byName)) {
		sorted = append(sorted, byName[name])
	}
	return sorted
}

// stillPassedOver leaves out what one rule's `where` refused and another rule took.
func stillPassedOver(found findings) []PassedOver {
	type place struct{ state, origin string }
	taken := sync.OnceValue(func() map[place]bool {
		places := map[place]bool{}
		for _, h := range found.hosts {
			places[place{h.state.Label(), h.origin}] = true
		}
		return places
	})

	var left []PassedOver
	for _, passed := range found.passedOver {
		if !passed.isUnmet || !taken()[place{passed.State, passed.Origin}] {
			left = append(left, passed)
		}
	}
	slices.SortStableFunc(left, func(a, b PassedOver) int { return strings.Compare(a.Origin, b.Origin) })
	return slices.Compact(left)
}

func missedOrigins(passedOver []PassedOver) (origins []string) {
	for _, passed := range passedOver {
		if passed.Missed {
			origins = append(origins, passed.Origin)
		}
	}
	return origins
}

// MissedAdvice words the machines that a user would expect and did not get. It is nil if there are none.
func (r Result) MissedAdvice() fault.Advice {
	var parts, unknown []string
	if missed := missedOrigins(r.PassedOver); len(missed) > 0 {
		parts = append(parts, "`tfout inventory --explain` says why there is no host for "+fault.List(missed))
	}
	for _, lookalike := range r.Lookalikes {
		unknown = append(unknown, lookalike.Type)
	}
	if len(unknown) > 0 {
		parts = append(parts, "`tfout inventory --explain` has a rule for the unknown "+fault.List(unknown))
	}

	if len(parts) == 0 {
		return nil
	}
	return func(fault.Speller) string { return strings.Join(parts, "; ") }
}
