package outputs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// This file reads what `terraform show -json` prints, one resource at a time. terraform-json checks the format's
// version. The outputs have the same entries as a raw state, and take the same checks.

var errShownShape = errors.New("damaged `show -json` output: a value has the wrong type")

// shown is what has been read of "values".
type shown struct {
	outputs []byte
	// damage waits for the end of the input, which may prove to be something else, such as a file under SOPS.
	damage error
}

// isShown is true once the input is known not to be `output -json`, where an output may be called "values".
func (d *document) isShown() bool { return bytes.HasPrefix(d.members["format_version"], []byte(`"`)) }

func (d *document) showJSON() (*State, error) {
	var header tfjson.State
	version := map[string]json.RawMessage{"format_version": d.members["format_version"]}
	err := header.UnmarshalJSON(jsonvalue.Object(version))
	if _, isShape := errors.AsType[*json.UnmarshalTypeError](err); isShape {
		return nil, errShownShape
	}
	if err != nil {
		return nil, fault.Hint(fmt.Errorf("cannot read this `show -json` output: %w", err), pullHint)
	}

	if kept := d.members["values"]; isObject(kept) {
		// It came before the version, so it could not be streamed.
		d.in, err = newScanner(bytes.NewReader(kept))
		if err == nil {
			err = d.readShownValues()
		}
	}
	if err := cmp.Or(err, d.shown.damage); err != nil {
		return nil, err
	}

	entries, err := splitOutputs(d.shown.outputs)
	if err != nil {
		return nil, err
	}
	found, err := parseOutputs(entries, parseShownOutput)
	return &State{Outputs: found, HasResources: d.hasResources}, err
}

func (d *document) readShownValues() error {
	return d.in.object(func(name string) error {
		switch name {
		case "outputs":
			value, err := d.in.value(fileio.MaxOutputs)
			d.shown.outputs = bytes.Clone(value)
			return err
		case "root_module":
			return d.readShownModule(&shownModule{isRoot: true})
		}
		return d.skip()
	})
}

// parseShownOutput allows for `show -json` leaving out a null value.
func parseShownOutput(entry []byte) (Output, error) {
	members := map[string]json.RawMessage{"value": json.RawMessage("null")}
	for name, value := range jsonvalue.Members(entry) {
		members[string(name)] = value
	}
	return parseOutputV4(jsonvalue.Object(members))
}

// shownModule is one module, as far as it has been read. Its address follows its resources.
type shownModule struct {
	isRoot  bool
	address string
	// held are the instances whose own address does not say the module's, as in Terraform 0.12.
	held      []Resource
	heldBytes int64
	// resources has each one once, in order, by its address within the module.
	resources []string
	seen      map[string]bool
}

func (d *document) readShownModule(module *shownModule) error {
	module.seen = map[string]bool{}
	err := d.in.object(func(name string) error {
		switch name {
		case "address":
			value, err := d.in.value(fileio.MaxOutputs)
			module.address, _ = jsonvalue.String(value)
			return err
		case "resources":
			return d.in.list(func() error { return d.readShownResource(module) })
		case "child_modules":
			return d.in.list(func() error { return d.readShownModule(&shownModule{}) })
		}
		return d.skip()
	})
	if err != nil {
		return err
	}

	for _, instance := range module.held {
		instance.Module = module.address
		if err := d.options.Visit(instance.withKey(instance.Key)); err != nil {
			return err
		}
	}
	for _, address := range module.resources {
		d.pass(strings.TrimPrefix(module.address+"."+address, "."))
	}
	return nil
}

var moduleInAddress = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(module\.[^.\[]+(\[("(\\.|[^"\\])*"|\d+)\])?\.)+`)
})

func (d *document) readShownResource(module *shownModule) error {
	d.hasResources = true
	if d.options.Visit == nil || d.shown.damage != nil || d.in.peek() == 'n' {
		return d.skip()
	}

	entry, err := d.readShownEntry()
	if err != nil || d.shown.damage != nil {
		return err
	}

	resource := Resource{Data: entry.mode == "data", Type: entry.kind, Name: entry.name}
	if address := resource.resourceAddress(); !module.seen[address] {
		module.seen[address], module.resources = true, append(module.resources, address)
	}
	if !d.wants(entry.kind, entry.name) {
		return nil
	}

	if !module.isRoot {
		resource.Module = strings.TrimSuffix(moduleInAddress().FindString(entry.address), ".")
	}
	resource = shownInstance(resource, entry)
	if module.isRoot || resource.Module != "" {
		return d.options.Visit(resource)
	}

	resource.Attributes = bytes.Clone(resource.Attributes)
	module.held, module.heldBytes = append(module.held, resource), module.heldBytes+int64(len(entry.attributes))
	if module.heldBytes > fileio.MaxBuffered.Bytes {
		return fileio.MaxBuffered.Exceeded()
	}
	return nil
}

// shownEntry is one resource instance. terraform-json's own type would decode every attribute.
type shownEntry struct {
	address, mode, kind, name, deposedKey string
	index, marks, attributes              []byte
	isTainted, isUnchecked                bool
}

func (d *document) readShownEntry() (entry shownEntry, err error) {
	err = d.in.object(func(name string) error {
		if name == "values" && d.in.peek() == '{' {
			value, isUnchecked, err := d.readAttributes()
			d.heldAttributes = append(d.heldAttributes[:0], value...)
			entry.attributes, entry.isUnchecked = d.heldAttributes, isUnchecked
			return err
		}

		value, err := d.in.value(fileio.MaxOutputs)
		if err == nil && string(value) != "null" && !entry.set(name, value) {
			d.shown.damage = errShownShape
		}
		return err
	})
	return entry, err
}

// set is false if the value has the wrong type.
func (e *shownEntry) set(name string, value []byte) (fits bool) {
	switch name {
	case "address":
		e.address, fits = jsonvalue.String(value)
	case "mode":
		e.mode, fits = jsonvalue.String(value)
	case "type":
		e.kind, fits = jsonvalue.String(value)
	case "name":
		e.name, fits = jsonvalue.String(value)
	case "deposed_key":
		e.deposedKey, fits = jsonvalue.String(value)
	case "tainted":
		e.isTainted, fits = value[0] == 't', value[0] == 't' || value[0] == 'f'
	case "index":
		e.index, fits = bytes.Clone(value), true
	case "sensitive_values":
		e.marks, fits = bytes.Clone(value), true
	default:
		fits = name != "values"
	}
	return fits
}

func shownInstance(resource Resource, entry shownEntry) Resource {
	resource = resource.withKey(entry.index)
	resource.Deposed, resource.Tainted = entry.deposedKey != "", entry.isTainted

	resource.PredatesMarks = entry.marks == nil
	if bytes.Contains(entry.marks, []byte("true")) {
		marks, _ := jsonvalue.Decode(entry.marks)
		resource.Sensitive = markedPaths(marks, nil, nil)
	}

	resource.Attributes = json.RawMessage("{}")
	if entry.attributes != nil {
		resource.Attributes, resource.Unchecked = entry.attributes, entry.isUnchecked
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
