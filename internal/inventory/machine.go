package inventory

import (
	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/ref"
)

// This file reads one resource as a machine.

// machine is what an instance and its joins say, whichever rule takes it.
type machine struct {
	host
	kind       *machineType
	attributes estate.Fields
	known      addresses
	// nameMarks is set if the name is secret, and so is not the host's.
	nameMarks *estate.Marks
}

var tagsPath = jsonvalue.KeyPath("tags")

func readMachine(
	kind *machineType, state *estate.State, instance estate.Instance, attributes estate.Fields, joins *joinIndex,
) *machine {
	m := &machine{kind: kind, attributes: attributes}
	m.host = host{
		origin: instance.Address, state: state, distinct: true, identity: readIdentity(kind, attributes),
		vars: ansible.Vars{},
	}

	m.name, m.nameMarks = attributes.MarkedText(kind.fields[hostrule.Name]...)
	m.name = ref.HostName(m.name)
	if m.name == "" || m.nameMarks != nil {
		// The resource's address, unlike its ID or IP address, survives a replacement.
		m.name = ref.GroupName(instance.Address)
	}
	for _, tags := range attributes.Whole().Find(tagsPath) {
		_, m.hasTagList = tags.([]any)
	}

	var tags markedTags
	m.known, tags = joins.complete(m)
	m.setFields(readFields(attributes, kind.fields))
	m.setKnown(m.known, tags)
	return m
}

// chooseAddress sets ansible_host on a host that was made of the machine. It reports false if there is no address.
func (m *machine) chooseAddress(h *host, prefer string) (reachable bool, err error) {
	if h.vars[varAddress] != nil || h.secrets[varAddress].marks != nil {
		// The rule's own vars set it.
		return true, nil
	}

	if paths := m.kind.fields[hostrule.Address]; paths != nil {
		named := namedAddress(m.attributes.Texts(paths...))
		if marks := m.attributes.MarksAt(paths...); named == "" && marks != nil {
			return false, needsSecret("the address of "+h.String(), marks)
		}
		h.setAddress(named)
		return named != "", nil
	}

	for _, field := range addressOrder(prefer) {
		switch {
		case field == hostrule.Address || m.known.of(field) == "":
		case m.known.marksOf(field) != nil:
			return false, needsSecret("the address of "+h.String(), m.known.marksOf(field))
		default:
			h.set(varAddress, m.known.of(field))
			return true, nil
		}
	}
	return false, nil
}
