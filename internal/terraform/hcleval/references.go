package hcleval

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// This file tells what code refers to, without evaluating it.

// UsesVariables is false if the backend and encryption blocks cannot depend on a variable's value.
func (c *Config) UsesVariables() bool {
	var references []hcl.Traversal
	if block, _ := c.Backend(); block != nil {
		references = block.Fields.references()
	}
	bodies, _ := c.Encryption()
	for _, body := range bodies {
		references = append(references, referencesIn(body)...)
	}

	return slices.ContainsFunc(references, func(reference hcl.Traversal) bool {
		return reference.RootName() == "var" || reference.RootName() == "local"
	})
}

func (f Fields) references() (references []hcl.Traversal) {
	for _, field := range f {
		if field.Expression != nil {
			references = append(references, field.Expression.Variables()...)
		}
		references = append(references, field.Nested.references()...)
	}
	return references
}

// Needs is true if the tree refers to a variable outside try() and can(), and so fails without it.
func (t *Tree) Needs(variable string) bool {
	if !t.Mentions(variable) {
		return false
	}
	if t.HasMembers() {
		return slices.ContainsFunc(t.Names, func(name string) bool { return t.members[name].Needs(variable) })
	}

	var guarded []hcl.Range
	_ = hclsyntax.VisitAll(t.expression, func(node hclsyntax.Node) hcl.Diagnostics {
		if call, isCall := node.(*hclsyntax.FunctionCallExpr); isCall && (call.Name == "try" || call.Name == "can") {
			guarded = append(guarded, call.Range())
		}
		return nil
	})
	return slices.ContainsFunc(t.expression.Variables(), func(reference hcl.Traversal) bool {
		return reference.RootName() == variable && !slices.ContainsFunc(guarded, reference.SourceRange().Overlaps)
	})
}
