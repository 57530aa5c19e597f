package outputs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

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
	// isSorted is set if the instances came before the type, which Terraform never writes.
	isSorted bool
	// isUnwanted is set if they were skipped.
	isUnwanted bool
}

// instanceV4 holds the members that matter, as JSON.
type instanceV4 struct {
	index, status, deposed, attributes, flatAttributes, sensitive []byte
	// isUnchecked is about the attributes.
	isUnchecked bool
}

type pathStepV4 struct {
	Value json.RawMessage `json:"value"`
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
	d.heldAttributes = d.heldAttributes[:0]
	if err := d.in.members(func(name []byte) error { return d.readResourceMemberV4(&resource, name) }); err != nil {
		return err
	}
	if !resource.isUnwanted && d.wants(resource.kind, resource.name) {
		if err := d.visitHeldV4(&resource); err != nil {
			return err
		}
	}

	d.pass(resource.identity().resourceAddress())
	return d.stopIfDone()
}

func (d *document) readResourceMemberV4(resource *resourceV4, name []byte) error {
	var field *string
	switch string(name) {
	case "module":
		field = &resource.module
	case "mode":
		field = &resource.mode
	case "type":
		field = &resource.kind
	case "name":
		field = &resource.name
	case "instances":
		return d.readInstancesV4(resource)
	default:
		return d.skip()
	}

	if field == &resource.module && resource.streamed {
		return fmt.Errorf(`resource %s.%s has "module" after its instances; sort the keys with jq -S`,
			resource.kind, resource.name)
	}
	value, err := d.in.value(fileio.MaxOutputs)
	*field, _ = jsonvalue.String(value)
	return err
}

func (d *document) readInstancesV4(resource *resourceV4) error {
	resource.isSorted = resource.kind == ""
	resource.isUnwanted = !resource.isSorted && !d.wants(resource.kind, resource.name)
	if resource.isUnwanted {
		return d.skip()
	}
	return d.in.list(func() error { return d.holdInstanceV4(resource) })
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

	err = d.in.members(func(name []byte) error {
		var value []byte
		var err error
		if string(name) == "attributes" {
			value, instance.isUnchecked, err = d.readAttributes()
		} else {
			value, err = d.in.value(fileio.MaxOutputs)
		}

		size += int64(len(value))
		switch string(name) {
		case "index_key":
			instance.index = bytes.Clone(value)
		case "status":
			instance.status = bytes.Clone(value)
		case "deposed":
			instance.deposed = bytes.Clone(value)
		case "attributes":
			start := len(d.heldAttributes)
			d.heldAttributes = append(d.heldAttributes, value...)
			instance.attributes = slices.Clip(d.heldAttributes[start:])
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

	resource.held, resource.heldBytes, d.heldAttributes = nil, 0, d.heldAttributes[:0]
	return nil
}

func (r *resourceV4) identity() Resource {
	return Resource{Module: r.module, Data: r.mode == "data", Type: r.kind, Name: r.name}
}

func (r *resourceV4) combine(instance instanceV4) (resource Resource, err error) {
	malformed := func(member string) error {
		return fmt.Errorf("damaged state: resource %s.%s has a malformed %q", r.kind, r.name, member)
	}

	deposedKey, _ := jsonvalue.String(instance.deposed)
	resource = r.identity().withKey(instance.index)
	resource.Deposed, resource.Unchecked = deposedKey != "", instance.isUnchecked
	resource.Tainted = string(instance.status) == `"tainted"`
	resource.PredatesMarks = instance.sensitive == nil || instance.flatAttributes != nil
	resource.wrapping = jsonvalue.ValueFirst
	if r.isSorted {
		resource.wrapping = jsonvalue.EitherOrder
	}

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
