package inventory

import (
	"cmp"
	"maps"

	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/workers"
)

// This file applies the rules to each machine.

// leastMachinesPerCore is how many are worth a core of their own.
const leastMachinesPerCore = 500

// fromMachines gives a host for each of a state's machines, and each rule that takes it.
func fromMachines(
	plan Plan, state *estate.State, resources resources, joins *joinIndex, replacing map[*hostrule.Rule]bool,
) (findings, error) {
	kept := resources.machines
	found, err := workers.Gather(len(kept), leastMachinesPerCore, func(start, end int) (findings, error) {
		taker := machineTaker{
			plan: plan, state: state, decoder: resources.decoder, joins: joins, replacing: replacing,
			lookups: pathLookups{}, outcomes: map[*machineRule]*ruleOutcome{},
		}

		for i := start; i < end; i++ {
			if err := taker.take(kept[i]); err != nil {
				return findings{}, err
			}
			// The JSON is no longer needed, and is a good part of the memory.
			kept[i].Attributes = nil
		}
		return taker.finish(), nil
	})
	return combine(found...), err
}

// machineTaker makes hosts of some of one state's machines.
type machineTaker struct {
	decoder
	plan  Plan
	state *estate.State
	joins *joinIndex
	// replacing has the rules whose declared hosts take the place of machines.
	replacing map[*hostrule.Rule]bool

	found    findings
	lookups  pathLookups
	outcomes map[*machineRule]*ruleOutcome
}

// ruleOutcome is how one rule has fared.
type ruleOutcome struct {
	groups                 []string
	hasMatched, hasRefused bool
}

// selection is a machine, and a rule that takes it.
type selection struct {
	*machine
	rule *machineRule
}

func (t *machineTaker) outcomeOf(rule *machineRule) *ruleOutcome {
	if t.outcomes[rule] == nil {
		t.outcomes[rule] = &ruleOutcome{groups: originGroups(t.state, rule.Rule, rule.kind.resourceType)}
	}
	return t.outcomes[rule]
}

func (t *machineTaker) finish() findings {
	for rule, outcome := range t.outcomes {
		if outcome.hasMatched {
			t.found.matched = append(t.found.matched, rule.Rule)
		}
		if outcome.hasRefused {
			t.found.refusing = append(t.found.refusing, rule.Rule)
		}
	}
	t.found.lookups = []pathLookups{t.lookups}
	return t.found
}

func (t *machineTaker) take(instance keptMachine) error {
	searched := searchedIn{t.judge(instance.Instance), instance.needs.attributeNames, instance.Address}
	selected := t.selectRules(instance, searched)

	// The way that holds in the end decides the address under every rule.
	var lastWay way
	for _, s := range selected {
		lastWay = lastWay.then(wayOf(s.rule.Rule))
	}

	for i, s := range selected {
		// Each rule changes the host, so all but the last need a copy.
		h := s.host
		if i < len(selected)-1 {
			h = new(*s.host)
			h.vars, h.secrets = maps.Clone(h.vars), maps.Clone(h.secrets)
		}
		h.setRuleVars(s.attributes, s.rule.Vars, t.judgeVariable)
		h.ownValues = ownGroupValues(t.plan.GroupBy, searched, t.lookups)
		h.attributes = readNamedAttributes(t.plan.InExpressions, s.attributes)
		h.place(t.state, s.rule.Rule, t.outcomeOf(s.rule).groups)
		h.way = lastWay
		if instance.isTainted {
			h.note("tainted, so the next apply replaces it")
		}

		if err := t.addHost(h, s); err != nil {
			return err
		}
	}
	return nil
}

// selectRules returns the rules that take an instance. If none does, it records why.
func (t *machineTaker) selectRules(instance keptMachine, searched searchedIn) (selected []selection) {
	var m *machine
	var tested testedHost
	var passed PassedOver

	for _, place := range instance.needs.rulesFor(instance.Address, instance.Data) {
		rule := &instance.needs.machines[place]
		if t.replacing[rule.Rule] {
			passed = PassedOver{Reason: "the state declares its hosts with the Ansible provider, and those take its place"}
			continue
		}
		if isUnwantedTemplate(rule, searched.attributes) {
			passed = PassedOver{Reason: "a template, which never runs"}
			continue
		}

		if m == nil || m.kind != rule.kind {
			m = readMachine(rule.kind, t.state, instance.Instance, searched.attributes, t.joins)
			tested = testedHost{host: m.host, searched: searched}
		}
		t.lookups.noteRule(rule.Rule, searched)
		if reason := tested.unmet(rule.conditions, t.lookups); reason != "" {
			passed, t.outcomeOf(rule).hasRefused = PassedOver{Reason: reason, isUnmet: true}, true
			continue
		}
		selected = append(selected, selection{m, rule})
	}

	if len(selected) == 0 {
		passed.Origin, passed.State = instance.Address, t.state.Label()
		t.found.passedOver = append(t.found.passedOver, passed)
	}
	return selected
}

func (t *machineTaker) addHost(h *host, s selection) error {
	if err := s.chooseAddress(h, cmp.Or(s.rule.Prefer, t.plan.preference(h))); err != nil {
		return err
	}

	resourceType := s.kind.resourceType
	switch {
	case h.noAddress != "" && s.isStopped():
		t.found.passedOver = append(t.found.passedOver, missed(h.state, h.origin, "it is stopped, and has no address"))
	case h.noAddress != "" && !isKnownType(resourceType) && !s.rule.NamesType(resourceType):
		// A glob takes disks and networks too, and only an address tells a machine from those.
		t.found.passedOver = append(t.found.passedOver, missed(h.state, h.origin, "it has no address"))
	case s.nameMarks != nil && s.rule.Fields[hostrule.Name] != nil:
		return needsSecret("the name of "+h.String(), s.nameMarks)
	default:
		if err := h.readAccess(s.attributes, s.kind.fields); err != nil {
			return err
		}
		t.found.hosts = append(t.found.hosts, h)
		t.outcomeOf(s.rule).hasMatched = true
	}
	return nil
}

func missed(state *estate.State, origin, reason string) PassedOver {
	return PassedOver{Origin: origin, State: state.Label(), Reason: reason, Missed: true}
}
