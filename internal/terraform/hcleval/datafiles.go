package hcleval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// DataFiles keeps what yamldecode(file(PATH)) and jsondecode(file(PATH)) gave. Where one file has an entry for each of
// many units, even a pass over it for each unit would take quadratic time.
type DataFiles map[dataFile]cty.Value

type dataFile struct{ decoder, path string }

// partOfDataFile evaluates such a call, and any keys that follow it. It is false for another expression, and for any
// failure, which the ordinary evaluation then explains.
func (e *Evaluator) partOfDataFile(expression hclsyntax.Expression, scope Scope) (cty.Value, bool) {
	switch node := unwrap(expression).(type) {
	case *hclsyntax.FunctionCallExpr:
		return e.wholeDataFile(node, scope)

	case *hclsyntax.RelativeTraversalExpr:
		if source, isData := e.partOfDataFile(node.Source, scope); isData {
			value, diagnostics := node.Traversal.TraverseRel(source)
			return value, !diagnostics.HasErrors()
		}

	case *hclsyntax.IndexExpr:
		if collection, isData := e.partOfDataFile(node.Collection, scope); isData {
			key, err := e.evaluate(node.Key, scope, nil)
			value, diagnostics := hcl.Index(collection, key, nil)
			return value, err == nil && !diagnostics.HasErrors()
		}
	}
	return cty.NilVal, false
}

func (e *Evaluator) wholeDataFile(call *hclsyntax.FunctionCallExpr, scope Scope) (cty.Value, bool) {
	if call.Name != "yamldecode" && call.Name != "jsondecode" {
		return cty.NilVal, false
	}
	read, _ := onlyArgument(call).(*hclsyntax.FunctionCallExpr)
	if read == nil || read.Name != "file" || onlyArgument(read) == nil {
		return cty.NilVal, false
	}

	// What a secret path leads to is a secret, and so is not shared.
	path, err := e.evaluate(onlyArgument(read), scope, nil)
	if err != nil || path.Type() != cty.String || path.IsNull() || HoldsSecret(path) {
		return cty.NilVal, false
	}

	file := dataFile{call.Name, folder{scope.Dir(), e.OnDisk}.file(path.AsString())}
	if value, isKnown := e.DataFiles[file]; isKnown {
		return value, true
	}
	value, err := e.compute(call, scope, nil)
	if err == nil {
		e.DataFiles[file] = value
	}
	return value, err == nil
}

// onlyArgument is nil unless the call has exactly one.
func onlyArgument(call *hclsyntax.FunctionCallExpr) hclsyntax.Expression {
	if len(call.Args) != 1 || call.ExpandFinal {
		return nil
	}
	return unwrap(call.Args[0])
}
