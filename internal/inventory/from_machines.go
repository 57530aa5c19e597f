package inventory

import (
	"cmp"
	"iter"
	"slices"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/ref"
)

// machine is a host from a resource, waiting for its joins. It keeps none of the resource's attributes, and has no map
// of variables until it needs one, since that would double what a large state holds while it is read.
type machine struct {
	host
	kind *machineType
	// own and tags are the resource's, until its joins have added theirs.
	own addresses
	// named is what the rule's own address path gave.
	named  markedText
	tags   markedTags
	fields plainFields
	// askedName has the marks of a name that the rule asks for, and that is secret.
	askedName *estate.Marks
	// keys holds, for each of the type's joins, the values to look for.
	keys [][]string
}

var tagsPath = jsonvalue.KeyPath("tags")

func newMachine(
	kind *machineType, address string, attributes estate.Fields, judge func(string, any) *estate.Marks,
) machine {
	m := machine{
		host:   host{origin: address, distinct: true, identity: readIdentity(kind, attributes)},
		kind:   kind,
		named:  markedText{text: namedAddress(attributes.Texts(kind.fields[hostrule.Address]...))},
		tags:   findTags(attributes, kind.fields[hostrule.Tags]).merged(),
		fields: readFields(attributes, kind.fields),
		keys:   make([][]string, len(kind.joins)),
	}
	if m.named.text == "" {
		m.named.marks = attributes.MarksAt(kind.fields[hostrule.Address]...)
	}

	name, nameMarks := attributes.MarkedText(kind.fields[hostrule.Name]...)
	m.name = ref.HostName(name)
	if m.name == "" || nameMarks != nil {
		// The resource's address, unlike its ID or IP address, survives a replacement.
		m.name = ref.GroupName(address)
	}
	if kind.rule.Fields[hostrule.Name] != nil {
		m.askedName = nameMarks
	}

	for _, tags := range attributes.Whole().Find(tagsPath) {
		_, m.hasTagList = tags.([]any)
	}
	m.own.read(attributes, kind.fields)
	if len(kind.rule.Vars) > 0 {
		m.vars = ansible.Vars{}
		m.setFields(m.fields)
		m.setRuleVars(attributes, kind.rule.Vars, judge)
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
func fromMachines(plan Plan, state *estate.State, resources resources, joins *joinIndex) (findings, error) {
	parts := splitByResource(resources.machines, workersFor(len(resources.machines)))

	// Each part fills its own stretch of one list, so joining them needs no new one.
	hosts := make([]host, len(resources.machines))
	found := make([]findings, len(parts))
	for i, part := range parts {
		found[i].hosts, hosts = hosts[:0], hosts[len(part):]
	}

	err := inParallel(len(parts), func(i int) error { return found[i].addMachines(plan, state, parts[i], joins) })
	return combine(findings{lookups: resources.lookups}, combine(found...)), err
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
func (f *findings) addMachines(plan Plan, state *estate.State, machines []*machine, joins *joinIndex) error {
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
func (m machine) completed(state *estate.State, groups []string, joins *joinIndex) machine {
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
	if reachable && m.askedName != nil {
		return needsSecret("the name of "+m.String(), m.askedName)
	}
	if !reachable {
		f.passedOver = append(f.passedOver, missed(m.state, m.origin, "it has no address that can be reached"))
		return nil
	}

	f.hosts = append(f.hosts, m.host)
	if !slices.Contains(f.matched, m.kind.rule) {
		f.matched = append(f.matched, m.kind.rule)
	}

	wantsPublic := m.named.text == "" && addressOrder(prefer)[0] == hostrule.PublicIP
	if wantsPublic && m.own.awaitsPublic && m.own.public == "" {
		f.awaitingPublic = append(f.awaitingPublic, m.origin)
	}
	return nil
}

func unselected(state *estate.State, origin string, rule *hostrule.Rule, reason string) PassedOver {
	return PassedOver{Origin: origin, State: state.Label(), Reason: reason, unmetRule: rule}
}

func missed(state *estate.State, origin, reason string) PassedOver {
	return PassedOver{Origin: origin, State: state.Label(), Reason: reason, Missed: true}
}

// chooseAddress sets ansible_host. It reports false if the machine has no address.
func (m *machine) chooseAddress(known addresses, prefer string) (reachable bool, err error) {
	switch {
	case m.vars[varAddress] != nil, m.secrets[varAddress].marks != nil:
		// The rule's own vars set it.
		return true, nil
	case m.named.text != "":
		m.setAddress(m.named.text)
		return true, nil
	case m.named.marks != nil:
		return false, needsSecret("the address of "+m.String(), m.named.marks)
	case m.kind.fields[hostrule.Address] != nil:
		return false, nil
	}

	for _, field := range addressOrder(prefer) {
		switch {
		case field == hostrule.Address || known.of(field) == "":
		case known.marksOf(field) != nil:
			return false, needsSecret("the address of "+m.String(), known.marksOf(field))
		default:
			m.set(varAddress, known.of(field))
			return true, nil
		}
	}
	return false, nil
}
