package inventory

import (
	"cmp"
	"slices"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/ref"
)

// This file reads one resource as a machine.

// machine is what an instance and its joins say, whichever rule takes it.
type machine struct {
	*host
	kind       *machineType
	attributes estate.Fields
	guest      *guest
	known      addresses
	// nameMarks is set if the name is secret, and so is not the host's.
	nameMarks *estate.Marks
}

var tagsPath, namePath = jsonvalue.KeyPath("tags"), jsonvalue.KeyPath("name")

func readMachine(
	kind *machineType, state *estate.State, instance estate.Instance, attributes estate.Fields, joins *joinIndex,
) *machine {
	m := &machine{kind: kind, attributes: attributes, guest: newGuest(kind, attributes)}
	m.host = &host{
		origin: instance.Address, state: state, distinct: true, identity: readIdentity(kind, attributes),
		vars: ansible.Vars{},
	}

	m.name, m.nameMarks = attributes.MarkedText(kind.fields[hostrule.Name]...)
	m.name = ref.HostName(m.name)
	if m.name == "" || m.nameMarks != nil {
		// The resource's address, unlike its ID or IP address, survives a replacement.
		m.name, m.isNamedByReference = ref.GroupName(instance.Address), true
	}
	for _, tags := range attributes.Whole().Find(tagsPath) {
		_, m.hasTagList = tags.([]any)
	}

	var tags markedTags
	m.known, tags = joins.complete(m)
	m.setFields(readFields(attributes, kind.fields))
	m.setKnown(m.known, tags)
	m.noteOtherReported()
	return m
}

// chooseAddress sets ansible_host on a host that was made of the machine, or else says why it has none.
func (m *machine) chooseAddress(h *host, prefer string) error {
	paths := m.kind.fields[hostrule.Address]
	switch {
	case h.vars[varAddress] != nil || h.secrets[varAddress].marks != nil:
		// The rule's own vars set it.
		return nil
	case paths != nil:
		return m.useNamed(h, paths, "nothing at the rule's `address` is one")
	case prefer == hostrule.Name:
		return m.useNamed(h, append([]jsonvalue.Path{namePath}, m.kind.fields[hostrule.Name]...),
			"it has no name that DNS could have")
	case addressOrder(prefer)[0] == hostrule.PublicIP && m.known.awaitsPublic && m.known.public == "":
		// Its private address may be another machine's on the network that the play runs from.
		h.noAddress = "its public IP is blank until a refresh, since Azure gives a dynamic one only to a running " +
			"machine; `terraform apply -refresh-only` records it, and `address: private` does without it"
		return nil
	}

	for _, field := range addressOrder(prefer) {
		switch {
		case field == hostrule.Address || m.known.of(field) == "":
		case m.known.marksOf(field) != nil:
			return needsSecret("the address of "+h.String(), m.known.marksOf(field))
		default:
			h.set(varAddress, m.known.of(field))
			return nil
		}
	}
	h.noAddress = cmp.Or(m.kind.row.NoAddress, "the state has none that can be reached")
	return nil
}

func (m *machine) useNamed(h *host, paths []jsonvalue.Path, whyNone string) error {
	named := namedAddress(m.attributes.Texts(paths...))
	switch marks := m.attributes.MarksAt(paths...); {
	case named != "":
		h.setAddress(named)
	case marks != nil:
		return needsSecret("the address of "+h.String(), marks)
	default:
		h.noAddress = whyNone
	}
	return nil
}

func (m *machine) isStopped() bool {
	return slices.ContainsFunc(m.kind.row.Stopped, func(c hostrule.Condition) bool {
		return c.Holds(m.attributes.Whole().Texts(c.Path))
	})
}
