package query

import (
	"slices"

	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/outputs"
)

// Attributes is what paths are evaluated on: some of a resource's attributes, or an object's fields.
type Attributes struct {
	values map[string]any
	// hidden holds the sensitive paths that were taken out of values.
	hidden [][]string
	// whole is values before that, or nil if the resource has no marks.
	whole map[string]any
}

// Fields wraps a decoded object.
func Fields(object map[string]any) Attributes { return Attributes{values: object} }

// Project decodes only the attributes that are needed, which in a large state is a small part. Nothing is hidden.
func Project(resource outputs.Resource, needed map[string]bool) Attributes {
	values := map[string]any{}
	for name, raw := range jsonvalue.Members(resource.Attributes) {
		if needed[string(name)] {
			values[string(name)] = decodeAttribute(resource, raw)
		}
	}
	return Attributes{values: values}
}

// decodeAttribute needs no decoder for the usual ones, which are strings and maps of strings such as tags.
func decodeAttribute(resource outputs.Resource, raw []byte) any {
	if text, isText := jsonvalue.String(raw); isText {
		return text
	}

	raw = resource.ValueOf(raw)
	if raw[0] != '{' {
		return decodeValue(raw)
	}

	// Only one level is cut up, since each further one would scan the same bytes again.
	members := map[string]any{}
	for name, value := range jsonvalue.Members(raw) {
		members[string(name)] = decodeValue(value)
	}
	return members
}

func decodeValue(raw []byte) any {
	if text, isText := jsonvalue.String(raw); isText {
		return text
	}
	value, _ := jsonvalue.Decode(raw)
	return value
}

// AttributeNames lists all of a resource's, needed or not.
func AttributeNames(resource outputs.Resource) (names []string) {
	for name := range jsonvalue.Members(resource.Attributes) {
		names = append(names, string(name))
	}
	return names
}

// Whole returns the attributes with nothing hidden. It is for matching, and never for showing.
func (a Attributes) Whole() Attributes {
	if a.whole == nil {
		return a
	}
	return Attributes{values: a.whole}
}

// Find returns every value that any of the paths reaches, nulls included.
func (a Attributes) Find(paths ...jsonvalue.Path) (found []any) {
	for _, path := range paths {
		found = path.AppendFound(found, a.values)
	}
	return found
}

// Texts returns every scalar at or under the paths that is not blank.
func (a Attributes) Texts(paths ...jsonvalue.Path) []string {
	// Room for the usual few, so that they need no allocation.
	found := make([]any, 0, 4)
	for _, path := range paths {
		found = path.AppendFound(found, a.values)
	}
	return jsonvalue.Leaves(found...)
}

// Text returns the first of Texts, or "".
func (a Attributes) Text(paths ...jsonvalue.Path) string {
	for _, path := range paths {
		if texts := a.Texts(path); len(texts) > 0 {
			return texts[0]
		}
	}
	return ""
}

// TextOrHidden is Text, except that a later path never stands in for one that is hidden.
func (a Attributes) TextOrHidden(paths ...jsonvalue.Path) (text string, hidden bool) {
	for _, path := range paths {
		if text := a.Text(path); text != "" {
			return text, false
		}
		if a.Hides(path) {
			return "", true
		}
	}
	return "", false
}

// Hides reports whether any of the paths leads into, or passes through, something that was hidden.
func (a Attributes) Hides(paths ...jsonvalue.Path) bool {
	for _, hidden := range a.hidden {
		if slices.ContainsFunc(paths, func(path jsonvalue.Path) bool { return overlaps(path, hidden) }) {
			return true
		}
	}
	return false
}

func overlaps(path jsonvalue.Path, keys []string) bool {
	for i := range min(len(path), len(keys)) {
		if !path[i].Each && path[i].Key != keys[i] {
			return false
		}
	}
	return true
}

// HiddenAt returns what was taken out at a path.
func (a Attributes) HiddenAt(path jsonvalue.Path) Secrets {
	left := secretTexts(a.Find(path))
	isLeft := func(text string) bool { return slices.Contains(left, text) }
	return slices.DeleteFunc(secretTexts(a.Whole().Find(path)), isLeft)
}
