package query

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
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

// ParsePlan reads what `terraform show -json PLANFILE` prints. No error quotes it, since it holds secrets.
func ParsePlan(text []byte) (Plan, error) {
	const howToMake = "run `terraform plan -out=PLANFILE`, and then `terraform show -json PLANFILE`"
	if bytes.HasPrefix(text, []byte("PK")) {
		return Plan{}, fault.Hint(errors.New("this is a binary plan"), "pass what `terraform show -json PLANFILE` prints")
	}
	if !jsonvalue.IsValid(text) {
		return Plan{}, fault.Hint(errors.New("this is not one whole JSON document"), howToMake)
	}

	// The resources are most of a plan, and are not needed.
	needed, isPlan, hasErrors := map[string]json.RawMessage{}, false, false
	for name, value := range jsonvalue.Members(bytes.TrimSpace(text)) {
		switch string(name) {
		case "format_version", "output_changes":
			needed[string(name)] = value
		case "planned_values":
			isPlan = true
		case "errored":
			hasErrors = string(value) == "true"
		}
	}

	switch {
	case !isPlan:
		return Plan{}, fault.Hint(errors.New("this is not a plan"), howToMake)
	case hasErrors:
		return Plan{}, errors.New("the plan failed, so it does not say what the outputs would be")
	}

	var plan tfjson.Plan
	plan.UseJSONNumber(true)
	err := plan.UnmarshalJSON(jsonvalue.Object(needed))
	if err != nil || slices.Contains(slices.Collect(maps.Values(plan.OutputChanges)), nil) {
		return Plan{}, errors.New("the plan is damaged, or of a newer format")
	}
	return Plan{plan.OutputChanges}, nil
}

// Apply returns the state as the plan would leave it. Whether an output was sensitive must come from the state, since
// a plan marks both sides of a change alike. What the plan does not mention, such as an attribute, is unknown.
func (p Plan) Apply(state State) *State {
	byName := map[string]outputs.Output{}
	state.planned = map[string]planned{}
	for _, output := range state.Outputs {
		byName[output.Name], state.planned[output.Name] = output, planned{unknown: true}
	}

	for name, change := range p.changes {
		before, existed := byName[name]
		after := outputs.Output{Name: name, Value: jsonvalue.Encode(change.After), Sensitive: change.AfterSensitive == true}
		byName[name] = after
		state.planned[name] = planned{change.AfterUnknown, existed && after.Sensitive && !before.Sensitive}

		// Terraform stores no null output.
		if change.After == nil && change.AfterUnknown != true {
			delete(byName, name)
		}
	}

	state.Outputs = slices.SortedFunc(maps.Values(byName), func(a, b outputs.Output) int {
		return strings.Compare(a.Name, b.Name)
	})
	return &state
}

// IsForAnother is true if the plan knows none of a state's outputs. Any plan of that state would list them.
func (p Plan) IsForAnother(stored []outputs.Output) bool {
	isListed := func(output outputs.Output) bool { return p.changes[output.Name] != nil }
	return len(stored) > 0 && !slices.ContainsFunc(stored, isListed)
}

// plannedFor returns the zero value if there is no plan.
func (s *State) plannedFor(output Output) planned {
	found, isOutput := s.planned[output.Name[output.prefixLength:]]
	if s.planned != nil && !isOutput {
		// One of the call's attributes.
		found.unknown = true
	}
	return found
}
