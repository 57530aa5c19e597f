package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/outputs"
)

// checkRules refuses a rule that gave nothing, or whose vars had nothing to point at.
func checkRules(in Input, found findings, lookups pathLookups) error {
	matched := map[*hostrule.Rule]bool{}
	for _, rule := range found.matched {
		matched[rule] = true
	}

	for _, rule := range in.Plan.Rules {
		err := checkStateName(rule, in.Selection.States)
		switch {
		case err != nil:
		case matched[rule]:
			err = checkVars(rule, lookups)
		case !rule.Optional:
			err = explainUnmatched(in, rule, found, lookups)
		}

		if err != nil {
			return err
		}
	}
	return nil
}

func checkStateName(rule *hostrule.Rule, states []*estate.State) error {
	if rule.State == "" {
		return nil
	}

	var names []string
	for _, state := range states {
		if state.Name != "" {
			names = append(names, state.Name)
		}
	}
	if slices.Contains(names, rule.State) {
		return nil
	}
	return fault.Hint(fault.Usage("%s: no state is named %q", rule.Position, rule.State),
		fault.Suggest(rule.State, names))
}

func checkVars(rule *hostrule.Rule, lookups pathLookups) error {
	for _, name := range slices.Sorted(maps.Keys(rule.Vars)) {
		if use := (pathUse{rule: rule, variable: name}); lookups[use] == nil {
			return fault.Hint(fmt.Errorf("%s: the rule's hosts have no fields for a path to point at", use),
				"`vars` takes paths and not constants; put a constant under `set`")
		}
	}
	return nil
}

func explainUnmatched(in Input, rule *hostrule.Rule, found findings, lookups pathLookups) error {
	passedOver := found.passedOver
	var types, machines []string
	for _, resources := range in.resources {
		types = append(types, resources.types...)
		for i := range resources.machines {
			machines = append(machines, resources.machines[i].Address)
		}
	}
	for _, passed := range passedOver {
		machines = append(machines, passed.Origin)
	}

	miss := func(format, name, hint string) error {
		return fault.Hint(fault.New(outputs.ErrNoOutput, "%s: %s", rule.Position, fmt.Sprintf(format, name)), hint)
	}
	isMachine := func(resourceType string) bool { return in.Plan.takesMachines(rule, resourceType) }
	isUnknownAndNamed := func(resourceType string) bool {
		return rule.NamesType(resourceType) && !isMachine(resourceType) && !slices.Contains(declaringTypes, resourceType)
	}
	isLeftOut := func(resourceType string) bool {
		return !rule.ByAddress() && rule.MatchesType(resourceType) && isKnownType(resourceType) && !isMachine(resourceType)
	}

	covered := slices.IndexFunc(passedOver, func(passed PassedOver) bool { return rule.Covers(passed.Origin) })

	const makeOptional = "`optional: true` in the config file's rule accepts that"
	switch {
	case slices.Contains(found.refusing, rule):
		return miss("nothing in %s meets `where`", rule.Output+rule.Resources,
			cmp.Or(describeValues(in.Plan.conditions[rule], lookups), makeOptional))
	case rule.Output != "":
		return miss("output %q holds no host", rule.Output, makeOptional)
	case slices.ContainsFunc(types, isLeftOut):
		return miss("`machines` leaves out every type that matches %s", rule.Resources, "name the type in the rule")
	case rule.ByAddress() && slices.ContainsFunc(types, isUnknownAndNamed):
		return miss("no machine matches %s", rule.Resources,
			"tfout does not know where that type has its address; give the rule `address: PATH` and `name: PATH`")
	case covered >= 0 && rule.ByAddress():
		return miss("%s gives no host", rule.Resources,
			passedOver[covered].Origin+" was passed over: "+passedOver[covered].Reason)
	case rule.ByAddress() && len(machines) > 0:
		return miss("no machine matches %s", rule.Resources, "the machines are "+fault.List(machines))
	case !rule.ByAddress() && slices.ContainsFunc(types, isMachine):
		return miss("every %s was passed over", rule.Resources, "`tfout inventory --explain` says why, once the rule has "+
			"`optional: true`")
	case len(types) == 0:
		return miss("no %s resource, nor any other, was read", rule.Resources,
			"`output -json` and an outputs-only token give no resources")
	}
	return miss("no machine matches %s", rule.Resources, fault.Suggest(rule.Resources, types))
}

// checkResourcesWereRead refuses the default rules where a store gave only a state's outputs, since no host would then
// look like none. Whoever gives tfout an `output -json` knows what it has.
func checkResourcesWereRead(in Input) error {
	for _, state := range in.Selection.States {
		if in.Plan.UsesDefaults && state.OutputsOnly && strings.HasPrefix(state.Location, "remote://") {
			return fault.Hint(
				state.Locate(errors.New("the token can read only the outputs, so the state's hosts cannot be known")),
				"let it read the state, or write rules under `hosts` that name outputs; `hosts: []` gives variables only")
		}
	}
	return nil
}

// checkEmpty fails for a state that has no outputs, unless it gave hosts or served another state's.
func checkEmpty(in Input, found findings, result Result) error {
	gaveHosts := map[*estate.State]bool{}
	for _, h := range found.hosts {
		gaveHosts[h.state] = true
	}

	for _, state := range in.Selection.States {
		resources := in.resources[state]
		served := len(found.hosts) > 0 && (len(resources.joined) > 0 || len(resources.declarations) > 0)
		err := query.CheckNotEmpty(state)
		if err == nil || gaveHosts[state] || served {
			continue
		}

		if advice := result.MissedAdvice(); advice != nil {
			return fault.WithAdvice(fmt.Errorf("%w, and no host", err), advice)
		}
		return err
	}
	return nil
}

// checkCycles fails here, with a reason, where Ansible would only warn and carry on with half an inventory.
func checkCycles(groups map[string]ansible.Group) error {
	started, finished := map[string]bool{}, map[string]bool{}
	var visit func(name string) error
	visit = func(name string) error {
		switch {
		case finished[name]:
			return nil
		case started[name]:
			return fmt.Errorf("group %q is among its own descendants", name)
		}

		started[name] = true
		for _, child := range groups[name].Children {
			if err := visit(child); err != nil {
				return err
			}
		}
		finished[name] = true
		return nil
	}

	for _, name := range slices.Sorted(maps.Keys(groups)) {
		if err := visit(name); err != nil {
			return err
		}
	}
	return nil
}

// checkNamesakes refuses a host with a group's name, unless that group is the host alone. Ansible takes the name for
// the host, so a play meant for the group would run on the wrong machines.
func checkNamesakes(inventory ansible.Inventory, hosts []*host) error {
	for _, name := range append(slices.Sorted(maps.Keys(inventory.Groups)), groupUngrouped) {
		if _, isHost := inventory.Hosts[name]; !isHost {
			continue
		}

		if members := inventory.Members(name); len(members) != 1 || !members[name] {
			h := hosts[slices.IndexFunc(hosts, func(h *host) bool { return h.name == name })]
			return fault.Hint(
				fmt.Errorf("host %q, from %s, has the name of a group, so `hosts: %[1]s` would select it and "+
					"not the group", h.name, h),
				"rename the host or the group")
		}
	}
	return nil
}
