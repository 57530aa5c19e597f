// Package planfile reads what `terraform show -json PLANFILE` prints. No error quotes it, since it holds secrets.
package planfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// Plan is a plan whose resources have not been decoded. They are most of it, and a check of the outputs does not need
// them.
type Plan struct {
	// Outputs has what becomes of each.
	Outputs map[string]*tfjson.Change

	members map[string]json.RawMessage
}

var errDamaged = errors.New("the plan is damaged, or of a newer format")

// IsPlan looks only at the names at the top of a JSON document.
func IsPlan(text []byte) bool {
	return jsonvalue.IsValid(text) && slices.Contains(jsonvalue.Names(bytes.TrimSpace(text)), "planned_values")
}

// IsBinary is true for the start of the file that `plan -out` writes.
func IsBinary(text []byte) bool { return bytes.HasPrefix(text, []byte("PK")) }

// Parse refuses a plan that failed.
func Parse(text []byte) (Plan, error) {
	const howToMake = "run `terraform plan -out=PLANFILE`, and then `terraform show -json PLANFILE`"
	if IsBinary(text) {
		return Plan{}, fault.Hint(errors.New("this is a binary plan"), "pass what `terraform show -json PLANFILE` prints")
	}
	if !jsonvalue.IsValid(text) {
		return Plan{}, fault.Hint(errors.New("this is not one whole JSON document"), howToMake)
	}

	members := map[string]json.RawMessage{}
	for name, value := range jsonvalue.Members(bytes.TrimSpace(text)) {
		members[string(name)] = value
	}
	switch {
	case members["planned_values"] == nil:
		return Plan{}, fault.Hint(errors.New("this is not a plan"), howToMake)
	case string(members["errored"]) == "true":
		return Plan{}, errors.New("the plan failed, so it does not say what the outputs would be")
	}

	needed := maps.Clone(members)
	maps.DeleteFunc(needed, func(name string, _ json.RawMessage) bool {
		return name != "format_version" && name != "output_changes"
	})
	var plan tfjson.Plan
	plan.UseJSONNumber(true)
	err := plan.UnmarshalJSON(jsonvalue.Object(needed))
	if err != nil || slices.Contains(slices.Collect(maps.Values(plan.OutputChanges)), nil) {
		return Plan{}, errDamaged
	}
	return Plan{plan.OutputChanges, members}, nil
}
