package secrets

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// This file judges the attributes of a resource.

// Instance decodes an instance's attributes, and judges them.
func (j *Judge) Instance(instance estate.Instance) estate.Fields {
	attributes := jsonvalue.DecodeObject(instance.Attributes)
	top := place{marked: marksOfPaths(instance), schema: schemaOf(instance.Type, instance.Data)}

	marks := j.marksOfAttributes(attributes, top)
	if marks != nil {
		top.instance = newInstanceSecrets(instance.Address, attributes, marks)
		marks = j.marksOfAttributes(attributes, top)
	}
	return estate.NewFields(attributes, marks)
}

// Part returns the marks of what a path into an instance leads to. A whole instance is always secret, since a provider
// that tfout does not know may keep anything there.
func Part(instance estate.Fields, path jsonvalue.Path) *estate.Marks {
	if len(path) == 0 || path[0].Each {
		return estate.Whole(estate.WholeInstance)
	}
	return instance.MarksAt(path)
}

func (j *Judge) marksOfAttributes(attributes map[string]any, top place) (marks *estate.Marks) {
	for name, value := range attributes {
		at := top
		at.key, at.marked, at.schema, at.below = name, top.marked.Member(name), top.schema.member(name), []string{}
		marks = marks.With(name, j.marks(value, at))
	}
	return marks
}

// marksOfPaths gives Terraform's marks the shape of the attributes.
func marksOfPaths(instance estate.Instance) (marks *estate.Marks) {
	for _, path := range instance.Sensitive {
		marks = withPath(marks, path)
		// This resource's output is its input, and gets none of its marks.
		if instance.Type == "terraform_data" && len(path) > 0 && path[0] == "input" {
			marks = withPath(marks, append([]string{"output"}, path[1:]...))
		}
	}
	return marks
}

func withPath(marks *estate.Marks, path []string) *estate.Marks {
	if len(path) == 0 || marks.IsWhole() {
		return estate.Whole(estate.MarkedByTerraform)
	}
	return marks.With(path[0], withPath(marks.Member(path[0]), path[1:]))
}

// instanceSecrets is what one instance's attributes are searched for. Providers copy values without their marks: from
// tags to tags_all, from a name to a computer name, and into an ID.
type instanceSecrets struct {
	originals *originals
	// byKey names the attribute that has a secret at a path. The same value at that path in another attribute is a copy,
	// however short it is.
	byKey map[pathAndValue]string
}

type pathAndValue struct {
	path  string
	value any
}

func newInstanceSecrets(address string, attributes map[string]any, marks *estate.Marks) *instanceSecrets {
	found := &instanceSecrets{byKey: map[pathAndValue]string{}}
	for name, value := range members(attributes) {
		if below := marks.Member(name); below != nil {
			found.add(address+"."+name, value, below, nil)
		}
	}

	found.originals = found.originals.compiled()
	return found
}

func (s *instanceSecrets) add(attribute string, value any, marks *estate.Marks, below []string) {
	// What holds another secret is not one itself, and its original is searched for already.
	if marks == nil || marks.Why.Cause == estate.Copy || marks.Why.Cause == estate.CopyAsKey {
		return
	}

	if marks.IsWhole() {
		_, isMap := value.(map[string]any)
		for _, text := range appendNamedTexts(nil, value, !isMap || IsNamedAsSecret(attribute)) {
			s.originals = s.originals.with(text, original{name: attribute})
		}
	}
	s.addBelow(attribute, value, marks, below)
}

func (s *instanceSecrets) addBelow(attribute string, value any, marks *estate.Marks, below []string) {
	if isScalar(value) && len(below) > 0 {
		s.byKey[pathAndValue{strings.Join(below, "\x00"), value}] = attribute
	}

	for key, member := range members(value) {
		if path := append(slices.Clip(below), key); marks.IsWhole() {
			s.addBelow(attribute, member, marks, path)
		} else {
			s.add(attribute, member, marks.Member(key), path)
		}
	}
}

// under names the attribute that has this value as a secret under the same keys, or returns "".
func (s *instanceSecrets) under(below []string, value any) string {
	if s == nil || len(below) == 0 || !isScalar(value) {
		return ""
	}
	return s.byKey[pathAndValue{strings.Join(below, "\x00"), value}]
}

func isScalar(value any) bool {
	switch value.(type) {
	case string, json.Number, bool:
		return true
	}
	return false
}
