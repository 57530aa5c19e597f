package inventory

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/tfout/tfout/internal/change"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/secrets"
	"github.com/tfout/tfout/outputs"
)

// This file finds the machine behind a host from an output or from the Ansible providers. Such a host looks the same
// after a replacement that keeps the address, so a comparison needs the machine too.

// standInTypes are no machines, but are replaced with one that Terraform manages in no other way.
var standInTypes = []string{"terraform_data"}

// MachineFinder receives one state's resources, and keeps those that may be behind a host.
type MachineFinder struct {
	// known collects the known types. It is nil under the default rules, whose own collector has them.
	known *Collector
	// others are of the types that only sound like machines, and the stand-ins.
	others  []estate.Instance
	isOther map[string]bool
}

// NewMachineFinder returns nil if each host that the rules can give is a machine itself.
func (p Plan) NewMachineFinder(entry estate.Entry) *MachineFinder {
	givesOthers := func(rule *hostrule.Rule) bool {
		return rule.Output != "" || p.takesDeclarations(rule, typeHost) || p.takesDeclarations(rule, typeInventory)
	}
	if !slices.ContainsFunc(p.Rules, givesOthers) {
		return nil
	}

	finder := &MachineFinder{isOther: map[string]bool{}}
	if !p.UsesDefaults {
		finder.known = everyKnownType().NewCollector(entry)
	}
	return finder
}

var everyKnownType = sync.OnceValue(func() Plan {
	var plan Plan
	for _, resourceType := range slices.Sorted(maps.Keys(knownTypes())) {
		plan.Rules = append(plan.Rules, &hostrule.Rule{Resources: resourceType})
	}
	plan.joins = plan.findJoins()
	return plan
})

// Passed never has enough.
func (*MachineFinder) Passed(string) bool { return false }

// ChecksAttributes makes it an estate.CheckingVisitor.
func (*MachineFinder) ChecksAttributes() {}

// Want says whether a type's resources should be passed to Visit.
func (f *MachineFinder) Want(resourceType, name string) bool {
	if _, isDecided := f.isOther[resourceType]; !isDecided {
		f.isOther[resourceType] = slices.Contains(standInTypes, resourceType) ||
			!isKnownType(resourceType) && soundsLikeMachine(resourceType)
	}
	return f.known != nil && f.known.Want(resourceType, name) || f.isOther[resourceType]
}

// Visit keeps what is needed of one resource instance.
func (f *MachineFinder) Visit(resource outputs.Resource) error {
	if f.isOther[resource.Type] && !resource.Data && !resource.Deposed {
		if err := resource.Check(); err != nil {
			return err
		}
		f.others = append(f.others, secrets.Keep(resource, nil))
	}

	if f.known != nil && f.known.Want(resource.Type, resource.Name) {
		return f.known.Visit(resource)
	}
	return nil
}

// machineIndex has one state's machines by their addresses and their names.
type machineIndex struct {
	byAddress, byName map[string][]*change.Host
	// byMention has what may only speak of a host: a stand-in, which may run its provisioner, or a machine with a DNS name
	// among its attributes. They have no reference, since a plan that destroys one is no reason to drain the host.
	byMention map[string][]*change.Host
}

// findMachines must come before findHosts, which uses the collected machines up.
func findMachines(in Input) (indexes map[*estate.State]machineIndex, err error) {
	collected := in.resources
	if !in.Plan.UsesDefaults {
		if collected, err = decodeAll(in.Selection, findersCollector); err != nil {
			return nil, err
		}
	}
	joins := sync.OnceValue(func() *joinIndex { return newJoinIndex(in.Selection.States, collected) })
	takesOutputs := slices.ContainsFunc(in.Plan.Rules, func(rule *hostrule.Rule) bool { return rule.Output != "" })

	indexes = map[*estate.State]machineIndex{}
	for _, state := range in.Selection.States {
		finder := estate.VisitorOf[*MachineFinder](state)
		if finder == nil || !takesOutputs && len(in.resources[state].declarations) == 0 {
			continue
		}

		index := machineIndex{map[string][]*change.Host{}, map[string][]*change.Host{}, map[string][]*change.Host{}}
		judge := judgeFor(in.Selection, state)
		for _, kept := range collected[state].machines {
			index.addKnown(readMachine(kept.needs.machines[0].kind, state, kept.Instance, judge(kept.Instance), joins()))
		}
		for _, instance := range finder.others {
			index.addOther(instance, judge(instance))
		}
		indexes[state] = index
	}
	return indexes, nil
}

func findersCollector(state *estate.State) *Collector {
	if finder := estate.VisitorOf[*MachineFinder](state); finder != nil {
		return finder.known
	}
	return nil
}

func (x machineIndex) addKnown(m *machine) {
	found := m.identity.describe(m.origin)
	for _, field := range addressFields {
		addOnce(x.byAddress, m.known.of(field), found)
	}
	if !m.isNamedByReference {
		addOnce(x.byName, m.name, found)
	}
}

func (x machineIndex) addOther(instance estate.Instance, attributes estate.Fields) {
	identity := Identity{Type: instance.Type, Text: attributes.Text(jsonvalue.KeyPath("id")), Reliable: true}
	mention := identity.describe("")

	// A stand-in only mentions its addresses, where a machine has them.
	found, byAddress := identity.describe(instance.Address), x.byAddress
	if slices.Contains(standInTypes, instance.Type) {
		found, byAddress = mention, x.byMention
	}

	whole := attributes.Whole()
	for _, text := range whole.Texts(addressPaths(whole.Object())...) {
		for _, address := range guestAddresses(text) {
			addOnce(byAddress, address.String(), found)
		}
	}
	for _, text := range jsonvalue.Leaves(whole.Object()) {
		if mayBeDNSName(text) {
			addOnce(x.byMention, text, mention)
		}
	}
}

func mayBeDNSName(text string) bool {
	_, err := netip.ParseAddr(text)
	return err != nil && strings.Contains(text, ".")
}

func addOnce(index map[string][]*change.Host, key string, found *change.Host) {
	if held := index[key]; key != "" && (len(held) == 0 || held[len(held)-1] != found) {
		index[key] = append(held, found)
	}
}

// behind returns nil if no machine has the host's address, or else its name.
func (x machineIndex) behind(h *change.Host) *change.Host {
	address := h.Address()
	if ip, err := netip.ParseAddr(address); err == nil {
		address = ip.String()
	}

	for _, found := range [][]*change.Host{x.byAddress[address], x.byName[h.OwnName], x.byMention[address]} {
		if len(found) > 0 {
			return asOne(found)
		}
	}
	return nil
}

// asOne is for machines on different networks with one address. A new ID for any of them counts, and with no reference
// a plan drains the host for none.
func asOne(machines []*change.Host) *change.Host {
	if len(machines) == 1 {
		return machines[0]
	}

	all := &change.Host{Type: machines[0].Type}
	ids := make([]string, len(machines))
	for i, m := range machines {
		ids[i], all.Type, all.ReusesID = m.ID, min(all.Type, m.Type), cmp.Or(all.ReusesID, m.ReusesID)
	}
	slices.Sort(ids)
	all.ID = strings.Join(ids, " ")
	return all
}
