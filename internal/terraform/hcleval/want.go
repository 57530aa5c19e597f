package hcleval

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Want says which members of a value are needed, and which of theirs. Nil is the whole value.
type Want map[string]Want

// Under returns the want for what holds a value at this path.
func (w Want) Under(path ...string) Want {
	for _, name := range slices.Backward(path) {
		w = Want{name: w}
	}
	return w
}

// Includes reports whether any of a member is needed.
func (w Want) Includes(name string) bool {
	_, named := w[name]
	return named || w == nil
}

func (w Want) union(other Want) Want {
	if w == nil || other == nil {
		return nil
	}

	both := w.clone()
	both.add(other)
	return both
}

// add changes w, and shares nothing with other. Copying w for each reference would take quadratic time.
func (w Want) add(other Want) {
	for name, members := range other {
		ours, isShared := w[name]
		switch {
		case !isShared || members == nil:
			w[name] = members.clone()
		case ours != nil:
			ours.add(members)
		}
	}
}

func (w Want) clone() Want {
	if w == nil {
		return nil
	}

	copied := Want{}
	copied.add(w)
	return copied
}

// needs is what one expression asks of its scope.
type needs struct {
	variables Want
	calls     map[string]call
}

// call stands for an expression's calls of one function.
type call struct {
	// want is what is needed of their results, and at is where the first one is.
	want Want
	at   hcl.Range
}

// needsOf passes the want for an expression down to its references and calls.
func needsOf(expression hclsyntax.Expression, want Want) needs {
	found := needs{variables: Want{}, calls: map[string]call{}}
	// A part that is absent here is needed whole.
	wants := map[hclsyntax.Expression]Want{unwrap(expression): want}

	// This leaves out the names that a for expression binds.
	isFromScope := map[string]bool{}
	for _, reference := range expression.Variables() {
		isFromScope[reference.RootName()] = true
	}

	_ = hclsyntax.VisitAll(expression, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node := node.(type) {
		case *hclsyntax.ScopeTraversalExpr:
			if isFromScope[node.Traversal.RootName()] {
				found.variables.add(wantThrough(node.Traversal, wants[node]))
			}
		case *hclsyntax.RelativeTraversalExpr:
			wants[unwrap(node.Source)] = wantThrough(node.Traversal, wants[node])
		case *hclsyntax.FunctionCallExpr:
			found.addCall(node, wants[node])
			// The members of these two's results are their arguments' members.
			if (node.Name == "merge" || node.Name == "try") && !node.ExpandFinal {
				for _, argument := range node.Args {
					wants[unwrap(argument)] = wants[node]
				}
			}
		}
		return nil
	})
	return found
}

func (n needs) addCall(node *hclsyntax.FunctionCallExpr, want Want) {
	if earlier, isRepeated := n.calls[node.Name]; isRepeated {
		n.calls[node.Name] = call{earlier.want.union(want), earlier.at}
	} else {
		n.calls[node.Name] = call{want, node.Range()}
	}
}

// Names returns the leading names of a reference, however each is written.
func Names(traversal hcl.Traversal) (names []string) {
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			names = append(names, step.Name)
		case hcl.TraverseAttr:
			names = append(names, step.Name)
		case hcl.TraverseIndex:
			if step.Key.Type() != cty.String {
				return names
			}
			names = append(names, step.Key.AsString())
		}
	}
	return names
}

func wantThrough(traversal hcl.Traversal, want Want) Want {
	names := Names(traversal)
	if len(names) < len(traversal) {
		want = nil
	}
	return want.Under(names...)
}

func unwrap(expression hclsyntax.Expression) hclsyntax.Expression {
	switch wrapper := expression.(type) {
	case metered:
		return unwrap(wrapper.Expression)
	case *hclsyntax.ParenthesesExpr:
		return unwrap(wrapper.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return unwrap(wrapper.Wrapped)
	}
	return expression
}
