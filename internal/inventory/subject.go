package inventory

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/outputs"
)

// subject is what paths are evaluated on: a resource's attributes, or a host object's fields.
type subject struct {
	values map[string]any
	// hidden holds the sensitive paths that were taken out of values.
	hidden  [][]string
	secrets secrets
	// whole, if anything was hidden, is the subject before that. Joins match on it, and never show it.
	whole *subject
}

// project decodes only the attributes that are needed, which in a large state is a small part.
func project(resource outputs.Resource, needed map[string]bool) subject {
	s := subject{values: make(map[string]any, len(needed))}
	for quoted, raw := range jsonvalue.Members(resource.Attributes) {
		if name := jsonvalue.Name(quoted); needed[string(name)] {
			s.values[string(name)] = unwrapDynamic(decode(raw))
		}
	}
	return s
}

// visible is project without the marked values and their copies, unless they are released.
func visible(resource outputs.Resource, needed map[string]bool, release bool) subject {
	s := project(resource, needed)
	if release || len(resource.Sensitive) == 0 {
		return s
	}

	s.whole = new(project(resource, needed))
	s.hideMarked(resource.Sensitive)
	s.hideCopies(resource)
	return s
}

// firstText returns the first of the paths that has a value. A later path never stands in for one that is hidden.
func (s subject) firstText(paths []jsonvalue.Path) (text string, hidden bool) {
	for i := range paths {
		if text := s.text(paths[i : i+1]); text != "" {
			return text, false
		}
		if s.hides(paths[i]) {
			return "", true
		}
	}
	return "", false
}

// decode takes the commonest values without starting a decoder.
func decode(raw []byte) any {
	if text, isString := jsonvalue.String(raw); isString {
		return text
	}
	if raw[0] == '{' {
		members := map[string]any{}
		for name, value := range jsonvalue.Members(raw) {
			members[string(jsonvalue.Name(name))] = decode(value)
		}
		return members
	}
	switch string(raw) {
	case "null":
		return nil
	case "[]":
		return []any{}
	}
	value, _ := jsonvalue.Decode(raw)
	return value
}

// unwrapDynamic removes the {"value", "type"} that a raw state puts around an attribute of no fixed type.
func unwrapDynamic(value any) any {
	wrapper, _ := value.(map[string]any)
	inner, hasValue := wrapper["value"]
	_, isCollection := wrapper["type"].([]any)
	if kind := wrapper["type"]; hasValue && len(wrapper) == 2 && (isCollection || kind == "string" || kind == "number" || kind == "bool") {
		return inner
	}
	return value
}

func (s subject) find(paths []jsonvalue.Path) (found []any) {
	for _, path := range paths {
		found = append(found, path.Find(s.values)...)
	}
	return found
}

// texts returns every scalar at or under the paths that is not blank.
func (s subject) texts(paths []jsonvalue.Path) []string { return leaves(s.find(paths), nil) }

func (s subject) text(paths []jsonvalue.Path) string { return first(s.texts(paths)) }

func leaves(values []any, texts []string) []string {
	for _, value := range values {
		switch value := value.(type) {
		case string:
			if text := strings.TrimSpace(value); text != "" {
				texts = append(texts, text)
			}
		case json.Number, bool:
			texts = append(texts, fmt.Sprint(value))
		default:
			texts = leaves(jsonvalue.Elements(value), texts)
		}
	}
	return texts
}

func first(texts []string) string {
	if len(texts) == 0 {
		return ""
	}
	return texts[0]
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
			names = append(names, strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ';' || r == ' ' })...)
		default:
			names = leaves([]any{value}, names)
		}
	}
	switch {
	case len(merged) > 0:
		return slices.Clone(jsonvalue.Object(merged))
	case len(names) > 0:
		slices.Sort(names)
		return jsonvalue.Encode(slices.Compact(names))
	}
	return nil
}
