package workdir

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// This file tells whether a backend block was edited since `init` recorded it.

// SameValue compares settings as a backend would see them: "true" is true, and null is absent.
func SameValue(a, b any) bool { return normalize(a) == normalize(b) }

func normalize(value any) string {
	var parts []string
	switch value := jsonvalue.Unwrap(value).(type) {
	case nil:
		return ""
	case []any:
		for _, element := range value {
			parts = append(parts, normalize(element))
		}
	case map[string]any:
		for name, member := range value {
			if text := normalize(member); text != "" {
				parts = append(parts, name+"="+text)
			}
		}
	default:
		return fmt.Sprintf("%q", fmt.Sprint(value))
	}

	// A pointer sorts sets, and may store a nested block as a list of one.
	slices.Sort(parts)
	if len(parts) < 2 {
		return strings.Join(parts, "")
	}
	return "(" + strings.Join(parts, ",") + ")"
}

// changedSettings names the settings that were edited in the block since init.
//
// Comparing values is not enough: a value in the pointer may have come from -backend-config, and so may one that
// the block lacks. Terraform's hash of the block settles both. It is used only as proof, when it is reproduced;
// otherwise the values decide.
func (p *pointer) changedSettings(block map[string]any, declared []backends.Setting) (changed []string) {
	if p.hashes(block, declared) {
		return nil
	}

	for _, name := range slices.Sorted(maps.Keys(block)) {
		if !SameValue(block[name], p.Config[name]) {
			changed = append(changed, name)
		}
	}
	if changed != nil {
		return changed
	}
	return p.findRemoved(block, declared)
}

// findRemoved looks for settings that, put back into the block, give the recorded hash. It tries each one alone, and
// all together, which is the case when init had no -backend-config.
func (p *pointer) findRemoved(block map[string]any, declared []backends.Setting) []string {
	var absent []string
	for _, name := range slices.Sorted(maps.Keys(p.Config)) {
		if _, inBlock := block[name]; !inBlock && normalize(p.Config[name]) != "" {
			absent = append(absent, name)
		}
	}

	for _, removed := range append(slices.Collect(slices.Chunk(absent, 1)), absent) {
		earlier := maps.Clone(block)
		for _, name := range removed {
			earlier[name] = p.Config[name]
		}
		if p.hashes(earlier, declared) {
			return removed
		}
	}
	return nil
}

// hashes is true if the block has the hash that init recorded.
func (p *pointer) hashes(block map[string]any, declared []backends.Setting) bool {
	for name := range block {
		if _, known := p.Config[name]; !known {
			return false
		}
	}

	hash := cty.TupleVal([]cty.Value{cty.StringVal(p.Type), typedObject(block, p.Config, declared)}).Hash()
	return fmt.Sprint(hash) == p.Hash.String()
}

// typedObject gives a block's values the types that the backend's schema would. The pointer shows which settings
// there are, and the driver's declarations which of them are objects.
func typedObject(written, recorded map[string]any, declared []backends.Setting) cty.Value {
	members := map[string]cty.Value{}
	for name := range recorded {
		var setting backends.Setting
		if at := slices.IndexFunc(declared, func(s backends.Setting) bool { return s.Name == name }); at >= 0 {
			setting = declared[at]
		}
		members[name] = typed(written[name], recorded[name], setting)
	}
	return cty.ObjectVal(members)
}

func typed(value, recorded any, setting backends.Setting) cty.Value {
	// The recorded form has the order of a set, and an empty list for a nested block that is absent.
	list, isList := recorded.([]any)
	if SameValue(value, recorded) && (value != nil || isList && len(list) == 0) {
		value = recorded
	}

	switch value := value.(type) {
	case nil:
		return cty.NullVal(cty.String)
	case []any:
		return typedList(value, setting)
	case map[string]any:
		if setting.Type != backends.Object {
			return typedMap(value)
		}
		fields, _ := recorded.(map[string]any)
		return typedObject(value, fields, setting.Fields)
	}
	return typedScalar(value, recorded)
}

func typedList(list []any, setting backends.Setting) cty.Value {
	var elements []cty.Value
	for _, element := range list {
		elements = append(elements, typed(element, element, setting))
	}

	if len(elements) == 0 || !cty.CanListVal(elements) {
		return cty.ListValEmpty(cty.String)
	}
	return cty.ListVal(elements)
}

func typedMap(members map[string]any) cty.Value {
	if len(members) == 0 {
		return cty.MapValEmpty(cty.String)
	}

	texts := map[string]cty.Value{}
	for key, member := range members {
		texts[key] = cty.StringVal(fmt.Sprint(member))
	}
	return cty.MapVal(texts)
}

func typedScalar(value, recorded any) cty.Value {
	text, kind := cty.StringVal(fmt.Sprint(value)), cty.String
	switch recorded.(type) {
	case bool:
		kind = cty.Bool
	case json.Number:
		kind = cty.Number
	}

	if converted, err := convert.Convert(text, kind); err == nil {
		return converted
	}
	return text
}
