package inventory

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/outputs"
)

// machine is a host from a resource, waiting for its joins. It keeps none of the resource's attributes.
type machine struct {
	host
	kind         *machineType
	resourceType string
	own          addresses
	// named is what the rule's own address path gave.
	named string
	tags  json.RawMessage
	// keys holds, for each of the type's joins, the values to look for.
	keys [][]string
}

func newMachine(kind *machineType, resource outputs.Resource, attributes subject) *machine {
	m := &machine{
		host:         host{origin: resource.Address, distinct: true, vars: ansible.Vars{}},
		kind:         kind,
		resourceType: resource.Type,
		named:        namedAddress(attributes.texts(kind.fields[fieldAddress])),
		tags:         tagsOf(attributes.find(kind.fields[fieldTags])),
		keys:         make([][]string, len(kind.joins)),
	}
	// The resource's address, unlike its ID or IP address, survives a replacement.
	m.name = cmp.Or(safeHostName(attributes.text(kind.fields[fieldName])), safeName(resource.Address))
	m.own.read(attributes, kind.fields)
	if attributes.hides(kind.fields[fieldAddress]...) {
		m.own.hidden = append(m.own.hidden, fieldAddress)
	}
	m.readCommon(attributes, kind.fields, kind.rule)
	for i, j := range kind.joins {
		m.keys[i] = joinKeys(attributes, j.equals)
	}
	return m
}

// joinKeys are lower case because Azure varies the case of its IDs, and text because Hetzner's are sometimes numbers.
func joinKeys(s subject, paths []jsonvalue.Path) []string {
	if s.whole != nil {
		s = *s.whole
	}
	keys := s.texts(paths)
	for i, key := range keys {
		keys[i] = strings.ToLower(key)
	}
	return slices.Compact(keys)
}

// complete joins a machine to its addresses and chooses one. It reports false if there is none.
func (m *machine) complete(state *load.Loaded, index *joinIndex, prefer string) (bool, error) {
	var ahead, behind joinedValues
	for i, j := range m.kind.joins {
		into := &behind
		if j.prefer {
			into = &ahead
		}
		index.follow(j, state, m.keys[i], into)
	}
	known := ahead.addresses
	known.fillFrom(m.own)
	known.fillFrom(behind.addresses)
	known.hideCopies()
	if m.tags == nil {
		m.tags = tagsOf(append(ahead.tags, behind.tags...))
	}
	m.setKnown(known, m.tags)
	m.place(state, m.resourceType, m.kind.rule)
	m.keys = nil
	return m.chooseAddress(known, cmp.Or(m.kind.rule.prefer, prefer))
}

func (m *machine) chooseAddress(known addresses, prefer string) (bool, error) {
	withheld := func() (bool, error) { return false, markedSensitive("the address of " + m.String()) }
	switch {
	case m.vars[varAddress] != nil:
		// The rule's own vars set it.
		return true, nil
	case m.named != "":
		m.setAddress(m.named)
		return true, nil
	case slices.Contains(known.hidden, fieldAddress):
		return withheld()
	case m.kind.fields[fieldAddress] != nil:
		return false, nil
	}
	for _, field := range slices.DeleteFunc(order(prefer), func(field string) bool { return field == fieldAddress }) {
		if address := known.of(field); address != "" {
			m.set(varAddress, address)
			return true, nil
		}
		if slices.Contains(known.hidden, field) {
			return withheld()
		}
	}
	return false, nil
}
