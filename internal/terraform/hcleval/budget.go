package hcleval

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// A few lines of HCL can ask for any amount of memory, by doubling a string or nesting loops. So each value that an
// expression builds or passes on is charged to a budget.

// valueCost is charged for each value, beside the bytes of its text. It stands for the time that handling it takes.
const valueCost = 64

// budget counts what the expressions of one configuration have used. The zero value has used nothing.
type budget struct{ spent int64 }

func (b *budget) exhausted() bool { return b.spent > fileio.MaxEvaluated.Bytes }

// charge stops early, since a value that shares its parts can be far larger than the memory that it takes.
func (b *budget) charge(value cty.Value) {
	value, _ = value.Unmark()
	b.spent += valueCost
	switch {
	case value.IsNull() || !value.IsKnown():
	case value.Type() == cty.String:
		b.spent += int64(len(value.AsString()))
	case value.Type() == cty.Number:
		// Writing 1e999999 out takes time that grows with the square of its digits.
		exponent := int64(value.AsBigFloat().MantExp(nil))
		b.spent += min(exponent*exponent/valueCost, fileio.MaxEvaluated.Bytes)
	case value.CanIterateElements():
		for elements := value.ElementIterator(); !b.exhausted() && elements.Next(); {
			_, element := elements.Element()
			b.charge(element)
		}
	}
}

// evaluate returns the value of an expression in native syntax. It changes the expression, so that its parts
// charge this budget. That has a cost: Terragrunt units share the syntax trees of the files that they include, so
// they must be found one at a time.
func (b *budget) evaluate(expression hclsyntax.Expression, context *hcl.EvalContext) (cty.Value, error) {
	_ = hclsyntax.VisitAll(expression, func(node hclsyntax.Node) hcl.Diagnostics {
		for _, part := range partsToCharge(node) {
			*part = b.meter(*part)
		}
		if loop, isLoop := node.(*hclsyntax.ForExpr); isLoop {
			markLoopVariables(loop)
		}
		return nil
	})

	value, diagnostics := b.meter(expression).Value(context)
	switch {
	// First, since try() hides the failure of its argument.
	case b.exhausted():
		return cty.NilVal, fmt.Errorf("%s: %w", position(expression.Range()), fileio.MaxEvaluated.Exceeded())
	case diagnostics.HasErrors():
		return cty.NilVal, Error(diagnostics)
	}
	return value, nil
}

// partsToCharge leaves out what is only indexed into, which costs the same however large it is.
func partsToCharge(node hclsyntax.Node) (parts []*hclsyntax.Expression) {
	var list []hclsyntax.Expression
	switch node := node.(type) {
	case *hclsyntax.TemplateExpr:
		list = node.Parts
	case *hclsyntax.FunctionCallExpr:
		list = node.Args
	case *hclsyntax.TupleConsExpr:
		list = node.Exprs
	case *hclsyntax.ObjectConsExpr:
		for i := range node.Items {
			parts = append(parts, &node.Items[i].ValueExpr)
		}
	case *hclsyntax.ObjectConsKeyExpr:
		if _, isName := node.Wrapped.(*hclsyntax.ScopeTraversalExpr); !isName {
			parts = append(parts, &node.Wrapped)
		}
	case *hclsyntax.ForExpr:
		parts = append(parts, &node.CollExpr, &node.KeyExpr, &node.ValExpr, &node.CondExpr)
	case *hclsyntax.BinaryOpExpr:
		parts = append(parts, &node.LHS, &node.RHS)
	case *hclsyntax.ConditionalExpr:
		parts = append(parts, &node.TrueResult, &node.FalseResult)
	case *hclsyntax.IndexExpr:
		parts = append(parts, &node.Key)
	case *hclsyntax.SplatExpr:
		parts = append(parts, &node.Source)
	}

	for i := range list {
		parts = append(parts, &list[i])
	}
	return slices.DeleteFunc(parts, func(part *hclsyntax.Expression) bool { return *part == nil })
}

// metered is an expression that charges for its value. The parentheses keep it visible to HCL's walkers.
type metered struct {
	*hclsyntax.ParenthesesExpr
	budget *budget
	// A loop's collection gives its marks, and the loop's other parts take them. See markLoopVariables.
	givesMarks, takesMarks *cty.ValueMarks
}

func (b *budget) meter(expression hclsyntax.Expression) hclsyntax.Expression {
	if earlier, isMetered := expression.(metered); isMetered {
		return metered{ParenthesesExpr: earlier.ParenthesesExpr, budget: b}
	}

	wrapped := &hclsyntax.ParenthesesExpr{Expression: expression, SrcRange: expression.Range()}
	return metered{ParenthesesExpr: wrapped, budget: b}
}

// Value is unknown once the budget is gone, which ends every loop and call around it without further work.
func (m metered) Value(context *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if m.budget.exhausted() {
		return cty.DynamicVal, nil
	}

	if m.takesMarks != nil {
		// In a loop, the innermost context has only the loop's own variables.
		for name, variable := range context.Variables {
			context.Variables[name] = variable.WithMarks(*m.takesMarks)
		}
	}
	value, diagnostics := m.Expression.Value(context)
	if m.givesMarks != nil {
		*m.givesMarks = value.Marks()
	}

	m.budget.charge(value)
	if m.budget.exhausted() {
		return cty.DynamicVal, nil
	}
	return value, diagnostics
}

// guard charges ahead for a function whose result can be far larger than its arguments.
func (b *budget) guard(inner function.Function, estimate func(args []cty.Value) int64) function.Function {
	return function.New(&function.Spec{
		Params:   inner.Params(),
		VarParam: inner.VarParam(),
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			unmarked, _ := cty.TupleVal(args).UnmarkDeep()
			b.spent += estimate(unmarked.AsValueSlice())
			if b.exhausted() {
				return cty.NilVal, fileio.MaxEvaluated.Exceeded()
			}
			return inner.Call(args)
		},
	})
}

func sizeOf(value cty.Value) int64 {
	var measure budget
	measure.charge(value)
	return measure.spent
}

// joinSize is that of the separators.
func joinSize(args []cty.Value) (size int64) {
	for _, list := range args[1:] {
		size += int64(list.LengthInt()) * int64(len(args[0].AsString()))
	}
	return size
}

// replaceSize allows for a regular expression that matches everywhere.
func replaceSize(args []cty.Value) int64 {
	text, pattern := args[0].AsString(), args[1].AsString()
	matches := strings.Count(text, pattern)
	if isRegexp(pattern) {
		matches = len(text) + 1
	}
	return int64(matches) * int64(len(args[2].AsString()))
}

func splitSize(args []cty.Value) int64 {
	return int64(strings.Count(args[1].AsString(), args[0].AsString())) * valueCost
}

var formatVerb = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[-+# ]*(\d*)\.?(\d*)`) })

// formatSize allows for each verb's padding, and for each to repeat the largest argument.
func formatSize(args []cty.Value) (size int64) {
	var largest int64
	for _, arg := range args[1:] {
		largest = max(largest, sizeOf(arg))
	}

	for _, verb := range formatVerb().FindAllStringSubmatch(args[0].AsString(), -1) {
		width, _ := strconv.ParseInt(verb[1], 10, 32)
		precision, _ := strconv.ParseInt(verb[2], 10, 32)
		size += largest + width + precision
	}
	return size
}

// jsonSize allows for cty reading the text again at each level.
func jsonSize(args []cty.Value) int64 {
	const bytesPerValue = 4
	text := []byte(args[0].AsString())
	if !jsonvalue.IsValid(text) {
		return 0
	}
	return int64(len(text)) * int64(jsonvalue.Depth(text)+valueCost/bytesPerValue)
}

func formatListSize(args []cty.Value) int64 {
	var longest int64 = 1
	for _, arg := range args[1:] {
		if !arg.IsNull() && arg.IsKnown() && arg.CanIterateElements() {
			longest = max(longest, int64(arg.LengthInt()))
		}
	}
	return longest * min(formatSize(args)+sizeOf(args[0]), fileio.MaxEvaluated.Bytes)
}

func indentSize(args []cty.Value) int64 {
	spaces, _ := args[0].AsBigFloat().Int64()
	return max(0, min(spaces, fileio.MaxEvaluated.Bytes)) * int64(1+strings.Count(args[1].AsString(), "\n"))
}

// valuePerByte allows for a value in each byte of the last argument.
func valuePerByte(args []cty.Value) int64 { return sizeOf(args[len(args)-1]) * valueCost }

// digitsCost and pairsCost are for work that grows with the square of the input.
func digitsCost(args []cty.Value) int64 { return sizeOf(args[0]) * sizeOf(args[0]) / valueCost }

func pairsCost(args []cty.Value) int64 {
	count := int64(args[0].LengthInt())
	return count * count
}

func productSize(args []cty.Value) int64 {
	size := int64(valueCost * len(args))
	for _, set := range args {
		size = min(size*int64(set.LengthInt()), fileio.MaxEvaluated.Bytes)
	}
	return size
}
