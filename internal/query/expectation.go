package query

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfout/tfout/internal/fault"
)

// maxConstraintLength also bounds how deeply the parser can recurse.
const maxConstraintLength = 64 << 10

// Expectation is one line of a contract: an output, and the type that it must have.
type Expectation struct {
	// steps are an output's name, perhaps behind its state's and before keys into its value.
	steps      []string
	constraint cty.Type
	isOptional bool
}

// ParseExpectation takes one of Terraform's type constraints. Inside optional(), the output may be absent.
func ParseExpectation(name, constraint string) (Expectation, error) {
	steps := strings.Split(name, ".")
	if slices.Contains(steps, "") || strings.ContainsAny(name, "[]*") {
		return Expectation{}, errors.New("expected an output's name, as in vpc_id or app.ports")
	}
	if len(constraint) > maxConstraintLength {
		return Expectation{}, fmt.Errorf("the limit for a type is %d KiB", maxConstraintLength>>10)
	}

	// As an object's attribute, which is the only place where Terraform allows optional().
	const attribute = "output"
	wrapper, err := parseConstraint("object({" + attribute + " = " + strings.TrimSpace(constraint) + "\n})")
	if err == nil && len(wrapper.AttributeTypes()) > 1 {
		err = errors.New("expected one type")
	}
	if err != nil {
		return Expectation{}, fault.Hint(err,
			"write a type as for a Terraform variable, such as string, list(number) or object({host=string, port=number})")
	}
	return Expectation{steps, wrapper.AttributeType(attribute), wrapper.AttributeOptional(attribute)}, nil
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

// inState returns the expectation without the state's name in front.
func (e Expectation) inState() Expectation {
	e.steps = e.steps[1:]
	return e
}

// ofOutput returns what is expected of the output that the first step names. db.host stands for db: object({host=...}).
func (e Expectation) ofOutput() cty.Type {
	constraint := e.constraint
	for i, key := range slices.Backward(e.steps[1:]) {
		var optional []string
		if e.isOptional && i == len(e.steps)-2 {
			optional = []string{key}
		}
		constraint = cty.ObjectWithOptionalAttrs(map[string]cty.Type{key: constraint}, optional)
	}
	return constraint
}
