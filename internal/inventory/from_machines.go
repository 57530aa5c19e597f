package inventory

import (
	"cmp"
	"encoding/json"
	"iter"
	"slices"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/query"
)

// machine is a host from a resource, waiting for its joins. It keeps none of the resource's attributes.
type machine struct {
	host
	kind *machineType
	// own and tags are the resource's, until its joins have added theirs.
	own addresses
	// named is what the rule's own address path gave.
	named string
	tags  json.RawMessage
	// keys holds, for each of the type's joins, the values to look for.
	keys [][]string
}

var tagsPath = jsonvalue.KeyPath("tags")

func newMachine(kind *machineType, address string, attributes query.Attributes, released []string) machine {
	m := machine{
		host:  host{origin: address, distinct: true, vars: ansible.Vars{}},
		kind:  kind,
		named: namedAddress(attributes.Texts(kind.fields[hostrule.Address]...)),
		tags:  tagsOf(attributes.Find(kind.fields[hostrule.Tags]...)),
		keys:  make([][]string, len(kind.joins)),
	}

	m.name = safeHostName(attributes.Text(kind.fields[hostrule.Name]...))
	if m.name == "" {
		// The resource's address, unlike its ID or IP address, survives a replacement.
		m.name = hostrule.SafeName(address)
	}

	for _, tags := range attributes.Find(tagsPath) {
		_, m.hasTagList = tags.([]any)
	}
	m.own.read(attributes, kind.fields)
	if attributes.Hides(kind.fields[hostrule.Address]...) {
		m.own.hidden = append(m.own.hidden, hostrule.Address)
	}
	m.setFields(attributes, kind.fields)
	m.setRuleVars(attributes, kind.rule.Vars, released)

	for i, join := range kind.joins {
		m.keys[i] = joinKeys(attributes, join.Equals)
	}
	return m
}

// fromMachines joins each of a state's machines to its addresses, and chooses one. The hosts take over the machines'
// maps of variables, since copying 30,000 of them shows in the time.
func fromMachines(plan Plan, state *query.State, resources Resources, joins *joinIndex) (findings, error) {
	lookups := pathLookups{}
	found := findings{hosts: make([]host, 0, len(resources.machines)), lookups: []pathLookups{resources.lookups, lookups}}
	groups := map[*machineType][]string{}

	var selected []machine
	for definitions := range byResource(resources.machines) {
		selected = selected[:0]
		var ruleJump *string
		for _, m := range definitions {
			if groups[m.kind] == nil {
				groups[m.kind] = originGroups(state, m.kind.rule, m.kind.resourceType)
			}
			m.place(state, m.kind.rule, groups[m.kind])
			m.own, m.tags = joins.complete(m)
			m.setKnown(m.own, m.tags)

			if reason := unmetCondition(m.kind.rule, m.host, lookups); reason != "" {
				found.passedOver = append(found.passedOver, unselected(state, m.origin, m.kind.rule, reason))
				continue
			}
			selected, ruleJump = append(selected, m), cmp.Or(m.ruleJump, ruleJump)
		}

		for _, m := range selected {
			// The jump that holds in the end decides the address under every rule.
			m.ruleJump = ruleJump
			if err := found.addMachine(m, cmp.Or(m.kind.rule.Prefer, plan.preference(m.host))); err != nil {
				return findings{}, err
			}
		}
	}
	return found, nil
}

// byResource yields together the definitions that several rules made of one instance.
func byResource(machines []machine) iter.Seq[[]machine] {
	return func(yield func([]machine) bool) {
		for len(machines) > 0 {
			count := 1
			for count < len(machines) && machines[count].origin == machines[0].origin {
				count++
			}
			if !yield(machines[:count]) {
				return
			}
			machines = machines[count:]
		}
	}
}

func (f *findings) addMachine(m machine, prefer string) error {
	reachable, err := m.chooseAddress(m.own, prefer)
	if err != nil {
		return err
	}
	if !reachable {
		f.passedOver = append(f.passedOver, missed(m.state, m.origin, "it has no address that can be reached"))
		return nil
	}

	f.hosts = append(f.hosts, m.host)
	if !slices.Contains(f.matched, m.kind.rule) {
		f.matched = append(f.matched, m.kind.rule)
	}

	wantsPublic := m.named == "" && addressOrder(prefer)[0] == hostrule.PublicIP
	if wantsPublic && m.own.awaitsPublic && m.own.isOpen(hostrule.PublicIP) {
		f.awaitingPublic = append(f.awaitingPublic, m.origin)
	}
	return nil
}

func unselected(state *query.State, origin string, rule *hostrule.Rule, reason string) PassedOver {
	return PassedOver{Origin: origin, State: state.Label(), Reason: reason, unmetRule: rule}
}

func missed(state *query.State, origin, reason string) PassedOver {
	return PassedOver{Origin: origin, State: state.Label(), Reason: reason, Missed: true}
}

// chooseAddress sets ansible_host. It reports false if the machine has no address.
func (m *machine) chooseAddress(known addresses, prefer string) (reachable bool, err error) {
	switch {
	case m.vars[varAddress] != nil:
		// The rule's own vars set it.
		return true, nil
	case m.named != "":
		m.setAddress(m.named)
		return true, nil
	case slices.Contains(known.hidden, hostrule.Address):
		return false, markedSensitive("the address of " + m.String())
	case m.kind.fields[hostrule.Address] != nil:
		return false, nil
	}

	for _, field := range addressOrder(prefer) {
		switch {
		case field == hostrule.Address:
		case known.of(field) != "":
			m.set(varAddress, known.of(field))
			return true, nil
		case slices.Contains(known.hidden, field):
			return false, markedSensitive("the address of " + m.String())
		}
	}
	return false, nil
}
