package outputs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/jsonvalue"
)

const maxHeldBytes = 4 << 20

// resourceV4 is one resource, as far as it has been read.
type resourceV4 struct {
	module, mode, kind, name string

	// Instances wait for the end of their resource, since a key that says whose they are may follow them.
	held      []instanceV4
	heldBytes int64
	// streamed is set once some could not wait.
	streamed bool
}

// instanceV4 holds the members that matter, as JSON.
type instanceV4 struct {
	index, deposed, attributes, flatAttributes, sensitive []byte
}

type pathStepV4 struct {
	Value json.RawMessage `json:"value"`
}

func (d *document) wants(resourceType string) bool {
	return d.options.Visit != nil && (d.options.Want == nil || d.options.Want(resourceType))
}

func (d *document) readResourceV4() error {
	d.hasResources = true
	if d.options.Visit == nil {
		if err := d.skip(); err != nil {
			return err
		}
		return d.stopIfDone()
	}

	var resource resourceV4
	fields := map[string]*string{
		"module": &resource.module, "mode": &resource.mode, "type": &resource.kind, "name": &resource.name,
	}
	err := d.in.object(func(name string) error {
		field, isField := fields[name]
		switch {
		case name == "module" && resource.streamed:
			return fmt.Errorf(`resource %s.%s has "module" after its instances; sort the keys with jq -S`,
				resource.kind, resource.name)
		case isField:
			value, err := d.in.value(fileio.MaxOutputs)
			*field, _ = jsonvalue.String(value)
			return err
		case name != "instances", resource.kind != "" && !d.wants(resource.kind):
			return d.skip()
		}
		return d.in.list(func() error { return d.holdInstanceV4(&resource) })
	})
	if err != nil || !d.wants(resource.kind) {
		return err
	}
	return d.visitHeldV4(&resource)
}

func (d *document) holdInstanceV4(resource *resourceV4) error {
	instance, size, err := d.readInstanceV4()
	if err != nil {
		return err
	}
	resource.held = append(resource.held, instance)
	resource.heldBytes += size

	// Many cannot wait, and go as soon as all but "module", which the root module lacks, are known.
	switch {
	case resource.heldBytes > fileio.MaxBuffered.Bytes:
		return fileio.MaxBuffered.Exceeded()
	case resource.heldBytes > maxHeldBytes && resource.kind != "" && resource.name != "" && resource.mode != "":
		resource.streamed = true
		return d.visitHeldV4(resource)
	}
	return nil
}

func (d *document) readInstanceV4() (instance instanceV4, size int64, err error) {
	const overhead = 128
	size = overhead

	err = d.in.object(func(name string) error {
		value, err := d.in.value(fileio.MaxOutputs)
		size += int64(len(value))
		switch name {
		case "index_key":
			instance.index = bytes.Clone(value)
		case "deposed":
			instance.deposed = bytes.Clone(value)
		case "attributes":
			instance.attributes = bytes.Clone(value)
		case "attributes_flat":
			instance.flatAttributes = bytes.Clone(value)
		case "sensitive_attributes":
			instance.sensitive = bytes.Clone(value)
		}
		return err
	})
	return instance, size, err
}

func (d *document) visitHeldV4(resource *resourceV4) error {
	for _, instance := range resource.held {
		whole, err := resource.combine(instance)
		if err != nil {
			return err
		}
		if err := d.options.Visit(whole); err != nil {
			return err
		}
	}

	resource.held, resource.heldBytes = nil, 0
	return nil
}

func (r *resourceV4) combine(instance instanceV4) (resource Resource, err error) {
	malformed := func(member string) error {
		return fmt.Errorf("damaged state: resource %s.%s has a malformed %q", r.kind, r.name, member)
	}

	deposedKey, _ := jsonvalue.String(instance.deposed)
	resource = Resource{Type: r.kind, Data: r.mode == "data", Deposed: deposedKey != ""}
	resource.Address = address(r.module, resource.Data, r.kind, r.name, instance.index)

	resource.Attributes, err = instance.nestedAttributes()
	if err != nil {
		return Resource{}, malformed("attributes_flat")
	}
	resource.Sensitive, err = sensitivePathsV4(instance.sensitive)
	if err != nil {
		return Resource{}, malformed("sensitive_attributes")
	}
	return resource, nil
}

// nestedAttributes also takes the flat form, which an instance keeps until its provider has upgraded it.
func (i instanceV4) nestedAttributes() (json.RawMessage, error) {
	var flat map[string]string
	if i.flatAttributes != nil {
		if err := json.Unmarshal(i.flatAttributes, &flat); err != nil {
			return nil, err
		}
	}

	switch {
	case flat != nil:
		return unflatten(flat)
	case isObject(i.attributes):
		return i.attributes, nil
	}
	return json.RawMessage("{}"), nil
}

func sensitivePathsV4(raw []byte) ([][]string, error) {
	if raw == nil || string(raw) == "[]" {
		return nil, nil
	}
	var paths [][]pathStepV4
	if err := json.Unmarshal(raw, &paths); err != nil {
		return nil, err
	}

	keys := make([][]string, len(paths))
	for i, path := range paths {
		for _, step := range path {
			// An index is wrapped once more, with its type.
			if isObject(step.Value) {
				if err := json.Unmarshal(bytes.Clone(step.Value), &step); err != nil {
					return nil, err
				}
			}
			keys[i] = append(keys[i], jsonvalue.Text(step.Value))
		}
	}
	return keys, nil
}

// address joins the parts of a resource address. The index is JSON, or nil.
func address(module string, data bool, resourceType, name string, index []byte) string {
	var text strings.Builder
	if module != "" {
		text.WriteString(module + ".")
	}

	if data {
		text.WriteString("data.")
	}
	text.WriteString(resourceType + "." + name)
	if key, isString := jsonvalue.String(index); isString {
		index = jsonvalue.Quote(key)
	}

	if index != nil && string(index) != "null" {
		text.WriteString("[" + string(index) + "]")
	}
	return text.String()
}
