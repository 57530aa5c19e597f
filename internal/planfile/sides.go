package planfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/ref"
)

// This file turns a plan into two states, as `show -json` would print them, so that they are read like any other.

// Sides is a plan with its resources.
type Sides struct {
	Plan
	// prior has the instances that the plan starts from: refreshed, moved and imported. They are by address, as the others
	// are.
	prior map[string]instance
	// priorOutputs are refreshed too, so each that the plan can compute has its new value already.
	priorOutputs map[string]json.RawMessage
	drift        map[string]resourceChange
	changes      map[string]resourceChange
}

// instance is an entry under "resources". Its attributes stay text, which keeps their digits and saves decoding them.
type instance struct {
	Address    string          `json:"address"`
	Mode       string          `json:"mode"`
	Type       string          `json:"type"`
	Name       string          `json:"name"`
	Index      json.RawMessage `json:"index,omitempty"`
	DeposedKey string          `json:"deposed_key,omitempty"`
	Values     json.RawMessage `json:"values,omitempty"`
	Sensitive  json.RawMessage `json:"sensitive_values,omitempty"`
}

type module struct {
	Resources []instance `json:"resources"`
	Children  []module   `json:"child_modules,omitempty"`
}

type shownState struct {
	FormatVersion string `json:"format_version"`
	Values        struct {
		Outputs map[string]json.RawMessage `json:"outputs"`
		Root    module                     `json:"root_module"`
	} `json:"values"`
}

type resourceChange struct {
	instance
	PreviousAddress string `json:"previous_address"`
	Deposed         string `json:"deposed"`
	Change          struct {
		Actions         []string        `json:"actions"`
		Before          json.RawMessage `json:"before"`
		After           json.RawMessage `json:"after"`
		AfterUnknown    json.RawMessage `json:"after_unknown"`
		BeforeSensitive json.RawMessage `json:"before_sensitive"`
		AfterSensitive  json.RawMessage `json:"after_sensitive"`
		Importing       map[string]any  `json:"importing"`
	} `json:"change"`
}

func (c resourceChange) does(action string) bool { return slices.Contains(c.Change.Actions, action) }

// storedAddress is the one that the instance has until the plan is applied.
func (c resourceChange) storedAddress() string { return cmp.Or(c.PreviousAddress, c.Address) }

// Sides decodes the resources.
func (p Plan) Sides() (Sides, error) {
	var prior shownState
	var drift, changes []resourceChange
	for name, into := range map[string]any{"prior_state": &prior, "resource_drift": &drift, "resource_changes": &changes} {
		if p.members[name] != nil && json.Unmarshal(p.members[name], into) != nil {
			return Sides{}, errDamaged
		}
	}

	s := Sides{
		Plan: p, prior: map[string]instance{}, priorOutputs: prior.Values.Outputs,
		drift: byAddress(drift), changes: byAddress(changes),
	}
	s.addPrior(prior.Values.Root)

	known := []string{"no-op", "create", "read", "update", "delete", "forget"}
	for _, change := range s.changes {
		isUnknown := func(action string) bool { return !slices.Contains(known, action) }
		if len(change.Change.Actions) == 0 || slices.ContainsFunc(change.Change.Actions, isUnknown) {
			return Sides{}, errDamaged
		}
	}
	return s, nil
}

// byAddress leaves out the old objects that wait to be destroyed, which are no hosts.
func byAddress(changes []resourceChange) map[string]resourceChange {
	live := map[string]resourceChange{}
	for _, change := range changes {
		if change.Deposed == "" {
			live[change.Address] = change
		}
	}
	return live
}

func (s Sides) addPrior(from module) {
	for _, found := range from.Resources {
		if found.DeposedKey == "" {
			s.prior[found.Address] = found
		}
	}
	for _, child := range from.Children {
		s.addPrior(child)
	}
}

// stored undoes the plan's refresh, moves and imports.
func (s Sides) stored() map[string]instance {
	instances := maps.Clone(s.prior)
	for address, drift := range s.drift {
		if isObject(drift.Change.Before) {
			instances[address] = drift.with(drift.Change.Before, drift.Change.BeforeSensitive)
		}
	}

	stored := map[string]instance{}
	for address, found := range instances {
		change := s.changes[address]
		if change.Change.Importing != nil {
			continue
		}
		if previous := cmp.Or(change.PreviousAddress, s.drift[address].PreviousAddress); previous != "" {
			found = found.movedTo(previous)
		}
		stored[found.Address] = found
	}
	return stored
}

func isObject(raw []byte) bool { return bytes.HasPrefix(raw, []byte("{")) }

func (i instance) with(values, sensitive json.RawMessage) instance {
	i.Values, i.Sensitive = values, sensitive
	if string(sensitive) == "false" {
		i.Sensitive = json.RawMessage("{}")
	}
	return i
}

func (i instance) movedTo(text string) instance {
	address, err := ref.ParseAddress(text)
	if err != nil {
		return i
	}

	i.Address, i.Type, i.Name, i.Index = text, address.Type, address.Name, nil
	if key := strings.TrimSuffix(strings.TrimPrefix(address.Key, "["), "]"); key != "" {
		i.Index = json.RawMessage(strings.NewReplacer("$${", "${", "%%{", "%{").Replace(key))
	}
	return i
}

// Before returns the state that the plan was made from.
func (s Sides) Before() []byte { return show(s.stored(), s.outputsAt(outputBefore)) }

// After returns the state that the plan would leave. What it does not know yet is absent or null.
func (s Sides) After() []byte {
	instances := maps.Clone(s.prior)
	for address, change := range s.changes {
		switch {
		case change.does("no-op"):
		case isObject(change.Change.After) && !slices.Equal(change.Change.Actions, []string{"forget"}):
			instances[address] = change.with(change.Change.After, change.Change.AfterSensitive)
		default:
			delete(instances, address)
		}
	}
	return show(instances, s.outputsAt(outputAfter))
}

func outputBefore(change *tfjson.Change) (value, isSensitive any) {
	return change.Before, change.BeforeSensitive
}

func outputAfter(change *tfjson.Change) (value, isSensitive any) {
	return change.After, change.AfterSensitive
}

// outputsAt returns the outputs on one side of the plan. One with -target lists changes for only some of them.
func (s Sides) outputsAt(side func(*tfjson.Change) (value, isSensitive any)) map[string]json.RawMessage {
	outputs := map[string]json.RawMessage{}
	maps.Copy(outputs, s.priorOutputs)
	for name, change := range s.Outputs {
		delete(outputs, name)
		if value, isSensitive := side(change); value != nil {
			outputs[name] = jsonvalue.Encode(map[string]any{"value": value, "sensitive": isSensitive == true})
		}
	}
	return outputs
}

func show(instances map[string]instance, outputs map[string]json.RawMessage) []byte {
	state := shownState{FormatVersion: "1.0"}
	state.Values.Outputs = outputs

	// An address says which module it is in, so one child does for them all.
	root, inModules := module{Resources: []instance{}}, module{Resources: []instance{}}
	for _, address := range slices.Sorted(maps.Keys(instances)) {
		if strings.HasPrefix(address, "module.") {
			inModules.Resources = append(inModules.Resources, instances[address])
		} else {
			root.Resources = append(root.Resources, instances[address])
		}
	}

	root.Children = []module{inModules}
	state.Values.Root = root
	text, _ := json.Marshal(state)
	return text
}
