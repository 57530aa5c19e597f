package outputs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// Versions 1 to 3 share this layout: a list of modules, each with its own outputs and resources.

type resourceV3 struct {
	Primary *instanceV3  `json:"primary"`
	Deposed []instanceV3 `json:"deposed"`
}

type instanceV3 struct {
	ID         string            `json:"id"`
	Tainted    bool              `json:"tainted"`
	Attributes map[string]string `json:"attributes"`
}

func (d *document) readModuleV3() error {
	var path []string
	var moduleOutputs []byte
	var held heldValues
	var keys []string
	claimed := false
	err := d.in.object(func(name string) error {
		if name == "resources" {
			return d.in.object(func(key string) error {
				if d.options.Passed != nil {
					keys = append(keys, key)
				}
				return d.readResourceV3(path, key, &held)
			})
		}
		if name != "path" && name != "outputs" {
			return d.skip()
		}

		value, err := d.in.value(fileio.MaxOutputs)
		switch {
		case err != nil:
			return err
		case name == "outputs" && moduleOutputs != nil:
			return errors.New(`damaged state: a module has "outputs" twice`)
		case name == "outputs":
			moduleOutputs = bytes.Clone(value)
			d.noteSOPS(value)
		case json.Unmarshal(value, &path) != nil || len(path) == 0:
			return errors.New("damaged state: a module has a malformed path")
		}

		if len(path) == 1 && moduleOutputs != nil && !claimed {
			if d.rootOutputs != nil {
				return errors.New("damaged state: it has two root modules")
			}
			d.rootOutputs, claimed = moduleOutputs, true
		}
		return nil
	})
	if err != nil {
		return err
	}

	if path == nil {
		return errors.New("damaged state: a module has no path")
	}
	for i, value := range held.values {
		if err := d.visitResourceV3(path, held.names[i], value); err != nil {
			return err
		}
	}

	// The instances of a count are separate entries, so only the module's end shows that there are no more.
	passed := map[string]bool{}
	for _, key := range keys {
		if resource := identityV3(path, key); !passed[resource.resourceAddress()] {
			passed[resource.resourceAddress()] = true
			d.pass(resource.resourceAddress())
		}
	}
	return d.stopIfDone()
}

// identityV3 takes a key of the form [data.]type.name[.index].
func identityV3(path []string, key string) Resource {
	rest, isData := strings.CutPrefix(key, "data.")
	resourceType, rest, _ := strings.Cut(rest, ".")
	name, index, hasIndex := strings.Cut(rest, ".")

	resource := Resource{Data: isData, Type: resourceType, Name: name, PredatesMarks: true}
	if len(path) > 1 {
		resource.Module = "module." + strings.Join(path[1:], ".module.")
	}
	if hasIndex {
		return resource.withKey([]byte(index))
	}
	return resource.withKey(nil)
}

func (d *document) readResourceV3(path []string, key string, held *heldValues) error {
	d.hasResources = true
	if resource := identityV3(path, key); !d.wants(resource.Type, resource.Name) {
		if err := d.skip(); err != nil {
			return err
		}
		return d.stopIfDone()
	}

	value, err := d.in.value(fileio.MaxOutputs)
	switch {
	case err != nil:
		return err
	case path == nil:
		return held.add(key, value)
	}
	return d.visitResourceV3(path, key, value)
}

func (d *document) visitResourceV3(path []string, key string, raw []byte) error {
	resource := identityV3(path, key)
	var stored resourceV3
	if resource.Name == "" || json.Unmarshal(raw, &stored) != nil {
		return fmt.Errorf("damaged state: resource %q is malformed", key)
	}

	instances := stored.Deposed
	if stored.Primary != nil {
		instances = append(instances, *stored.Primary)
	}

	for i, instance := range instances {
		if instance.Attributes == nil {
			instance.Attributes = map[string]string{}
		}
		instance.Attributes["id"] = cmp.Or(instance.Attributes["id"], instance.ID)
		var err error
		resource.Attributes, err = unflatten(instance.Attributes)
		if err != nil {
			return fmt.Errorf("resource %q: %w", key, err)
		}

		resource.Deposed, resource.Tainted = i < len(stored.Deposed), instance.Tainted
		if err := d.options.Visit(resource); err != nil {
			return err
		}
	}
	return nil
}

// unflatten rebuilds attributes from dotted keys, in which x.# counts a list or set and x.% a map.
func unflatten(flat map[string]string) (json.RawMessage, error) {
	for key := range flat {
		if strings.Count(key, ".") > fileio.MaxNesting {
			return nil, errors.New("an attribute is nested too deeply")
		}
	}
	return jsonvalue.Encode(nest(flat)), nil
}

func nest(flat map[string]string) map[string]any {
	nested := map[string]any{}
	children := map[string]map[string]string{}
	for key, value := range flat {
		head, rest, dotted := strings.Cut(key, ".")
		if !dotted {
			nested[key] = value
			continue
		}
		if children[head] == nil {
			children[head] = map[string]string{}
		}
		children[head][rest] = value
	}

	for head, child := range children {
		nested[head] = nestCollection(child)
	}
	return nested
}

func nestCollection(flat map[string]string) any {
	_, isMap := flat["%"]
	_, isList := flat["#"]
	delete(flat, "%")
	delete(flat, "#")
	if isMap {
		// A map's keys may hold dots, as in tags.kubernetes.io/role.
		return flat
	}

	members := nest(flat)
	if !isList {
		return members
	}

	positions := map[string]int{}
	for key := range members {
		position, err := strconv.Atoi(key)
		if err != nil {
			// The oldest states count maps with # too.
			return flat
		}
		positions[key] = position
	}

	keys := slices.Sorted(maps.Keys(members))
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(positions[a], positions[b]) })
	list := make([]any, len(keys))
	for i, key := range keys {
		list[i] = members[key]
	}
	return list
}

// heldValues keeps resources that came before the keys that say whose they are.
type heldValues struct {
	names  []string
	values [][]byte
	size   int64
}

func (h *heldValues) add(name string, value []byte) error {
	const overhead = 64
	h.size += int64(len(name)+len(value)) + overhead
	if h.size > fileio.MaxBuffered.Bytes {
		return fileio.MaxBuffered.Exceeded()
	}
	h.names, h.values = append(h.names, name), append(h.values, bytes.Clone(value))
	return nil
}
