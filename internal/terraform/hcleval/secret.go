package hcleval

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfout/tfout/internal/fault"
)

// A secret is a value with a cty mark. HCL passes the mark on to whatever is computed from the value. This file
// covers the places where it does not: errors, the variables of a loop, and code that was itself computed.

type secretMark struct{}

// MarkSecret returns the value as a secret.
func MarkSecret(value cty.Value) cty.Value { return value.Mark(secretMark{}) }

// HoldsSecret reports whether any part of a value is a secret, or was computed from one.
func HoldsSecret(value cty.Value) bool { return value.ContainsMarked() }

// Members returns those of an object or a map. Each member of a secret is a secret.
func Members(value cty.Value) map[string]cty.Value {
	object, marks := value.Unmark()
	members := object.AsValueMap()
	for name, member := range members {
		members[name] = member.WithMarks(marks)
	}
	return members
}

// Elements is Members for a list, a set or a tuple.
func Elements(value cty.Value) []cty.Value {
	list, marks := value.Unmark()
	elements := list.AsValueSlice()
	for i, element := range elements {
		elements[i] = element.WithMarks(marks)
	}
	return elements
}

// Shown is Plain for a value that goes into a message.
func Shown(value cty.Value) any {
	if HoldsSecret(value) {
		return "(sensitive)"
	}
	return Plain(value)
}

// WouldShowSecret is the error for a secret in a place that tfout prints.
func WouldShowSecret(place string) error {
	// Terragrunt does not mark outputs, and its nonsensitive() fails for a value that has no mark.
	return fault.Hint(fmt.Errorf("%s is computed from a dependency's sensitive output", place),
		"tfout would show it; if that is safe, write nonsensitive(sensitive(OUTPUT)), or else name the state by its URL")
}

var errWithheld = errors.New("it failed, and the cause is not shown since it may quote a sensitive value")

// valuelessError has the same text whatever a function was given.
type valuelessError struct{ error }

func (e valuelessError) Unwrap() error { return e.error }

// QuotesNothing marks a function's error as safe to show even if an argument was a secret.
func QuotesNothing(err error) error { return valuelessError{err} }

// withhold returns what may be shown of an error that arose from a secret.
func withhold(err error) error {
	if safe, isSafe := errors.AsType[valuelessError](err); isSafe {
		return safe
	}
	return errWithheld
}

// withholding keeps a function's errors from quoting a secret argument. Otherwise it changes nothing.
func withholding(inner function.Function) function.Function {
	return relay(inner, func(args []cty.Value) (cty.Value, error) {
		value, err := inner.Call(args)
		if shown, isShown := errors.AsType[shownError](err); isShown && slices.ContainsFunc(args, HoldsSecret) {
			return cty.NilVal, shownError{withhold(shown.error)}
		}
		return value, err
	})
}

// relay returns a function with the parameters of another, which hands every argument to call as it is.
func relay(like function.Function, call func(args []cty.Value) (cty.Value, error)) function.Function {
	spec := &function.Spec{
		Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return call(args) },
	}

	for _, parameter := range like.Params() {
		spec.Params = append(spec.Params, anyValueOf(parameter.Type))
	}
	if rest := like.VarParam(); rest != nil {
		spec.VarParam = new(anyValueOf(rest.Type))
	}
	return function.New(spec)
}

func anyValueOf(kind cty.Type) function.Parameter {
	return function.Parameter{Type: kind, AllowNull: true, AllowUnknown: true, AllowDynamicType: true, AllowMarked: true}
}

// markLoopVariables makes the key and the element secrets in a loop over a secret. HCL marks only the loop's result,
// which is too late for an error inside it. The loop's parts must have been metered.
func markLoopVariables(loop *hclsyntax.ForExpr) {
	marks := new(cty.ValueMarks)
	collection := loop.CollExpr.(metered)
	collection.givesMarks = marks
	loop.CollExpr = collection

	for _, part := range []*hclsyntax.Expression{&loop.KeyExpr, &loop.ValExpr, &loop.CondExpr} {
		if body, exists := (*part).(metered); exists {
			body.takesMarks = marks
			*part = body
		}
	}
}

// Lines is a set of line numbers, which start at 1.
type Lines map[int]bool

// SecretLines returns the lines of a tree's text that secrets were written into. In a template they are only those of
// the secret parts, so that a password in generated code does not make the bucket beside it a secret.
func (e *Evaluator) SecretLines(tree *Tree, scope Scope, text string) Lines {
	lines := Lines{}
	mark := func(first int, written string) {
		for i := range strings.Count(written, "\n") + 1 {
			lines[first+i] = true
		}
	}

	if whole, _ := e.Value(tree, scope, nil); !HoldsSecret(whole) {
		return lines
	}
	template, isTemplate := unwrap(tree.expression).(*hclsyntax.TemplateExpr)
	if !isTemplate {
		mark(1, text)
		return lines
	}

	line := 1
	for _, part := range template.Parts {
		value, _ := e.evaluate(part, scope, nil)
		written, _ := Plain(value).(string)
		if HoldsSecret(value) {
			mark(line, written)
		}
		line += strings.Count(written, "\n")
	}
	return lines
}

// isOnSecretLine reports whether some code was generated from a secret.
func (c *Config) isOnSecretLine(at hcl.Range) bool {
	for line := at.Start.Line; line <= at.End.Line; line++ {
		if c.secretLines[at.Filename][line] {
			return true
		}
	}
	return false
}

// asWritten treats the result of code that was generated from a secret as a secret.
func (c *Config) asWritten(at hcl.Range, value cty.Value, err error) (cty.Value, error) {
	switch {
	case !c.isOnSecretLine(at):
		return value, err
	case err != nil:
		return cty.DynamicVal, fmt.Errorf("%s: %w", position(at), withhold(err))
	}
	return MarkSecret(value), nil
}
