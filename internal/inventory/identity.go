package inventory

import (
	"slices"

	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// Identity tells a machine from every other of its type, whatever it is called and wherever it is in the state. It is
// the zero value for a host from an output or from the Ansible providers.
type Identity struct {
	// Type is the resource's type.
	Type string
	// Text is empty if the state has no identity for the machine, or keeps it secret.
	Text string
	// Reliable is true if a replacement always has another Text.
	Reliable bool
}

// identityPaths says where the machines of one type have their identity.
type identityPaths struct {
	// own is tried first, and fallback is for states that are older than that attribute.
	own, fallback, disk []jsonvalue.Path
	isReused            bool
}

// newIdentityPaths takes the fields that hold in the end. A rule that names its own id is taken at its word.
func newIdentityPaths(rule *hostrule.Rule, row *hostrule.MachineType, fields hostrule.Fields) identityPaths {
	id := fields[hostrule.ID]
	switch {
	case rule.Fields[hostrule.ID] != nil:
		return identityPaths{own: id}
	case row.Identity != nil:
		return identityPaths{own: row.Identity, fallback: id, disk: row.Disk, isReused: row.ReusesID}
	}
	return identityPaths{own: id, disk: row.Disk, isReused: row.ReusesID}
}

func (p identityPaths) all() []jsonvalue.Path { return slices.Concat(p.own, p.fallback, p.disk) }

// readIdentity leaves out one that is secret, since an identity is shown and stored.
func readIdentity(kind *machineType, attributes estate.Fields) Identity {
	paths := kind.identity
	text, marks := attributes.MarkedText(paths.own...)
	isReliable := !paths.isReused
	if text == "" && marks == nil {
		text, marks = attributes.MarkedText(paths.fallback...)
		isReliable = false
	}
	if text == "" || marks != nil {
		return Identity{Type: kind.resourceType}
	}

	disk, marks := attributes.MarkedText(paths.disk...)
	if marks != nil {
		isReliable = false
	} else if disk != "" {
		text += "/" + disk
	}
	return Identity{Type: kind.resourceType, Text: text, Reliable: isReliable}
}
