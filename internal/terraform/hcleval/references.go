package hcleval

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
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
