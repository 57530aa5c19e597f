package contract

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// This file holds one value to a type constraint. It goes by the value, which is all that a playbook gets. So a tuple
// can be a list and an object a map, and unlike Terraform it never takes a number for a string.

// place is a part of a value.
type place struct {
	value any
	// unknown is true if only an apply will tell, and otherwise may have the value's shape, as in a plan.
	unknown any
	// path names the place. pattern has [*] for each index and key of a collection.
	path, pattern string
}

// conformance gathers what is wrong with one output.
type conformance struct {
	// hidesKeys is set for a sensitive output, whose keys are as secret as its values.
	hidesKeys bool

	mismatches []*mismatch
	unknowns   []string
}

// mismatch stands for all the elements of a collection that are wrong in the same way.
type mismatch struct {
	path, pattern, problem string
	others                 int
}

func (m mismatch) String() string {
	if m.others > 0 {
		return fmt.Sprintf("%s and %d more: %s", m.path, m.others, m.problem)
	}
	return m.path + ": " + m.problem
}

// checkAt follows a path into a value, and checks what is there. db.host stands for db: object({host=...}).
func (c *conformance) checkAt(at place, path jsonvalue.Path, expected estate.Expectation) {
	if len(path) == 0 || at.unknown == true || at.value == nil {
		c.check(at, expected.Type)
		return
	}

	// The step as it is written after a name.
	step := strings.TrimPrefix(jsonvalue.Path{{Key: "name"}, path[0]}.String(), "name")
	next := place{path: at.path + step, pattern: at.pattern + step}
	values := path[:1].Find(at.value)
	for _, unknown := range path[:1].Find(at.unknown) {
		next.unknown = unknown
	}

	isCollection := kindOf(at.value) == "map" || kindOf(at.value) == "list"
	switch {
	case len(values) > 0:
		next.value = values[0]
		c.checkAt(next, path[1:], expected)
	case next.unknown == true:
		c.check(next, expected.Type)
	case !isCollection:
		c.note(next, expected.Type, "nothing, since "+at.path+" is a "+kindOf(at.value))
	case !expected.IsOptional || len(path) > 1:
		c.note(next, expected.Type, "nothing")
	}
}

func (c *conformance) check(at place, wanted cty.Type) {
	list, isList := at.value.([]any)
	members, isMap := at.value.(map[string]any)

	switch {
	case wanted == cty.DynamicPseudoType:
	case at.unknown == true:
		c.unknowns = append(c.unknowns, at.pattern)
	case at.value == nil:
		// In Terraform, null is of every type.
	case isList && (wanted.IsListType() || wanted.IsSetType()):
		for i := range list {
			c.check(at.element(i, "[*]"), wanted.ElementType())
		}
	case isList && wanted.IsTupleType():
		c.checkTuple(at, list, wanted)
	case isMap && wanted.IsMapType():
		c.checkMap(at, members, wanted)
	case isMap && wanted.IsObjectType():
		c.checkObject(at, members, wanted)
	case kindOf(at.value) != typeexpr.TypeString(wanted):
		c.note(at, wanted, kindOf(at.value))
	}
}

func (c *conformance) checkTuple(at place, list []any, wanted cty.Type) {
	if len(list) != wanted.Length() {
		c.note(at, wanted, "list of another length")
		return
	}
	for i, elementType := range wanted.TupleElementTypes() {
		c.check(at.element(i, fmt.Sprintf("[%d]", i)), elementType)
	}
}

func (c *conformance) checkMap(at place, members map[string]any, wanted cty.Type) {
	// A plan leaves an unknown member out of the value.
	unknown, _ := at.unknown.(map[string]any)
	keys := slices.AppendSeq(slices.Collect(maps.Keys(members)), maps.Keys(unknown))

	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		step := "[" + strconv.Quote(key) + "]"
		if c.hidesKeys {
			step = "[*]"
		}
		c.check(place{members[key], unknown[key], at.path + step, at.pattern + "[*]"}, wanted.ElementType())
	}
}

func (c *conformance) checkObject(at place, members map[string]any, wanted cty.Type) {
	unknown, _ := at.unknown.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(wanted.AttributeTypes())) {
		value, exists := members[name]
		attribute := place{value, unknown[name], at.path + "." + name, at.pattern + "." + name}

		if exists || attribute.unknown == true {
			c.check(attribute, wanted.AttributeType(name))
		} else if !wanted.AttributeOptional(name) {
			c.note(attribute, wanted.AttributeType(name), "nothing")
		}
	}
}

func (p place) element(index int, patternStep string) place {
	element := place{value: p.value.([]any)[index], path: fmt.Sprintf("%s[%d]", p.path, index)}
	element.pattern = p.pattern + patternStep
	if unknown, _ := p.unknown.([]any); index < len(unknown) {
		element.unknown = unknown[index]
	}
	return element
}

func (c *conformance) note(at place, wanted cty.Type, found string) {
	problem := wantedAndFound(wanted, found)
	for _, earlier := range c.mismatches {
		if earlier.pattern == at.pattern && earlier.problem == problem {
			earlier.others++
			return
		}
	}
	c.mismatches = append(c.mismatches, &mismatch{path: at.path, pattern: at.pattern, problem: problem})
}

func wantedAndFound(wanted cty.Type, found string) string {
	return "wanted " + typeexpr.TypeString(wanted) + ", found " + found
}

func kindOf(value any) string {
	switch value.(type) {
	case string:
		return "string"
	case json.Number:
		return "number"
	case bool:
		return "bool"
	case []any:
		return "list"
	}
	return "map"
}
