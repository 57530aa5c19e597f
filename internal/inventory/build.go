// Package inventory builds an Ansible inventory from states. Hosts come from outputs, from the Ansible providers'
// resources, and from machines.
//
// A Collector keeps what is needed of each state's resources as they are read. Build then runs the stages in order:
// decode, find, join, group, check, name, release, connect, publish. Each is a function of its arguments.
package inventory

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/note"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/internal/reach"
)

// Input is what an inventory is built from. A state whose resources were read has a Collector among its visitors.
type Input struct {
	Plan      Plan
	Selection query.Selection
	// Vars are the outputs as variables, by their states' group. Those under "" are for all.
	Vars map[string]ansible.Vars
	// VarsForPlay is the same with the secrets that a play gets. It is nil unless the inventory is for one.
	VarsForPlay map[string]ansible.Vars
	// Withheld are the outputs that are not among Vars.
	Withheld []*estate.Value
	Notes    note.Sink
	// ExplainHost, if set, is the host whose variables are to be accounted for.
	ExplainHost string
	// OnSnapshot, if set, is given the hosts as TakeSnapshot would return them. It must not keep their variables.
	OnSnapshot func(Snapshot) error

	// resources has what was decoded of each state's.
	resources map[*estate.State]resources
}

// Result is an inventory, and the account of it that a person may ask for.
type Result struct {
	Inventory  ansible.Inventory
	ForPlay    ForPlay
	PassedOver []PassedOver
	// Origins says where each host is from, in the order in which they were found.
	Origins []Origin
	// Withheld has outputs, and the variables of hosts and groups, in order of name.
	Withheld []*estate.Value
	// Attributes has, by host, those that compose, groups and keyed_groups name.
	Attributes map[string]ansible.Vars
	// RenamedVariables are those that the Ansible providers' resources give a name which Ansible refuses.
	RenamedVariables []ansible.Rename
	// AddressLike is set when the default rules found no host. It names outputs that a rule could use.
	AddressLike []string
	Lookalikes  []Lookalike
	// Variables are those of the input's ExplainHost.
	Variables []Variable
	// Empty is the error for a state that gave nothing. The inventory is then only for explaining.
	Empty error

	// Routes are in Inventory as variables, and direct is the inventory without those.
	Routes reach.Routes
	direct ansible.Inventory
}

// SSHConfig returns the hosts as a file for `ssh -F`. It is empty if none is reached over SSH.
func (r Result) SSHConfig() ([]byte, error) { return r.Routes.SSHConfig(r.direct) }

// Origin is where a host is from: a resource's address or a place in an output, and the state that has that.
type Origin struct {
	Host, Place string
	State       *estate.State
	Identity    Identity
	// Notes are what else a person may want to know of the host.
	Notes []string
}

// PassedOver is something that might have been a host.
type PassedOver struct {
	Origin, State, Reason string
	// Missed is true where a user would expect a host, unlike for a data source.
	Missed bool
	// isUnmet is true if a rule's `where` left it out.
	isUnmet bool
}

// findings is what one source of hosts gives.
type findings struct {
	hosts      []*host
	groups     []groupDefinition
	passedOver []PassedOver
	// matched lists the rules that gave a host, and refusing those whose `where` left one out.
	matched, refusing []*hostrule.Rule
	lookups           []pathLookups
	unseen            unseen
	renamed           []ansible.Rename
	// blank names the entries of outputs that have neither an address nor a name.
	blank []string
}

func combine(parts ...findings) (all findings) {
	for _, part := range parts {
		all.hosts = append(all.hosts, part.hosts...)
		all.groups = append(all.groups, part.groups...)
		all.passedOver = append(all.passedOver, part.passedOver...)
		all.matched = append(all.matched, part.matched...)
		all.refusing = append(all.refusing, part.refusing...)
		all.unseen = all.unseen.and(part.unseen)
		all.renamed = append(all.renamed, part.renamed...)
		all.lookups = append(all.lookups, part.lookups...)
		all.blank = append(all.blank, part.blank...)
	}
	return all
}

// Build makes the inventory.
func Build(in Input) (Result, error) {
	var err error
	in.resources, err = decodeAll(in.Selection, estate.VisitorOf[*Collector])
	if err := cmp.Or(err, checkResourcesWereRead(in)); err != nil {
		return Result{}, err
	}
	var machines map[*estate.State]machineIndex
	if in.OnSnapshot != nil {
		if machines, err = findMachines(in); err != nil {
			return Result{}, err
		}
	}
	found, err := findHosts(in)
	if err != nil {
		return Result{}, err
	}

	groupLookups, err := groupBy(in.Plan.GroupBy, found.hosts)
	if err != nil {
		return Result{}, err
	}
	withheldOnGroups, err := releaseOnGroups(in.Selection.Gate, found.groups)
	if err != nil {
		return Result{}, err
	}
	groups, err := defineGroups(in, found.groups, found.hosts)
	if err != nil {
		return Result{}, err
	}

	lookups := mergeLookups(append(found.lookups, groupLookups))
	err = cmp.Or(lookups.check(), checkRules(in, found, lookups), checkGroupBy(in.Plan.GroupBy, found.hosts, lookups))
	if err := cmp.Or(err, checkCycles(groups)); err != nil {
		return Result{}, err
	}

	hosts, err := settleNames(found.hosts, groups)
	if err == nil && in.OnSnapshot != nil {
		err = in.OnSnapshot(newSnapshot(hosts, groups, machines))
	}
	if err != nil {
		return Result{}, err
	}
	explained := newExplainer(in, hosts, found.groups)
	withheldOnHosts, err := releaseOnHosts(in.Selection.Gate, hosts)
	if err := cmp.Or(err, in.Selection.Gate.CheckNames(releasable(in, found.groups, hosts))); err != nil {
		return Result{}, err
	}

	warnOfRenames(in.Notes, hosts)
	markUnreachable(in.Notes, hosts)
	direct := newInventory(hosts, groups)
	routes, err := findRoutes(in, direct, hosts)
	if err != nil {
		return Result{}, err
	}
	inventory := routes.AddTo(direct)

	result := publish(in, found, hosts, inventory, slices.Concat(in.Withheld, withheldOnGroups, withheldOnHosts))
	if in.VarsForPlay != nil {
		result.ForPlay = forPlay(in, inventory, withheldOnGroups, withheldOnHosts)
	}
	result.Routes, result.direct = routes, direct
	found.unseen.warn(in.Notes)
	result.Variables, result.Empty = explained.explain(result), checkEmpty(in, found, result)
	return result, cmp.Or(checkNamesakes(inventory, hosts), checkEnvironments(in, inventory, hosts))
}

func findHosts(in Input) (findings, error) {
	var parts []findings
	joins := newJoinIndex(in.Selection.States, in.resources)
	for _, state := range in.Selection.States {
		found, err := fromResources(in.Plan, state, in.resources[state], joins)
		if err != nil {
			return findings{}, err
		}
		parts = append(parts, found)
	}

	scopes, listed := newOutputScopes(in.Selection), map[PassedOver]bool{}
	for _, rule := range in.Plan.Rules {
		if rule.Output == "" {
			continue
		}
		found, err := scopes.apply(in.Plan, rule)
		if err != nil {
			return findings{}, fmt.Errorf("%s: %w", rule.Position, err)
		}
		found.passedOver = notYetListed(found.passedOver, listed)
		parts = append(parts, found)
	}
	return keepSettingsOffAll(combine(parts...), in.Selection.States), checkStateGroups(in.Selection.States)
}

// notYetListed keeps many rules over one output from each holding a list of all its entries.
func notYetListed(passedOver []PassedOver, listed map[PassedOver]bool) (fresh []PassedOver) {
	for _, passed := range passedOver {
		if !listed[passed] {
			listed[passed] = true
			fresh = append(fresh, passed)
		}
	}
	return fresh
}

// fromResources gives one state's declared hosts and its machines.
func fromResources(plan Plan, state *estate.State, resources resources, joins *joinIndex) (findings, error) {
	declared, err := fromDeclarations(plan, state, resources)
	if err != nil {
		return findings{}, state.Locate(err)
	}

	skipped := findings{passedOver: slices.Clone(resources.passedOver)}
	for i := range skipped.passedOver {
		skipped.passedOver[i].State = state.Label()
	}

	replacing := replacingRules(plan, resources.declarations)
	if len(replacing) == 0 {
		skipped.unseen = resources.unseen()
	}
	machines, err := fromMachines(plan, state, resources, joins, replacing)
	return combine(skipped, declared, machines), err
}

// replacingRules returns the rules that take no machine of a state, since they found hosts that it declares. A play
// would otherwise run twice on one machine.
func replacingRules(plan Plan, declarations []declaration) map[*hostrule.Rule]bool {
	replacing := map[*hostrule.Rule]bool{}
	if plan.UsesDefaults && slices.ContainsFunc(declarations, declaration.isHost) {
		for _, rule := range plan.Rules {
			replacing[rule] = true
		}
	}

	for _, d := range declarations {
		for _, rule := range d.rules {
			if d.isHost() && rule.ByAddress() {
				replacing[rule] = true
			}
		}
	}
	return replacing
}
