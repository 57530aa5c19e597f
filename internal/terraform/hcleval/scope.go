package hcleval

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

// scope holds the variables and locals that OpenTofu allows in backend and encryption blocks. Each is evaluated
// only when something refers to it, since most depend on resources.
type scope struct {
	variables map[string]hcl.Attributes
	locals    hcl.Attributes
	inputs    map[string]input
	// evaluated holds nil for a local that is under way, which reveals a cycle.
	evaluated map[string]*cty.Value
	// depth counts the locals that are under way.
	depth int
}

const maxLocalDepth = 100

// input is a variable's value from a file, or else as text from the environment or a flag.
type input struct {
	expression hcl.Expression
	text       string
}

func (c *Config) evaluate(written hcl.Expression) (cty.Value, error) {
	expression, err := toNative(written)
	if err != nil {
		return cty.NilVal, err
	}

	referenced := map[string]map[string]cty.Value{}
	for _, traversal := range expression.Variables() {
		names := Names(traversal)
		value, err := c.lookUp(names)
		if errors.Is(err, fileio.ErrTooLarge) {
			// Without the position of each local on the way there, of which there may be hundreds.
			return value, err
		}

		if err != nil {
			return value, fmt.Errorf("%s: %w", position(traversal.SourceRange()), err)
		}
		if referenced[names[0]] == nil {
			referenced[names[0]] = map[string]cty.Value{}
		}
		referenced[names[0]][names[1]] = value
	}

	known := &hcl.EvalContext{Variables: map[string]cty.Value{}, Functions: functions(c.dir, &c.budget)}
	for name, call := range needsOf(expression, nil).calls {
		// Not left to HCL, where try() would hide it.
		if _, exists := known.Functions[name]; !exists {
			return cty.NilVal, fmt.Errorf("%s: %s(): %w", position(call.at), name, errNoSuchFunction)
		}
	}

	for root, members := range referenced {
		known.Variables[root] = cty.ObjectVal(members)
	}
	return c.budget.evaluate(expression, known)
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

func (c *Config) lookUp(names []string) (cty.Value, error) {
	if len(names) > 1 {
		switch names[0] + "." + names[1] {
		case "terraform.workspace", "tofu.workspace":
			return cty.StringVal(cmp.Or(c.Workspace, "default")), nil
		case "path.module", "path.root":
			return cty.StringVal("."), nil
		case "path.cwd":
			dir, err := filepath.Abs(c.dir)
			return cty.StringVal(filepath.ToSlash(dir)), err
		}
	}

	if len(names) < 2 || names[0] != "var" && names[0] != "local" {
		// Not quoted: it may be a password that lacks its quotes.
		return cty.NilVal, fault.Hint(fmt.Errorf("only variables and locals can be referred to here"),
			"put text in double quotes")
	}

	if err := c.loadScope(); err != nil {
		return cty.NilVal, err
	}
	if names[0] == "var" {
		return c.variable(names[1])
	}
	return c.local(names[1])
}

func (c *Config) local(name string) (cty.Value, error) {
	attribute := c.scope.locals[name]
	switch known, started := c.scope.evaluated[name]; {
	case attribute == nil:
		return cty.NilVal, fmt.Errorf("local.%s is not declared", name)
	case known != nil:
		return *known, nil
	case started:
		return cty.NilVal, fmt.Errorf("local.%s refers to itself", name)
	case c.scope.depth >= maxLocalDepth:
		return cty.NilVal, fault.New(fileio.ErrTooLarge, "local.%s is reached through over %d other locals", name,
			maxLocalDepth)
	}

	c.scope.depth++
	defer func() { c.scope.depth-- }()
	c.scope.evaluated[name] = nil
	value, err := c.evaluate(attribute.Expr)
	c.scope.evaluated[name] = &value
	if err != nil {
		delete(c.scope.evaluated, name)
	}
	return value, err
}

func (c *Config) variable(name string) (cty.Value, error) {
	declaration, declared := c.scope.variables[name]
	if !declared {
		return cty.NilVal, fmt.Errorf("var.%s is not declared", name)
	}

	kind := cty.DynamicPseudoType
	var defaults *typeexpr.Defaults
	var diagnostics hcl.Diagnostics
	if declaration["type"] != nil {
		if err := checkTypeDepth(declaration["type"].Expr); err != nil {
			return cty.NilVal, fmt.Errorf("the type of var.%s is %w", name, err)
		}
		kind, defaults, diagnostics = typeexpr.TypeConstraintWithDefaults(declaration["type"].Expr)
		if diagnostics.HasErrors() {
			return cty.NilVal, Error(diagnostics)
		}
	}

	if err := c.takeInput(name); err != nil {
		return cty.NilVal, err
	}
	given, isGiven := c.scope.inputs[name]
	if !isGiven && declaration["default"] == nil {
		return cty.NilVal, fault.WithAdvice(fmt.Errorf("var.%s has no value", name), func(spell fault.Speller) string {
			return "set TF_VAR_" + name + ", or pass the setting with " + spell(fault.Named("backend_config"))
		})
	}

	if !isGiven {
		given.expression = declaration["default"].Expr
	}
	value := cty.StringVal(given.text)
	var err error
	if given.expression != nil {
		value, err = c.budget.constant(given.expression)
		if err != nil {
			return value, err
		}
	} else if declaration["type"] != nil && !kind.IsPrimitiveType() {
		value, err = parseConstant(given.text)
		if err != nil {
			return value, fmt.Errorf("var.%s: %w", name, err)
		}
	}

	if defaults != nil {
		value = defaults.Apply(value)
	}
	value, err = convert.Convert(value, kind)
	if err != nil {
		return value, fmt.Errorf("the value of var.%s does not have its declared type", name)
	}
	return value, nil
}

// takeInput asks Inputs about a variable that nothing else sets.
func (c *Config) takeInput(name string) error {
	if _, isSet := c.scope.inputs[name]; isSet || c.Inputs == nil {
		return nil
	}

	value, err := c.Inputs(name)
	if err == nil && !value.IsNull() {
		c.scope.inputs[name] = input{expression: &hclsyntax.LiteralValueExpr{Val: value}}
	}
	return err
}

// SettleInputs takes what the encryption blocks need from Inputs, and then lets go of it. They are evaluated later,
// on another goroutine.
func (c *Config) SettleInputs() error {
	defer func() { c.Inputs = nil }()
	bodies, err := c.Encryption()
	if err != nil {
		return err
	}

	for _, body := range bodies {
		native, isNative := body.(*hclsyntax.Body)
		if !isNative {
			continue
		}
		_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics {
			if reference, isReference := node.(*hclsyntax.ScopeTraversalExpr); isReference {
				// What fails here fails again if it is needed.
				_, _ = c.lookUp(Names(reference.Traversal))
			}
			return nil
		})
	}
	return nil
}

func (c *Config) loadScope() error {
	if c.scope != nil {
		return nil
	}
	s := &scope{variables: map[string]hcl.Attributes{}, locals: hcl.Attributes{}, inputs: map[string]input{},
		evaluated: map[string]*cty.Value{}}
	mentions := func(word string) func([]byte) bool {
		return func(source []byte) bool { return bytes.Contains(source, []byte(word)) }
	}
	err := c.each(hcl.BlockHeaderSchema{Type: "variable", LabelNames: []string{"name"}}, mentions("variable"),
		func(block *hcl.Block, _ *file) error {
			content, _, _ := block.Body.PartialContent(
				&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "type"}, {Name: "default"}}})
			if s.variables[block.Labels[0]] == nil {
				s.variables[block.Labels[0]] = hcl.Attributes{}
			}
			maps.Copy(s.variables[block.Labels[0]], content.Attributes)
			return nil
		})
	if err == nil {
		err = c.each(hcl.BlockHeaderSchema{Type: "locals"}, mentions("locals"), func(block *hcl.Block, _ *file) error {
			attributes, _ := block.Body.JustAttributes()
			maps.Copy(s.locals, attributes)
			return nil
		})
	}

	if err == nil {
		err = s.readInputs(c.dir, c.env)
	}
	if err == nil {
		c.scope = s
	}
	return err
}

// readInputs goes from the weakest source of values to the strongest.
func (s *scope) readInputs(dir string, env environ.Env) error {
	for name := range s.variables {
		if text, set := env.Lookup("TF_VAR_" + name); set {
			s.inputs[name] = input{text: text}
		}
	}

	entries, _ := os.ReadDir(dir)
	var first, automatic []Flag
	for _, entry := range entries {
		switch name := strings.TrimSuffix(entry.Name(), ".json"); {
		case name == "terraform.tfvars":
			first = append(first, Flag{"var-file", entry.Name()})
		case strings.HasSuffix(name, ".auto.tfvars"):
			automatic = append(automatic, Flag{"var-file", entry.Name()})
		}
	}

	for _, flag := range append(append(first, automatic...), InitFlags(env, "var", "var-file")...) {
		if flag.Name == "var" {
			name, text, _ := strings.Cut(flag.Value, "=")
			s.inputs[name] = input{text: text}
			continue
		}

		body, err := ParseFile(fileio.Resolve(dir, flag.Value))
		if err != nil {
			return err
		}

		attributes, diagnostics := body.JustAttributes()
		if diagnostics.HasErrors() {
			return Error(diagnostics)
		}

		for name, attribute := range attributes {
			s.inputs[name] = input{expression: attribute.Expr}
		}
	}
	return nil
}
