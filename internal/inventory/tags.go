package inventory

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// markedTags is a host's tags. If some are secret, public lacks those and whole has all.
type markedTags struct {
	public, whole json.RawMessage
	marks         *estate.Marks
}

// foundTags is what the paths of tags led to, in one or several resources.
type foundTags struct {
	public, whole []any
	marks         *estate.Marks
}

func findTags(attributes estate.Fields, paths []jsonvalue.Path) foundTags {
	found := foundTags{public: attributes.Find(paths...), marks: attributes.MarksAt(paths...)}
	found.whole = found.public
	if found.marks != nil {
		found.whole = attributes.Whole().Find(paths...)
	}
	return found
}

func (f foundTags) and(other foundTags) foundTags {
	return foundTags{
		slices.Concat(f.public, other.public), slices.Concat(f.whole, other.whole), cmp.Or(f.marks, other.marks),
	}
}

// asNames takes each string for one tag's name, as a resource that is a tag has it, and not for a list of them.
func (f foundTags) asNames() foundTags {
	wrap := func(values []any) []any {
		values = slices.Clone(values)
		for i, value := range values {
			if name, isName := value.(string); isName {
				values[i] = []any{name}
			}
		}
		return values
	}
	return foundTags{wrap(f.public), wrap(f.whole), f.marks}
}

func (f foundTags) merged() markedTags {
	tags := markedTags{public: tagsOf(f.public)}
	if f.marks == nil {
		return tags
	}

	if whole := tagsOf(f.whole); whole != nil {
		tags.whole, tags.marks = whole, f.marks
	}
	return tags
}

// tagsOf merges maps, the earlier winning, or else joins lists. Whichever kind comes first with content decides.
func tagsOf(values []any) json.RawMessage {
	merged := map[string]json.RawMessage{}
	var names []string
	for _, value := range values {
		switch value := value.(type) {
		case map[string]any:
			for key, member := range value {
				if merged[key] == nil && len(names) == 0 {
					merged[key] = jsonvalue.Encode(member)
				}
			}
		case string:
			isSeparator := func(r rune) bool { return r == ',' || r == ';' || r == ' ' }
			names = append(names, strings.FieldsFunc(value, isSeparator)...)
		default:
			names = append(names, jsonvalue.Leaves(value)...)
		}
	}

	switch {
	case len(merged) > 0:
		return jsonvalue.Object(merged)
	case len(names) > 0:
		slices.Sort(names)
		return jsonvalue.Encode(slices.Compact(names))
	}
	return nil
}
