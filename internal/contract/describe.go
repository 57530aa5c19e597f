package contract

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/query"
)

// Describe writes an `expect` block that the chosen outputs meet.
func Describe(s query.Selection) string {
	lines := []string{"expect:"}
	for namesakes := range query.ByName(s.Chosen) {
		// Terraform allows only identifiers, but a state is not always its work.
		if hclsyntax.ValidIdentifier(namesakes[0].Name) {
			lines = append(lines, "  "+namesakes[0].InGroup()+": "+constraintFor(namesakes, s.States))
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

// constraintFor takes one name's output in each state that has it.
func constraintFor(namesakes []*estate.Value, states []*estate.State) string {
	describer := typeDescriber{hidesKeys: slices.ContainsFunc(namesakes, (*estate.Value).IsSecret)}
	var constraints []string
	for _, output := range namesakes {
		stored, err := ctyjson.UnmarshalType(output.Type)
		if err != nil || stored == cty.DynamicPseudoType {
			stored, _ = ctyjson.UnmarshalType(jsonvalue.ImpliedType(output.JSON))
		}
		constraints = append(constraints, describer.describe(stored))
	}

	constraint := common(constraints)
	if len(constraint) > maxConstraintLength/2 {
		constraint = "any"
	}

	namespace := namesakes[0].State
	lacksIt := func(state *estate.State) bool {
		isIts := func(value *estate.Value) bool { return value.From == state }
		return state.Name == namespace && !slices.ContainsFunc(namesakes, isIts)
	}
	if namespace != "" && slices.ContainsFunc(states, lacksIt) {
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
