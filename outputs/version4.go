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

// resourceV4 is what a resource's instances share.
type resourceV4 struct {
	module, mode, kind, name string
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
	var held heldValues
	streamed := false
	fields := map[string]*string{"module": &resource.module, "mode": &resource.mode, "type": &resource.kind, "name": &resource.name}
	err := d.in.object(func(name string) error {
		field, isField := fields[name]
		switch {
		case name == "module" && streamed:
			return fmt.Errorf(`resource %s.%s has "module" after its instances; sort the keys with jq -S`, resource.kind, resource.name)
		case isField:
			value, err := d.in.value(fileio.MaxOutputs)
			*field, _ = jsonvalue.String(value)
			return err
		case name != "instances", resource.kind != "" && !d.wants(resource.kind):
			return d.skip()
		}
		return d.in.list(func() error {
			instance, err := d.in.value(fileio.MaxOutputs)
			if err == nil {
				err = held.add("", instance)
			}
			// Instances wait for the end of their resource, since a key that says whose they are may follow them. Many
			// cannot wait, and go as soon as all but "module", which the root module lacks, are known.
			if err == nil && held.size > maxHeldBytes && resource.kind != "" && resource.name != "" && resource.mode != "" {
				streamed, err = true, d.visitHeldV4(resource, &held)
			}
			return err
		})
	})
	if err != nil || !d.wants(resource.kind) {
		return err
	}
	return d.visitHeldV4(resource, &held)
}

func (d *document) visitHeldV4(resource resourceV4, held *heldValues) error {
	for _, instance := range held.values {
		if err := d.visitInstanceV4(resource, instance); err != nil {
			return err
		}
	}
	*held = heldValues{}
	return nil
}

func (d *document) visitInstanceV4(shared resourceV4, instance []byte) error {
	resource := Resource{Type: shared.kind, Data: shared.mode == "data", Attributes: json.RawMessage("{}")}
	var index []byte
	var err error
	for name, value := range jsonvalue.Members(instance) {
		switch string(name) {
		case "index_key":
			index = value
		case "deposed":
			key, _ := jsonvalue.String(value)
			resource.Deposed = key != ""
		case "attributes":
			if isObject(value) {
				resource.Attributes = value
			}
		case "attributes_flat":
			var flat map[string]string
			if err = json.Unmarshal(value, &flat); err == nil && flat != nil {
				resource.Attributes, err = unflatten(flat)
			}
		case "sensitive_attributes":
			resource.Sensitive, err = sensitivePathsV4(value)
		}
		if err != nil {
			return fmt.Errorf("damaged state: resource %s.%s has a malformed %q", shared.kind, shared.name, name)
		}
	}
	resource.Address = address(shared.module, resource.Data, shared.kind, shared.name, index)
	return d.options.Visit(resource)
}

func sensitivePathsV4(raw []byte) ([][]string, error) {
	if string(raw) == "[]" {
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

// heldValues keeps resources that came before the keys that say whose they are.
type heldValues struct {
	names  []string
	values [][]byte
	size   int64
}

func (h *heldValues) add(name string, value []byte) error {
	const overhead = 64
	if h.size += int64(len(name)+len(value)) + overhead; h.size > fileio.MaxBuffered.Bytes {
		return fileio.MaxBuffered.Exceeded()
	}
	h.names, h.values = append(h.names, name), append(h.values, bytes.Clone(value))
	return nil
}
