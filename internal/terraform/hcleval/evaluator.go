package hcleval

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

// Scope gives the expressions of one file their variables, and the functions that Terraform lacks.
//
// Here and in Evaluator, a value comes with an error if any part of it is unknown, and the error says why. What is
// not needed of such a value does no harm.
type Scope interface {
	// Variable returns cty.NilVal for a name that it does not have.
	Variable(name string, want Want) (cty.Value, error)
	// Function returns nil for a name that it does not have.
	Function(name string) Function
	// Dir is where file() and its like start.
	Dir() string
}

// Function is one of a scope's. It fails by returning cty.NilVal, which try() may catch. What it could not compute,
// although the real program might, it returns as unknown. Its arguments come without their marks. If one was a secret,
// so is the result, and the error is withheld unless it has passed through QuotesNothing.
type Function func(args []cty.Value, want Want) (cty.Value, error)

// Evaluator evaluates the parts of trees that are wanted, once each, within one budget. It changes their expressions,
// so a tree is for one goroutine at a time. The zero value is ready.
type Evaluator struct {
	// OnDisk, if set, returns the file to read for a path that file() and its like are given.
	OnDisk func(path string) string
	// DataFiles, if set, is shared with other evaluators.
	DataFiles DataFiles

	budget    budget
	libraries map[string]map[string]function.Function
	results   map[resultKey]result
	underWay  map[resultKey]bool
}

type resultKey struct {
	tree  *Tree
	scope Scope
	want  string
}

type result struct {
	value cty.Value
	err   error
}

// maxReferenceDepth bounds the chain of expressions that wait for one another.
const maxReferenceDepth = 200

// Value returns what is wanted of a tree, and perhaps more. A nil tree is null.
func (e *Evaluator) Value(tree *Tree, scope Scope, want Want) (cty.Value, error) {
	switch {
	case tree == nil:
		return cty.NullVal(cty.DynamicPseudoType), nil
	case tree.mistake != nil:
		return cty.DynamicVal, tree.mistake
	case tree.parent != nil:
		return e.selectedValue(tree, scope, want)
	case !tree.HasMembers():
		return e.leafValue(tree, scope, want)
	}

	return Object(tree.Names, want, func(name string, want Want) (cty.Value, error) {
		return e.Value(tree.members[name], scope, want)
	})
}

// Object computes the wanted members of an object. One whose value is cty.NilVal is left out.
func Object(names []string, want Want, member func(string, Want) (cty.Value, error)) (cty.Value, error) {
	members := map[string]cty.Value{}
	var firstErr error
	for _, name := range names {
		if !want.Includes(name) {
			continue
		}

		value, err := member(name, want[name])
		firstErr = cmp.Or(firstErr, err)
		if value != cty.NilVal {
			members[name] = value
		}
	}
	return cty.ObjectVal(members), firstErr
}

func (e *Evaluator) selectedValue(tree *Tree, scope Scope, want Want) (cty.Value, error) {
	parent, err := e.Value(tree.parent, scope, want.Under(tree.key))
	switch {
	case !parent.IsKnown():
		return cty.DynamicVal, err
	case parent.IsNull():
		return parent, nil
	case !parent.Type().IsObjectType() && !parent.Type().IsMapType():
		return cty.DynamicVal, fmt.Errorf("%s: expected an object", tree.Position())
	}

	member, exists := Members(parent)[tree.key]
	switch {
	case !exists:
		return cty.NullVal(cty.DynamicPseudoType), nil
	case member.IsWhollyKnown():
		return member, nil
	}
	return member, err
}

func (e *Evaluator) leafValue(tree *Tree, scope Scope, want Want) (cty.Value, error) {
	whole, part := resultKey{tree: tree, scope: scope}, resultKey{tree: tree, scope: scope}
	if want != nil {
		part.want = fmt.Sprintf("%q", want)
	}
	if known, isKnown := e.results[part]; isKnown {
		return known.value, known.err
	}

	switch {
	case e.underWay[whole]:
		return cty.DynamicVal, fmt.Errorf("%s: this expression depends on itself", tree.Position())
	case len(e.underWay) >= maxReferenceDepth:
		return cty.DynamicVal, fault.New(fileio.ErrTooLarge, "%s: this expression is reached through over %d others",
			tree.Position(), maxReferenceDepth)
	case e.results == nil:
		e.results, e.underWay = map[resultKey]result{}, map[resultKey]bool{}
	}

	e.underWay[whole] = true
	value, err := e.evaluate(tree.expression, scope, want)
	delete(e.underWay, whole)

	e.results[part] = result{value, err}
	return value, err
}

func (e *Evaluator) evaluate(expression hclsyntax.Expression, scope Scope, want Want) (cty.Value, error) {
	if e.DataFiles != nil && !e.budget.exhausted() {
		if value, isData := e.partOfDataFile(expression, scope); isData {
			return value, nil
		}
	}
	return e.compute(expression, scope, want)
}

func (e *Evaluator) compute(expression hclsyntax.Expression, scope Scope, want Want) (cty.Value, error) {
	// Finding what a long expression needs is work too, even if nothing comes of it.
	at := expression.Range()
	e.budget.spent += int64(at.End.Byte-at.Start.Byte) + valueCost
	if e.budget.exhausted() {
		return cty.DynamicVal, fmt.Errorf("%s: %w", position(at), fileio.MaxEvaluated.Exceeded())
	}

	var whyUnknown error
	needed := needsOf(expression, want)
	known := &hcl.EvalContext{Variables: map[string]cty.Value{}, Functions: map[string]function.Function{}}
	for _, name := range slices.Sorted(maps.Keys(needed.variables)) {
		value, err := scope.Variable(name, needed.variables[name])
		if value != cty.NilVal {
			known.Variables[name], whyUnknown = value, cmp.Or(whyUnknown, withPosition(err, expression))
		}
	}
	for name, call := range needed.calls {
		known.Functions[name] = e.function(name, call, scope, func(err error) { whyUnknown = cmp.Or(whyUnknown, err) })
	}

	value, err := e.budget.evaluate(expression, known)
	switch {
	case err != nil:
		return cty.DynamicVal, err
	case value.IsWhollyKnown():
		return value, nil
	}
	return value, cmp.Or(whyUnknown, fmt.Errorf("%s: its value is not known", position(at)))
}

// referenceError is a scope's failure to give a variable. The evaluator adds where the reference to it is.
type referenceError struct {
	error
	names []string
}

func withPosition(err error, expression hclsyntax.Expression) error {
	failure, isReference := errors.AsType[referenceError](err)
	if !isReference {
		return err
	}

	at := expression.Range()
	for _, reference := range expression.Variables() {
		names := Names(reference)
		if slices.Equal(names[:min(len(names), len(failure.names))], failure.names) {
			at = reference.SourceRange()
			break
		}
	}
	return fmt.Errorf("%s: %w", position(at), failure.error)
}

// function gives an unknown result for a name that nothing has, since try() would hide an error.
func (e *Evaluator) function(name string, call call, scope Scope, noteUnknown func(error)) function.Function {
	own := scope.Function(name)
	if own == nil {
		if found, exists := e.library(scope.Dir())[name]; exists {
			return withholding(found)
		}
		own = func([]cty.Value, Want) (cty.Value, error) { return cty.DynamicVal, errNoSuchFunction }
	}

	return function.New(&function.Spec{
		VarParam: &function.Parameter{
			Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true, AllowMarked: true,
		},
		Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			unmarked, marks := cty.TupleVal(args).UnmarkDeep()
			value, err := own(unmarked.AsValueSlice(), call.want)
			if err != nil && len(marks) > 0 {
				err = withhold(err)
			}

			if value == cty.NilVal {
				return cty.NilVal, shownError{err}
			}
			if err != nil {
				noteUnknown(fmt.Errorf("%s: %s(): %w", position(call.at), name, err))
			}
			return value.WithMarks(marks), nil
		},
	})
}

var errNoSuchFunction = QuotesNothing(errors.New("tfout does not have this function"))

func (e *Evaluator) library(dir string) map[string]function.Function {
	if e.libraries == nil {
		e.libraries = map[string]map[string]function.Function{}
	}
	if e.libraries[dir] == nil {
		e.libraries[dir] = functions(folder{dir, e.OnDisk}, &e.budget)
	}
	return e.libraries[dir]
}
