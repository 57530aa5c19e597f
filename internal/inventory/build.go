package inventory

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/outputs"
)

// Built is an inventory, and the account of it that --explain gives.
type Built struct {
	Inventory  ansible.Inventory
	PassedOver []PassedOver
	// Withheld names outputs, and variables as HOST.VARIABLE or GROUP.VARIABLE.
	Withheld []string
	Renamed  []ansible.Rename
	// States counts those that were read. UsedDefaults is true when the plan had no rules.
	States       int
	UsedDefaults bool
	// AddressLike is set when the default rules found no host. It names outputs that a rule could use.
	AddressLike []string
	// Merged holds the group_by groups that several values share, since they differ only in punctuation.
	Merged   map[string][]string
	Warnings []string
	// Empty is the error for a state that gave nothing. The inventory is then only for explaining.
	Empty error
}

// PassedOver is something that might have been a host.
type PassedOver struct {
	Origin, State, Reason string
	// Missed is true where a user would expect a host, unlike for a data source.
	Missed bool
}

// build is one run of Build.
type build struct {
	*Builder
	Built
	result       *load.Result
	outputs      []load.Output
	index        *load.Index
	hosts        []*host
	matched      map[*Rule]bool
	spelling     spelling
	groupOrigins map[string]string
}

// Build makes the inventory from states that were read with this builder's sinks.
func (builder *Builder) Build(result *load.Result, naming ansible.Options) (*Built, error) {
	b := &build{Builder: builder, result: result, matched: map[*Rule]bool{}, spelling: spelling{}, groupOrigins: map[string]string{}}
	b.Inventory = ansible.Inventory{Hosts: map[string]ansible.Vars{}, Groups: map[string]*ansible.Group{}}
	b.States, b.UsedDefaults = len(result.States), builder.plan.Rules == nil
	b.group(everyHost)
	for _, step := range []func() error{
		func() error { return b.addOutputVars(naming) },
		b.addResourceHosts, b.addOutputHosts, b.addGroups, b.spelling.check, b.checkRules, b.checkVars, b.checkCycles,
	} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	b.Empty = b.checkEmpty()
	if err := b.settleNames(); err != nil {
		return nil, err
	}
	b.publish()
	return &b.Built, checkNamesakes(b.Inventory, b.hosts)
}

func (b *build) addOutputVars(naming ansible.Options) error {
	delivered, withheld, err := b.result.Merged(true)
	if err != nil {
		return err
	}
	if b.outputs, err = b.result.All(); err != nil {
		return err
	}
	b.index = b.result.Index(b.outputs)
	for _, output := range withheld {
		b.Withheld = append(b.Withheld, output.FullName())
	}
	vars, renamed, err := ansible.NewVars(delivered, naming)
	if err != nil {
		return err
	}
	b.Renamed = renamed
	return b.setGroupVars("all", vars, "the outputs")
}

func (b *build) addResourceHosts() error {
	index := newJoinIndex(b.result.States)
	for i := range b.result.States {
		state := &b.result.States[i]
		kept := collected(state)
		for _, skipped := range kept.passedOver {
			skipped.State = state.Label()
			b.PassedOver = append(b.PassedOver, skipped)
		}
		if err := b.addDeclared(state); err != nil {
			return err
		}
		if b.UsedDefaults && len(kept.declared) > 0 {
			for _, m := range kept.machines {
				b.PassedOver = append(b.PassedOver, PassedOver{
					Origin: m.origin, State: state.Label(), Reason: "the state has ansible_host or ansible_group resources, which take its place",
				})
			}
			continue
		}
		b.spelling.add(kept.spelling)
		for _, m := range kept.machines {
			reachable, err := m.complete(state, index, b.plan.Prefer)
			switch {
			case err != nil:
				return err
			case reachable:
				b.matched[m.kind.rule], b.hosts = true, append(b.hosts, &m.host)
			default:
				b.passOver(state, m.origin, "it has no address that can be reached")
			}
		}
	}
	return nil
}

func (b *build) passOver(state *load.Loaded, origin, reason string) {
	b.PassedOver = append(b.PassedOver, PassedOver{Origin: origin, State: state.Label(), Reason: reason, Missed: true})
}

func (b *build) addOutputHosts() error {
	for _, rule := range b.rules {
		if rule.output == "" {
			continue
		}
		before := len(b.hosts)
		if err := b.addOutput(rule); err != nil {
			return fmt.Errorf("%s: %w", rule.position, err)
		}
		markNamesakes(b.hosts[before:])
	}
	return nil
}

// markNamesakes treats objects of one list that share a name, and not an address, as the different machines they are.
func markNamesakes(hosts []*host) {
	firsts := map[string]*host{}
	shared := map[string]bool{}
	for _, h := range hosts {
		if earlier := firsts[h.name]; earlier == nil {
			firsts[h.name] = h
		} else if string(earlier.vars[varAddress]) != string(h.vars[varAddress]) {
			shared[h.name] = true
		}
	}
	for _, h := range hosts {
		h.distinct = h.distinct || shared[h.name]
	}
}

// addGroups makes every group before names are settled, since a machine must not be named like one.
func (b *build) addGroups() error {
	for _, rule := range b.rules {
		for _, name := range rule.groups {
			b.group(name)
		}
	}
	values := groupValues{}
	for _, h := range b.hosts {
		for _, value := range b.keyedGroups(h) {
			h.groups = append(h.groups, values.name(value))
		}
		for _, name := range h.groups {
			b.group(name)
		}
	}
	b.Merged = values.merged()
	for _, name := range slices.Sorted(maps.Keys(b.Merged)) {
		b.Warnings = append(b.Warnings, fmt.Sprintf("group %s merges the hosts of %s, since a group's name has only letters, digits and _",
			name, fault.List(b.Merged[name])))
	}
	for _, path := range b.plan.GroupBy {
		if len(b.hosts) > 0 && b.spelling[groupByAsker(path)] == nil {
			b.Warnings = append(b.Warnings, fmt.Sprintf("%s makes no group, since every host is a plain address", groupByAsker(path)))
		}
	}
	return nil
}

// checkVars refuses the vars of a rule that found hosts, of which none has anything for a path to point at.
func (b *build) checkVars() error {
	for _, rule := range b.rules {
		for _, name := range slices.Sorted(maps.Keys(rule.vars)) {
			if b.matched[rule] && b.spelling[rule.position+".vars."+name] == nil {
				return fault.Hint(fmt.Errorf("%s.vars.%s: the rule's hosts have no fields for a path to point at", rule.position, name),
					"`vars` takes paths and not constants; put a constant in group_vars")
			}
		}
	}
	return nil
}

func (b *build) checkRules() error {
	var types, states []string
	for i := range b.result.States {
		types = append(types, slices.Sorted(maps.Keys(collected(&b.result.States[i]).needs))...)
		if name := b.result.States[i].Name; name != "" {
			states = append(states, name)
		}
	}
	for _, rule := range b.rules {
		hint := "`optional: true` in the config file's rule accepts that"
		switch {
		case rule.state != "" && !slices.Contains(states, rule.state):
			return fault.Hint(fault.Usage("%s: no state is named %q", rule.position, rule.state), fault.Suggest(rule.state, states))
		case b.matched[rule] || rule.optional:
		case rule.output != "":
			return fault.Hint(fault.New(outputs.ErrNoOutput, "%s: output %q holds no host", rule.position, rule.output), hint)
		case slices.ContainsFunc(types, func(t string) bool { return rule.forType(t) != nil }):
			return fault.Hint(fault.New(outputs.ErrNoOutput, "%s: no live %s has an address that can be reached", rule.position, rule.resources), hint)
		case len(types) == 0:
			return fault.Hint(fault.New(outputs.ErrNoOutput, "%s: no %s resource, nor any other, was read", rule.position, rule.resources),
				"`output -json` and an outputs-only token give no resources")
		default:
			return fault.Hint(fault.New(outputs.ErrNoOutput, "%s: no machine matches %s", rule.position, rule.resources), fault.Suggest(rule.resources, types))
		}
	}
	return nil
}

func (b *build) checkEmpty() error {
	useful := map[*load.Loaded]bool{}
	for _, h := range b.hosts {
		useful[h.state] = true
	}
	err := b.result.RequireOutputs(func(state *load.Loaded) bool {
		kept := collected(state)
		return useful[state] || len(b.hosts) > 0 && (len(kept.joined) > 0 || len(kept.declared) > 0)
	})
	if missed := b.missed(); err != nil && len(missed) > 0 {
		return fault.Hint(fmt.Errorf("%w, and no host", err), "these have no address: "+fault.List(missed))
	}
	return err
}

func (b *build) missed() (origins []string) {
	for _, skipped := range b.PassedOver {
		if skipped.Missed {
			origins = append(origins, skipped.Origin)
		}
	}
	return origins
}

func (b *build) publish() {
	for _, h := range b.hosts {
		b.Inventory.Hosts[h.name] = h.vars
		for _, name := range h.groups {
			group := b.group(name)
			group.Hosts = append(group.Hosts, h.name)
		}
		for _, name := range h.withheld {
			b.Withheld = append(b.Withheld, h.name+"."+name)
		}
	}
	slices.Sort(b.Withheld)
	b.Withheld = slices.Compact(b.Withheld)
	slices.SortStableFunc(b.PassedOver, func(a, b PassedOver) int { return strings.Compare(a.Origin, b.Origin) })
	b.PassedOver = slices.Compact(b.PassedOver)
	// Ansible shows any stderr as an error, so these are the only way to tell a play.
	if len(b.Withheld) > 0 {
		b.group("all").Vars["tfout_withheld"] = jsonvalue.Encode(b.Withheld)
	}
	if missed := b.missed(); len(missed) > 0 {
		b.group("all").Vars["tfout_passed_over"] = jsonvalue.Encode(missed)
	}
	if len(b.hosts) == 0 && b.UsedDefaults {
		b.AddressLike = addressLike(b.outputs)
	}
}
