package outputs

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// showJSON reads what `terraform show -json` prints. terraform-json checks the format and reads the resources.
// The outputs have the same entries as a raw state, and take the same checks.
func (d *document) showJSON() (*State, error) {
	var rawOutputs []byte
	values := map[string]json.RawMessage{}
	for name, value := range jsonvalue.Members(d.members["values"]) {
		switch {
		case string(name) == "outputs":
			rawOutputs = value
		case string(name) == "root_module":
			d.hasResources = bytes.Contains(value, []byte(`"resources"`))
			if d.options.Visit != nil {
				values["root_module"] = value
			}
		}
	}

	if int64(len(rawOutputs)) > fileio.MaxOutputs.Bytes {
		return nil, fileio.MaxOutputs.Exceeded()
	}
	var shown tfjson.State
	shown.UseJSONNumber(true)
	err := shown.UnmarshalJSON(jsonvalue.Object(map[string]json.RawMessage{
		"format_version": d.members["format_version"],
		"values":         jsonvalue.Object(values),
	}))
	if _, isShape := errors.AsType[*json.UnmarshalTypeError](err); isShape {
		return nil, errors.New("damaged `show -json` output: a value has the wrong type")
	}

	if err != nil {
		return nil, fault.Hint(fmt.Errorf("cannot read this `show -json` output: %w", err), pullHint)
	}
	entries, err := splitOutputs(rawOutputs)
	if err != nil {
		return nil, err
	}

	found, err := parseOutputs(entries, parseShownOutput)
	if err != nil {
		return nil, err
	}

	if shown.Values != nil {
		err = d.visitModule(shown.Values.RootModule)
	}
	return &State{Outputs: found, HasResources: d.hasResources}, err
}

// parseShownOutput allows for `show -json` leaving out a null value.
func parseShownOutput(entry []byte) (Output, error) {
	members := map[string]json.RawMessage{"value": json.RawMessage("null")}
	for name, value := range jsonvalue.Members(entry) {
		members[string(name)] = value
	}
	return parseOutputV4(jsonvalue.Object(members))
}

func (d *document) visitModule(module *tfjson.StateModule) error {
	if module == nil {
		return nil
	}

	var distinct []Resource
	seen := map[string]bool{}
	for _, shown := range module.Resources {
		if shown == nil {
			continue
		}
		// Terraform 0.12 left the module and the index out of the address that it printed.
		resource := Resource{
			Module: module.Address, Data: shown.Mode == tfjson.DataResourceMode, Type: shown.Type, Name: shown.Name,
		}
		if !seen[resource.resourceAddress()] {
			seen[resource.resourceAddress()], distinct = true, append(distinct, resource)
		}

		if d.wants(shown.Type, shown.Name) {
			if err := d.options.Visit(shownInstance(resource, shown)); err != nil {
				return err
			}
		}
	}
	for _, resource := range distinct {
		d.pass(resource)
	}

	for _, child := range module.ChildModules {
		if err := d.visitModule(child); err != nil {
			return err
		}
	}
	return nil
}

func shownInstance(resource Resource, shown *tfjson.StateResource) Resource {
	resource = resource.withKey(jsonvalue.Encode(shown.Index))
	resource.Deposed = shown.DeposedKey != ""

	marks, _ := jsonvalue.Decode(shown.SensitiveValues)
	resource.Sensitive, resource.PredatesMarks = markedPaths(marks, nil, nil), shown.SensitiveValues == nil

	resource.Attributes = json.RawMessage("{}")
	if shown.AttributeValues != nil {
		resource.Attributes = jsonvalue.Encode(shown.AttributeValues)
	}
	return resource
}

// markedPaths lists where marks, which has the shape of the attributes, is true.
func markedPaths(marks any, path []string, found [][]string) [][]string {
	switch marks := marks.(type) {
	case bool:
		if marks {
			found = append(found, slices.Clone(path))
		}
	case []any:
		for i, element := range marks {
			found = markedPaths(element, append(path, strconv.Itoa(i)), found)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(marks)) {
			found = markedPaths(marks[key], append(path, key), found)
		}
	}
	return found
}
