package query

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfout/tfout/internal/jsonvalue"
)

// Contract writes an `expect` block that the chosen outputs meet.
func (s Selection) Contract() string {
	lines := []string{"expect:"}
	for rest := s.Chosen; len(rest) > 0; {
		count := 1
		for count < len(rest) && byName(rest[0], rest[count]) == 0 {
			count++
		}

		// Terraform allows only identifiers, but a state is not always its work.
		if hclsyntax.ValidIdentifier(rest[0].Name) {
			lines = append(lines, "  "+rest[0].FullName()+": "+s.constraintFor(rest[:count]))
		}
		rest = rest[count:]
	}
	return strings.Join(lines, "\n") + "\n"
}

// constraintFor takes one name's output in each state that has it.
func (s Selection) constraintFor(namesakes []Output) string {
	describer := typeDescriber{hidesKeys: slices.ContainsFunc(namesakes, func(o Output) bool { return o.Sensitive })}
	var constraints []string
	for _, output := range namesakes {
		stored, err := ctyjson.UnmarshalType(output.Type)
		if err != nil || stored == cty.DynamicPseudoType {
			stored, _ = ctyjson.UnmarshalType(jsonvalue.ImpliedType(output.Value))
		}
		constraints = append(constraints, describer.describe(stored))
	}

	constraint := common(constraints)
	if len(constraint) > maxConstraintLength/2 {
		constraint = "any"
	}

	namespace := namesakes[0].Namespace
	lacksIt := func(state *State) bool {
		return state.Name == namespace && !slices.ContainsFunc(namesakes, func(o Output) bool { return o.From == state })
	}
	if namespace != "" && slices.ContainsFunc(s.States, lacksIt) {
		return "optional(" + constraint + ")"
	}
	return constraint
}

// common is the constraint that all share, or else any.
func common(constraints []string) string {
	if distinct := slices.Compact(constraints); len(distinct) == 1 {
		return distinct[0]
	}
	return "any"
}

// typeDescriber writes a type as people would constrain it: a tuple as a list, so that its length may change.
type typeDescriber struct{ hidesKeys bool }

func (d typeDescriber) describe(t cty.Type) string {
	switch {
	case t.IsPrimitiveType():
		return t.FriendlyName()
	case t.IsListType(), t.IsSetType():
		return "list(" + d.describe(t.ElementType()) + ")"
	case t.IsTupleType():
		return "list(" + common(d.describeEach(t.TupleElementTypes())) + ")"
	case t.IsMapType():
		return "map(" + d.describe(t.ElementType()) + ")"
	case t.IsObjectType():
		return d.describeObject(t.AttributeTypes())
	}
	return "any"
}

func (d typeDescriber) describeEach(types []cty.Type) (constraints []string) {
	for _, t := range types {
		constraints = append(constraints, d.describe(t))
	}
	return constraints
}

func (d typeDescriber) describeObject(attributes map[string]cty.Type) string {
	names := slices.Sorted(maps.Keys(attributes))
	// HCL would take a first attribute called "for" as the start of a loop.
	cannotBeWritten := func(name string) bool { return !hclsyntax.ValidIdentifier(name) || name == "for" }
	if d.hidesKeys || len(names) == 0 || slices.ContainsFunc(names, cannotBeWritten) {
		return "map(" + common(d.describeEach(slices.Collect(maps.Values(attributes)))) + ")"
	}

	for i, name := range names {
		names[i] = name + "=" + d.describe(attributes[name])
	}
	return "object({" + strings.Join(names, ", ") + "})"
}
