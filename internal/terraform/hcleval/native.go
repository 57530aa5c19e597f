package hcleval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// toNative returns the native form of an expression in JSON syntax, with its strings parsed as templates, so that it
// can be charged to a budget like any other.
func toNative(expression hcl.Expression) (hclsyntax.Expression, error) {
	if native, isNative := expression.(hclsyntax.Expression); isNative {
		return native, nil
	}
	if items, diagnostics := hcl.ExprList(expression); !diagnostics.HasErrors() {
		return nativeTuple(items, expression.Range())
	}
	if pairs, diagnostics := hcl.ExprMap(expression); !diagnostics.HasErrors() {
		return nativeObject(pairs, expression.Range())
	}

	// Without a context, JSON gives a string as it is written.
	literal, diagnostics := expression.Value(nil)
	if diagnostics.HasErrors() {
		return nil, Error(diagnostics)
	}
	at := expression.Range()
	if literal.Type() != cty.String {
		return &hclsyntax.LiteralValueExpr{Val: literal, SrcRange: at}, nil
	}

	template, diagnostics := hclsyntax.ParseTemplate([]byte(literal.AsString()), at.Filename, at.Start)
	if diagnostics.HasErrors() {
		return nil, Error(diagnostics)
	}
	return template, nil
}

func nativeTuple(items []hcl.Expression, at hcl.Range) (hclsyntax.Expression, error) {
	tuple := &hclsyntax.TupleConsExpr{SrcRange: at, OpenRange: at}
	for _, item := range items {
		native, err := toNative(item)
		if err != nil {
			return nil, err
		}
		tuple.Exprs = append(tuple.Exprs, native)
	}
	return tuple, nil
}

func nativeObject(pairs []hcl.KeyValuePair, at hcl.Range) (hclsyntax.Expression, error) {
	object := &hclsyntax.ObjectConsExpr{SrcRange: at, OpenRange: at}
	for _, pair := range pairs {
		key, err := toNative(pair.Key)
		if err != nil {
			return nil, err
		}
		value, err := toNative(pair.Value)
		if err != nil {
			return nil, err
		}
		object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: key, ValueExpr: value})
	}
	return object, nil
}

// constant evaluates an expression that may refer to nothing, such as a variable's value. In JSON syntax its strings
// are then not templates.
func (b *budget) constant(expression hcl.Expression) (cty.Value, error) {
	if native, isNative := expression.(hclsyntax.Expression); isNative {
		return b.evaluate(native, nil)
	}

	value, diagnostics := expression.Value(nil)
	if diagnostics.HasErrors() {
		return cty.NilVal, Error(diagnostics)
	}
	return b.evaluate(&hclsyntax.LiteralValueExpr{Val: value, SrcRange: expression.Range()}, nil)
}

// checkTypeDepth is for a type in JSON syntax, which is a string that HCL parses as code.
func checkTypeDepth(expression hcl.Expression) error {
	if _, isNative := expression.(hclsyntax.Expression); isNative {
		return nil
	}

	written, _ := expression.Value(nil)
	if written.Type() != cty.String {
		return nil
	}
	return checkNativeDepth([]byte(written.AsString()))
}
