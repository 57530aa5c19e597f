package contract

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/ref"
)

// maxConstraintLength also bounds how deeply the parser can recurse.
const maxConstraintLength = 64 << 10

// ParseExpectation takes one of Terraform's type constraints. Inside optional(), the output may be absent.
func ParseExpectation(text, constraint string) (estate.Expectation, error) {
	name, err := ref.Parse(text)
	if err != nil || slices.ContainsFunc(name.Steps(), func(step jsonvalue.Step) bool { return step.Each }) {
		return estate.Expectation{}, errors.New("expected an output's name, as in vpc_id or app.ports")
	}
	if len(constraint) > maxConstraintLength {
		return estate.Expectation{}, fmt.Errorf("the limit for a type is %d KiB", maxConstraintLength>>10)
	}

	// As an object's attribute, which is the only place where Terraform allows optional().
	const attribute = "output"
	wrapper, err := parseConstraint("object({" + attribute + " = " + strings.TrimSpace(constraint) + "\n})")
	if err == nil && len(wrapper.AttributeTypes()) > 1 {
		err = errors.New("expected one type")
	}
	if err != nil {
		return estate.Expectation{}, fault.Hint(err,
			"write a type as for a Terraform variable, such as string, list(number) or object({host=string, port=number})")
	}
	return estate.Expectation{
		Name: name, Type: wrapper.AttributeType(attribute), IsOptional: wrapper.AttributeOptional(attribute),
	}, nil
}

func parseConstraint(text string) (cty.Type, error) {
	expression, diagnostics := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	if diagnostics.HasErrors() {
		return cty.NilType, errors.New("this is not a type: " + strings.ToLower(diagnostics[0].Summary))
	}

	constraint, diagnostics := typeexpr.TypeConstraint(expression)
	if !diagnostics.HasErrors() {
		return constraint, nil
	}
	if _, _, withDefaults := typeexpr.TypeConstraintWithDefaults(expression); !withDefaults.HasErrors() {
		return cty.NilType, errors.New("optional() takes no default here, since tfout never changes a value")
	}
	return cty.NilType, errors.New("this is not a type: " + strings.TrimSuffix(diagnostics[0].Detail, "."))
}
