package hostrule

import (
	"slices"

	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// MachineType is one row of the table of machine types: a rule, and what only the table can say of a type.
type MachineType struct {
	Rule
	// Identity stands in for the field id where that survives a replacement.
	Identity []jsonvalue.Path
	// Disk changes when the provider wipes the machine and keeps its ID.
	Disk []jsonvalue.Path
	// ReusesID is true if a replacement can have the same identity as the machine that it replaced.
	ReusesID bool

	// Mixed are the paths of addresses that only their range shows to be public or private.
	Mixed []jsonvalue.Path
	// Reported are those among the fields' paths whose addresses the guest reports, with those of its bridges.
	Reported []jsonvalue.Path
	// Cards names the way in which the state shows which of those are on the machine's own network cards, if it does.
	Cards string

	// Stopped has conditions of which any one shows that the machine is not running.
	Stopped []Condition
	// NoAddress says why a running machine may have no address, and what to do.
	NoAddress string
}

var tableKeys = []string{"identity", "disk", "reuses_id", "mixed", "reported", "cards", "stopped", "no_address"}

// ParseMachineTypes reads the table, and returns its rows by type.
func ParseMachineTypes(table document.Node) (map[string]*MachineType, error) {
	keys := slices.Concat(RuleKeys, tableKeys)
	types := map[string]*MachineType{}
	for _, item := range table.Items() {
		row := &MachineType{Rule: Rule{Position: item.Position(), Fields: Fields{}}}
		if err := item.Each(keys, row.set); err != nil {
			return nil, err
		}
		types[row.Resources] = row
	}
	return types, nil
}

func (t *MachineType) set(member document.Member) (err error) {
	switch member.Key {
	case "identity":
		t.Identity, err = parsePaths(member.Node)
	case "disk":
		t.Disk, err = parsePaths(member.Node)
	case "reuses_id":
		t.ReusesID, err = member.Bool()
	case "mixed":
		t.Mixed, err = parsePaths(member.Node)
	case "reported":
		t.Reported, err = parsePaths(member.Node)
	case "cards":
		t.Cards, err = member.Text()
	case "stopped":
		t.Stopped, err = parseConditions(member.Node)
	case "no_address":
		t.NoAddress, err = member.Text()
	default:
		err = t.Rule.set(member)
	}
	return err
}
