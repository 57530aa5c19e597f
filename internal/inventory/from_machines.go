package inventory

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/query"
)

// machine is a host from a resource, waiting for its joins. It keeps none of the resource's attributes.
type machine struct {
	host
	kind *machineType
	own  addresses
	// named is what the rule's own address path gave.
	named string
	tags  json.RawMessage
	// keys holds, for each of the type's joins, the values to look for.
	keys [][]string
}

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
	found := findings{hosts: make([]host, 0, len(resources.machines)), lookups: []pathLookups{resources.lookups}}
	groups := map[*machineType][]string{}

	for _, m := range resources.machines {
		if groups[m.kind] == nil {
			groups[m.kind] = originGroups(state, m.kind.rule, m.kind.resourceType)
		}
		m.place(state, groups[m.kind])
		known, tags := joins.complete(m)
		m.setKnown(known, tags)

		reachable, err := m.chooseAddress(known, cmp.Or(m.kind.rule.Prefer, plan.Prefer))
		switch {
		case err != nil:
			return findings{}, err
		case !reachable:
			found.passedOver = append(found.passedOver, missed(state, m.origin, "it has no address that can be reached"))
		default:
			found.hosts = append(found.hosts, m.host)
			if !slices.Contains(found.matched, m.kind.rule) {
				found.matched = append(found.matched, m.kind.rule)
			}
		}
	}
	return found, nil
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
