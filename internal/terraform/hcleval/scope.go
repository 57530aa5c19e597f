package hcleval

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfout/tfout/internal/fault"
)

// moduleScope is the Scope of a Config: what OpenTofu allows in backend and encryption blocks. Each variable and
// local is evaluated only when something refers to it, since most depend on resources.
type moduleScope struct{ *Config }

// declarations are a module's variables and locals.
type declarations struct {
	variables map[string]hcl.Attributes
	inputs    map[string]input
	locals    hcl.Attributes
	// trees holds the locals that have been referred to, since the evaluator knows an expression by its tree.
	trees map[string]*Tree
}

// The reference is not quoted: it may be a password that lacks its quotes.
var errNotStatic = fault.Hint(errors.New("only variables and locals can be referred to here"),
	"put text in double quotes")

func (c *Config) evaluate(expression hcl.Expression) (cty.Value, error) {
	value, err := c.evaluator.Value(treeOfAnySyntax(expression), moduleScope{c}, nil)
	return c.asWritten(expression.Range(), value, err)
}

func (s moduleScope) Dir() string { return s.dir }

func (moduleScope) Function(string) Function { return nil }

// Variable gives an unknown value for what it lacks, since try() would hide an error.
func (s moduleScope) Variable(root string, want Want) (cty.Value, error) {
	if want == nil {
		return cty.DynamicVal, referenceError{errNotStatic, []string{root}}
	}

	return Object(slices.Sorted(maps.Keys(want)), want, func(name string, want Want) (cty.Value, error) {
		if root == "local" {
			return s.local(name, want)
		}

		value, err := s.lookUp(root, name)
		if err != nil {
			return cty.DynamicVal, referenceError{err, []string{root, name}}
		}
		return value, nil
	})
}

func (s moduleScope) lookUp(root, name string) (cty.Value, error) {
	if root == "var" {
		return s.variable(name)
	}

	switch root + "." + name {
	case "terraform.workspace", "tofu.workspace":
		return cty.StringVal(cmp.Or(s.Workspace, "default")), nil
	case "path.module", "path.root":
		return cty.StringVal("."), nil
	case "path.cwd":
		dir, err := filepath.Abs(s.dir)
		return cty.StringVal(filepath.ToSlash(dir)), err
	}
	return cty.NilVal, errNotStatic
}

func (s moduleScope) local(name string, want Want) (cty.Value, error) {
	declared, err := s.declarations()
	if err == nil && declared.locals[name] == nil {
		err = fmt.Errorf("local.%s is not declared", name)
	}
	if err != nil {
		return cty.DynamicVal, referenceError{err, []string{"local", name}}
	}

	if declared.trees[name] == nil {
		declared.trees[name] = treeOfAnySyntax(declared.locals[name].Expr)
	}
	value, err := s.evaluator.Value(declared.trees[name], s, want)
	return s.asWritten(declared.locals[name].Range, value, err)
}

// declarations reads them at the first reference, since most backend blocks have none.
func (c *Config) declarations() (*declarations, error) {
	if c.declared == nil && c.declaredErr == nil {
		c.declared, c.declaredErr = c.readDeclarations()
	}
	return c.declared, c.declaredErr
}

func (c *Config) readDeclarations() (*declarations, error) {
	found := &declarations{
		variables: map[string]hcl.Attributes{}, inputs: map[string]input{},
		locals: hcl.Attributes{}, trees: map[string]*Tree{},
	}

	variable := hcl.BlockHeaderSchema{Type: "variable", LabelNames: []string{"name"}}
	if err := c.each(variable, mentioning("variable"), found.addVariable); err != nil {
		return nil, err
	}
	if err := c.each(hcl.BlockHeaderSchema{Type: "locals"}, mentioning("locals"), found.addLocals); err != nil {
		return nil, err
	}
	return found, found.readInputs(c.dir, c.env, c.Flags)
}

// addVariable merges, since an override file may declare a variable again.
func (d *declarations) addVariable(block *hcl.Block, _ *file) error {
	content, _, _ := block.Body.PartialContent(
		&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "type"}, {Name: "default"}}})

	name := block.Labels[0]
	if d.variables[name] == nil {
		d.variables[name] = hcl.Attributes{}
	}
	maps.Copy(d.variables[name], content.Attributes)
	return nil
}

func (d *declarations) addLocals(block *hcl.Block, _ *file) error {
	attributes, _ := block.Body.JustAttributes()
	maps.Copy(d.locals, attributes)
	return nil
}
