package estate

import (
	"cmp"
	"encoding/json"

	"github.com/tfout/tfout/internal/ref"
	"github.com/tfout/tfout/outputs"
)

// Value is an output, an attribute that stands for one, or a host's variable.
type Value struct {
	// Ref is the name that the call knows it by, with its state's prefix.
	ref.Ref
	// OwnName is the name in its state. It is empty for what the state's own filter does not see, such as an attribute
	// that the call asks for.
	OwnName string
	From    *State

	// JSON and Type are as in outputs.Output.
	JSON, Type json.RawMessage
	// Sensitive is Terraform's own mark. Marks is the verdict of package secrets, which counts.
	Sensitive bool
	Marks     *Marks
}

// NewValues names a state's outputs.
func NewValues(from *State, stored ...outputs.Output) []*Value {
	values := make([]*Value, len(stored))
	room := make([]Value, len(stored))
	for i, output := range stored {
		room[i] = Value{
			Ref:     ref.Ref{Group: from.Group, State: from.Name, Name: from.Prefix + output.Name},
			OwnName: output.Name, From: from,
			JSON: output.Value, Type: output.Type, Sensitive: output.Sensitive,
		}
		values[i] = &room[i]
	}
	return values
}

// IsSecret is true if any part of the value is.
func (v *Value) IsSecret() bool { return v.Marks != nil }

// OwnRef is the name that the state's own options know it by.
func (v *Value) OwnRef() ref.Ref {
	own := v.Ref
	own.Name = cmp.Or(v.OwnName, v.Name)
	return own
}

// ByName orders values by their states' names and their own. Those of different groups may compare as equal.
func ByName(a, b *Value) int {
	return cmp.Or(cmp.Compare(a.State, b.State), cmp.Compare(a.Name, b.Name))
}

// Refs returns each value's name.
func Refs(values []*Value) []ref.Ref {
	refs := make([]ref.Ref, len(values))
	for i, value := range values {
		refs[i] = value.Ref
	}
	return refs
}

// Outputs returns the values as the public packages take them.
func Outputs(values []*Value) []outputs.Output {
	list := make([]outputs.Output, len(values))
	for i, v := range values {
		list[i] = outputs.Output{Namespace: v.State, Name: v.Name, Value: v.JSON, Type: v.Type, Sensitive: v.IsSecret()}
	}
	return list
}
