package outputs

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/tfout/tfout/internal/fault"

	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/ref"
)

// Resource is one instance of a resource.
type Resource struct {
	// Address is written as Terraform writes it, such as module.app["eu"].aws_instance.web[0].
	Address string
	// Module, Type, Name and Key are its parts. Module is empty at the root. Key is a JSON number under count, a
	// JSON string under for_each, and otherwise nil.
	Module, Type, Name string
	Key                json.RawMessage
	// Data marks a data source. Deposed marks a replaced object that shares its address with the live one.
	Data, Deposed bool
	// Tainted marks an object that the next apply will replace.
	Tainted bool
	// Attributes is a JSON object, valid only until Visit returns. In states before version 4, every leaf is
	// a string.
	Attributes json.RawMessage
	// Sensitive holds the paths, as keys and indexes, that Terraform marked. It is not a full list of secrets.
	Sensitive [][]string
	// PredatesMarks is true where the state is too old to record any mark, so that Sensitive says nothing.
	PredatesMarks bool
	// Unchecked, which needs Options.VisitChecks, is true if only the strings and brackets of Attributes were followed.
	Unchecked bool

	wrapping jsonvalue.KeyOrder
}

// Check checks all of the attributes, if that is still to do.
func (r Resource) Check() error {
	if r.Unchecked && !jsonvalue.IsChecked(r.Attributes) {
		return fault.Hint(fmt.Errorf("damaged state: invalid JSON in the attributes of %s", r.Address), restoreHint)
	}
	return nil
}

// neverWrapped is for input that has no wrappers around its values.
const neverWrapped jsonvalue.KeyOrder = 0

// Values returns Attributes as `show -json` gives them, without the wrapper around each value of no fixed type.
func (r Resource) Values() json.RawMessage {
	if r.wrapping == neverWrapped || !mayHoldWrapper(r.Attributes) {
		return r.Attributes
	}
	return unwrapMembers(r.Attributes, r.topWrapping())
}

// ValueOf does the same for one member of Attributes, which saves a pass over the others.
func (r Resource) ValueOf(attribute json.RawMessage) json.RawMessage {
	if r.wrapping == neverWrapped {
		return attribute
	}
	return unwrap(attribute, r.topWrapping())
}

func (r Resource) topWrapping() jsonvalue.KeyOrder {
	// Apart from an ID or a name, these two have no attribute of a fixed type.
	if r.Type == "terraform_data" || r.Type == "terraform_remote_state" {
		return jsonvalue.EitherOrder
	}
	return r.wrapping
}

func mayHoldWrapper(raw []byte) bool { return bytes.Contains(raw, []byte(`"value"`)) }

func unwrapMembers(object []byte, order jsonvalue.KeyOrder) json.RawMessage {
	members := map[string]json.RawMessage{}
	for name, value := range jsonvalue.Members(object) {
		members[string(name)] = unwrap(value, order)
	}
	return jsonvalue.Object(members)
}

// unwrap trusts only Terraform's order below the top level, where blocks with a type and a value are common.
func unwrap(raw []byte, order jsonvalue.KeyOrder) json.RawMessage {
	if !mayHoldWrapper(raw) {
		return raw
	}
	if inner, isWrapped := jsonvalue.Wrapped(raw, order); isWrapped {
		return inner
	}

	switch raw[0] {
	case '{':
		return unwrapMembers(raw, jsonvalue.ValueFirst)
	case '[':
		var elements []json.RawMessage
		for element := range jsonvalue.Items(raw) {
			elements = append(elements, unwrap(element, jsonvalue.ValueFirst))
		}
		return jsonvalue.List(elements)
	}
	return raw
}

// resourceAddress is Address without the key.
func (r Resource) resourceAddress() string {
	return ref.NewAddress(r.Module, r.Data, r.Type, r.Name, nil).Resource()
}

// withKey sets Key and Address. The key is JSON, or nil.
func (r Resource) withKey(key []byte) Resource {
	if text, isString := jsonvalue.String(key); isString {
		key = jsonvalue.Quote(text)
	}

	if key != nil && string(key) != "null" {
		r.Key = key
	}

	r.Address = ref.NewAddress(r.Module, r.Data, r.Type, r.Name, r.Key).Instance()
	return r
}

// wants takes an empty name for one that has not been read yet.
func (d *document) wants(resourceType, name string) bool {
	options := d.options
	return options.Visit != nil && (options.WantName == nil || name == "" || options.WantName(resourceType, name))
}

// pass tells the caller that a resource has no further instance.
func (d *document) pass(address string) {
	if d.options.Passed != nil && d.options.Passed(address) {
		d.hasEnoughResources = true
	}
}
