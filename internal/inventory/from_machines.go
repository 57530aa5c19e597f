package inventory

import (
	"cmp"
	"encoding/json"
	"iter"
	"slices"
	"sync"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/query"
)

// machine is a host from a resource, waiting for its joins. It keeps none of the resource's attributes, and has no map
// of variables until it needs one, since that would double what a large state holds while it is read.
type machine struct {
	host
	kind *machineType
	// own and tags are the resource's, until its joins have added theirs.
	own addresses
	// named is what the rule's own address path gave.
	named  string
	tags   json.RawMessage
	fields plainFields
	// keys holds, for each of the type's joins, the values to look for.
	keys [][]string
}

var tagsPath = jsonvalue.KeyPath("tags")

func newMachine(kind *machineType, address string, attributes query.Attributes, released []string) machine {
	m := machine{
		host:  host{origin: address, distinct: true},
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
	m.fields = m.readFields(attributes, kind.fields)
	if len(kind.rule.Vars) > 0 {
		m.vars = ansible.Vars{}
		m.setFields(m.fields)
		m.setRuleVars(attributes, kind.rule.Vars, released)
	}

	for i, join := range kind.joins {
		if i > 0 && slices.EqualFunc(join.Equals, kind.joins[i-1].Equals, slices.Equal) {
			m.keys[i] = m.keys[i-1]
		} else {
			m.keys[i] = joinKeys(attributes, join.Equals)
		}
	}
	return m
}

// fromMachines joins each of a state's machines to its addresses, and chooses one.
func fromMachines(plan Plan, state *query.State, resources Resources, joins *joinIndex) (findings, error) {
	const leastPerWorker = 1000
	parts := splitByResource(resources.machines, min(len(resources.machines)/leastPerWorker+1, maxWorkers))

	// Each part fills its own stretch of one list, so joining them needs no new one.
	hosts := make([]host, len(resources.machines))
	found, failures := make([]findings, len(parts)), make([]error, len(parts))
	var workers sync.WaitGroup
	for i, part := range parts {
		found[i].hosts, hosts = hosts[:0], hosts[len(part):]
		workers.Go(func() {
			defer fault.Recover(&failures[i])
			failures[i] = found[i].addMachines(plan, state, part, joins)
		})
	}
	workers.Wait()

	return combine(findings{lookups: resources.lookups}, combine(found...)), cmp.Or(failures...)
}

// splitByResource cuts a list into about count parts, and never between two definitions of one instance.
func splitByResource(machines []*machine, count int) (parts [][]*machine) {
	for ; len(machines) > 0; count = max(count-1, 1) {
		end := max(len(machines)/count, 1)
		for end < len(machines) && machines[end].origin == machines[end-1].origin {
			end++
		}
		parts, machines = append(parts, machines[:end]), machines[end:]
	}
	return parts
}

// addMachines takes over the machines' maps of variables, since copying them shows in the time.
func (f *findings) addMachines(plan Plan, state *query.State, machines []*machine, joins *joinIndex) error {
	lookups := pathLookups{}
	f.lookups = append(f.lookups, lookups)
	groups := map[*machineType][]string{}

	var selected []machine
	for definitions := range byResource(machines) {
		selected = selected[:0]
		var ruleJump *string
		for _, collected := range definitions {
			if groups[collected.kind] == nil {
				groups[collected.kind] = originGroups(state, collected.kind.rule, collected.kind.resourceType)
			}
			m := collected.completed(state, groups[collected.kind], joins)

			if reason := unmetCondition(m.kind.rule, m.host, lookups); reason != "" {
				f.passedOver = append(f.passedOver, unselected(state, m.origin, m.kind.rule, reason))
				continue
			}
			selected, ruleJump = append(selected, m), cmp.Or(m.ruleJump, ruleJump)
		}

		for _, m := range selected {
			// The jump that holds in the end decides the address under every rule.
			m.ruleJump = ruleJump
			if err := f.addMachine(m, cmp.Or(m.kind.rule.Prefer, plan.preference(m.host))); err != nil {
				return err
			}
		}
	}
	return nil
}

// completed returns the machine with its variables, and with what its joins add.
func (m machine) completed(state *query.State, groups []string, joins *joinIndex) machine {
	if m.vars == nil {
		m.vars = ansible.Vars{}
		m.setFields(m.fields)
	}

	m.place(state, m.kind.rule, groups)
	m.own, m.tags = joins.complete(m)
	m.setKnown(m.own, m.tags)
	return m
}

// byResource yields together the definitions that several rules made of one instance.
func byResource(machines []*machine) iter.Seq[[]*machine] {
	return func(yield func([]*machine) bool) {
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
