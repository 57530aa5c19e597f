package contract

import (
	"maps"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/planfile"
	"github.com/tfout/tfout/outputs"
)

// Plan is what a plan would do to a state's outputs.
type Plan struct{ changes map[string]*tfjson.Change }

// planned is what a plan says of an output beyond its value.
type planned struct {
	// unknown is as in a place.
	unknown          any
	becomesSensitive bool
}

// Outlook is what a plan says of each value of the state that it is for. Nil is no plan.
type Outlook map[*estate.Value]planned

// NewPlan takes what a plan says of the outputs.
func NewPlan(file planfile.Plan) Plan { return Plan{file.Outputs} }

// Apply changes a state's values to those that the plan would leave. What the plan does not mention, such as an
// attribute, is unknown. What is secret on either side is secret.
func (p Plan) Apply(state *estate.State) Outlook {
	outlook := Outlook{}
	byName := map[string]*estate.Value{}
	for _, value := range state.Values {
		outlook[value], byName[value.OwnName] = planned{unknown: true}, value
	}

	for name, change := range p.changes {
		before := byName[name]
		delete(outlook, before)
		// Terraform stores no null output.
		if change.After == nil && change.AfterUnknown != true {
			continue
		}

		stored := outputs.Output{Name: name, Value: jsonvalue.Encode(change.After), Sensitive: change.AfterSensitive == true}
		after := estate.NewValues(state, stored)[0]
		// A plan marks both sides of a change alike, so only the state knows what an output was.
		outlook[after] = planned{change.AfterUnknown, before != nil && after.Sensitive && !before.IsSecret()}
		if before != nil && before.IsSecret() {
			after.Marks = &estate.Marks{Why: before.Marks.Reason()}
		}
	}

	state.Values = slices.SortedFunc(maps.Keys(outlook), estate.ByName)
	return outlook
}

// IsForAnother is true if the plan knows none of a state's outputs. Any plan of that state would list them.
func (p Plan) IsForAnother(state *estate.State) bool {
	isAttribute := func(value *estate.Value) bool {
		isIt := func(attribute estate.Attribute) bool { return attribute.Name == value.OwnName }
		return value.OwnName == "" || slices.ContainsFunc(state.Attributes, isIt)
	}
	stored := slices.DeleteFunc(slices.Clone(state.Values), isAttribute)

	isListed := func(value *estate.Value) bool { return p.changes[value.OwnName] != nil }
	return len(stored) > 0 && !slices.ContainsFunc(stored, isListed)
}
