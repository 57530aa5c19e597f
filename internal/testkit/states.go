package testkit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// StateOf composes a version 4 state. An output whose name starts with "secret" is sensitive.
func StateOf(values Object, resources ...Object) string {
	entries := Object{}
	for name, value := range values {
		entries[name] = Object{"value": value, "sensitive": strings.HasPrefix(name, "secret")}
	}
	return fmt.Sprintf(
		`{"version":4,"terraform_version":"1.11.5","serial":7,"lineage":"test-lineage","outputs":%s,"resources":%s}`,
		Encode(entries), Encode(append([]Object{}, resources...)))
}

// Instance is one resource instance, which StateIn can write in each format.
type Instance struct {
	module, address string
	index           any
	attributes      Object
	deposed         bool
	sensitive       [][]string
}

// Resource makes an instance from its address and its attributes as JSON.
func Resource(address, attributes string) Instance {
	return Instance{address: address, attributes: DecodeObject(attributes)}
}

// At puts the instance in a module, and gives it a count or for_each key.
func (i Instance) At(module string, index any) Instance {
	i.module, i.index = module, index
	return i
}

// Deposed makes the instance a replaced object that waits to be destroyed.
func (i Instance) Deposed() Instance {
	i.deposed = true
	return i
}

// Marking marks an attribute as sensitive.
func (i Instance) Marking(path ...string) Instance {
	i.sensitive = append(i.sensitive, path)
	return i
}

func (i Instance) parts() (mode, kind, name string) {
	rest, isData := strings.CutPrefix(i.address, "data.")
	kind, name, _ = strings.Cut(rest, ".")
	return map[bool]string{true: "data", false: "managed"}[isData], kind, name
}

func (i Instance) version4() Object {
	mode, kind, name := i.parts()
	var paths [][]Object
	for _, path := range i.sensitive {
		steps := []Object{{"type": "get_attr", "value": path[0]}}
		for _, key := range path[1:] {
			steps = append(steps, Object{"type": "index", "value": Object{"value": key, "type": "string"}})
		}
		paths = append(paths, steps)
	}

	return Object{
		"module": i.module, "mode": mode, "type": kind, "name": name, "provider": `provider["registry.opentofu.org/any/any"]`,
		"instances": []Object{
			{
				"index_key": i.index, "attributes": i.attributes, "sensitive_attributes": paths,
				"deposed": map[bool]string{true: "00000001"}[i.deposed],
			},
		},
	}
}

func flatten(prefix string, value any, flat map[string]string) {
	switch value := value.(type) {
	case nil:
	case []any:
		flat[prefix+".#"] = strconv.Itoa(len(value))
		for i, element := range value {
			flatten(prefix+"."+strconv.Itoa(i), element, flat)
		}
	case Object:
		if _, err := strconv.Atoi(prefix[strings.LastIndex(prefix, ".")+1:]); err != nil && prefix != "" {
			flat[prefix+".%"] = strconv.Itoa(len(value))
		}
		for key, member := range value {
			flatten(strings.TrimPrefix(prefix+"."+key, "."), member, flat)
		}
	default:
		flat[prefix] = fmt.Sprint(value)
	}
}

// StateIn composes a state in the format "4", "3" or "show".
func StateIn(format string, instances ...Instance) string {
	var resources, modules []Object
	for _, i := range instances {
		mode, kind, name := i.parts()
		switch format {
		case "4":
			resources = append(resources, i.version4())
		case "3":
			flat, key := map[string]string{}, i.address
			flatten("", i.attributes, flat)
			if i.index != nil {
				key += fmt.Sprint(".", i.index)
			}
			stored := Object{"primary": Object{"attributes": flat}}
			if i.deposed {
				stored = Object{"deposed": []any{stored["primary"]}}
			}
			path := slices.DeleteFunc(strings.Split("root."+i.module, "."), func(part string) bool {
				return part == "module" || part == ""
			})
			modules = append(modules, Object{"path": path, "resources": Object{key: stored}})
		default:
			modules = append(modules, Object{"address": i.module, "resources": []Object{{
				"mode": mode, "type": kind, "name": name, "index": i.index, "values": i.attributes,
				"deposed_key": map[bool]string{true: "00000001"}[i.deposed],
			}}})
		}
	}

	switch format {
	case "3":
		return Encode(Object{"version": 3, "modules": modules})
	case "show":
		return Encode(Object{"format_version": "1.0", "values": Object{"root_module": Object{"child_modules": modules}}})
	}
	return StateOf(nil, resources...)
}
