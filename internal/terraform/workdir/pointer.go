package workdir

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

// pointer is what `terraform init` records: the backend block, merged with its -backend-config.
type pointer struct {
	Type   string         `json:"type"`
	Config map[string]any `json:"config"`
	// Hash covers the block alone.
	Hash json.Number `json:"hash"`

	path string
}

// readPointer returns nil for a directory that has none, or whose backend was migrated away.
func readPointer(path string) (*pointer, error) {
	data, err := fileio.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var file struct {
		Backend    json.RawMessage `json:"backend"`
		StateStore map[string]any  `json:"state_store"`
	}
	if json.Unmarshal(data, &file) != nil {
		return nil, fault.Hint(fmt.Errorf("%s is damaged", path), "run `terraform init -reconfigure`")
	}
	if file.StateStore != nil {
		return &pointer{Type: "state_store"}, nil
	}
	if file.Backend == nil {
		return nil, nil
	}
	found, err := parsePointer(file.Backend)
	if err != nil || found.Type == "" {
		return nil, err
	}
	found.path = path
	return found, nil
}

func parsePointer(backend []byte) (*pointer, error) {
	decoder := json.NewDecoder(bytes.NewReader(backend))
	decoder.UseNumber()
	found := &pointer{}
	if decoder.Decode(found) != nil {
		return nil, fault.Hint(errors.New("the backend pointer is damaged"), "run `terraform init -reconfigure`")
	}
	return found, nil
}

// changedSettings names the settings that were edited in the block since init.
//
// Comparing values is not enough: a value in the pointer may have come from -backend-config, and so may one that
// the block lacks. Terraform's hash of the block settles both. It is used only as proof, when it is reproduced;
// otherwise the values decide.
func (p *pointer) changedSettings(block map[string]any) (changed []string) {
	if p.hashes(block) {
		return nil
	}
	var extra []string
	for _, name := range slices.Sorted(maps.Keys(p.Config)) {
		if _, inBlock := block[name]; !inBlock && normalize(p.Config[name]) != "" {
			extra = append(extra, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(block)) {
		if !SameValue(block[name], p.Config[name]) {
			changed = append(changed, name)
		}
	}
	if changed != nil {
		return changed
	}
	return p.findRemoved(block, extra)
}

// findRemoved looks for settings that, put back into the block, give the recorded hash.
func (p *pointer) findRemoved(block map[string]any, candidates []string) []string {
	const mostCandidates = 12
	if len(candidates) > mostCandidates {
		return nil
	}
	for subset := 1; subset < 1<<len(candidates); subset++ {
		earlier := maps.Clone(block)
		var removed []string
		for i, name := range candidates {
			if subset&(1<<i) != 0 {
				earlier[name], removed = p.Config[name], append(removed, name)
			}
		}
		if p.hashes(earlier) {
			return removed
		}
	}
	return nil
}

func (p *pointer) hashes(block map[string]any) bool {
	for name := range block {
		if _, known := p.Config[name]; !known {
			return false
		}
	}
	hash := cty.TupleVal([]cty.Value{cty.StringVal(p.Type), typed("", block, p.Config)}).Hash()
	return fmt.Sprint(hash) == p.Hash.String()
}

// typed gives a block's value the type that the backend's schema would, as far as the pointer's value shows it.
func typed(name string, value, recorded any) cty.Value {
	if SameValue(value, recorded) && (value != nil || isEmptyList(recorded)) && name != "" {
		value = recorded
	}
	switch value := value.(type) {
	case nil:
		return cty.NullVal(cty.String)
	case []any:
		return typedList(name, value)
	case map[string]any:
		members := map[string]cty.Value{}
		fields, _ := recorded.(map[string]any)
		if isMap := slices.Contains([]string{"tags", "labels", "headers", "env", "state_tags", "lock_tags", "assume_role_tags"}, name); isMap {
			for key, member := range value {
				members[key] = cty.StringVal(fmt.Sprint(member))
			}
			if len(members) == 0 {
				return cty.MapValEmpty(cty.String)
			}
			return cty.MapVal(members)
		}
		for key := range fields {
			members[key] = typed(key, value[key], fields[key])
		}
		return cty.ObjectVal(members)
	}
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

func typedList(name string, list []any) cty.Value {
	var elements []cty.Value
	for _, element := range list {
		elements = append(elements, typed(name+"[]", element, element))
	}
	if len(elements) == 0 || !cty.CanListVal(elements) {
		return cty.ListValEmpty(cty.String)
	}
	return cty.ListVal(elements)
}

func isEmptyList(value any) bool {
	list, isList := value.([]any)
	return isList && len(list) == 0
}
