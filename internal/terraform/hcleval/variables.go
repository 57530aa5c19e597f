package hcleval

import (
	"fmt"
	"maps"
	"os"
	"slices"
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

// This file gives Terraform's input variables their values.

// input is a variable's value from a file, or else as text from the environment or a flag.
type input struct {
	expression hcl.Expression
	text       string
	// isFlag is true if it came from Config.Flags.
	isFlag bool
	// err is why Config.Inputs could not give it. It is kept so that the default never takes its place.
	err error
}

func (c *Config) variable(name string) (cty.Value, error) {
	declared, err := c.declarations()
	if err != nil {
		return cty.NilVal, err
	}
	declaration, isDeclared := declared.variables[name]
	if !isDeclared {
		return cty.NilVal, fmt.Errorf("var.%s is not declared", name)
	}

	kind, defaults, err := declaredType(name, declaration["type"])
	if err != nil {
		return cty.NilVal, err
	}

	c.takeInput(name)
	given, isGiven := declared.inputs[name]
	c.usedFlags = c.usedFlags || given.isFlag

	var value cty.Value
	switch {
	case given.err != nil:
		err = given.err
	case given.expression != nil:
		value, err = c.evaluator.budget.constant(given.expression)
	case isGiven && declaration["type"] != nil && !kind.IsPrimitiveType():
		value, err = parseVariable(name, given.text)
	case isGiven:
		value = cty.StringVal(given.text)
	case declaration["default"] != nil:
		value, err = c.evaluator.budget.constant(declaration["default"].Expr)
		value, err = c.asWritten(declaration["default"].Range, value, err)
	default:
		err = fault.WithAdvice(fmt.Errorf("var.%s has no value", name), func(spell fault.Speller) string {
			return "set TF_VAR_" + name + ", or give it with " + spell(fault.Named("var_file")) + " or " +
				spell(fault.Named("var"))
		})
	}
	if err != nil {
		return cty.NilVal, err
	}

	if defaults != nil {
		value = defaults.Apply(value)
	}
	value, err = convert.Convert(value, kind)
	if err != nil {
		return cty.NilVal, fmt.Errorf("the value of var.%s does not have its declared type", name)
	}
	return value, nil
}

// UsedFlags is true if what has been evaluated so far took a value from Flags.
func (c *Config) UsedFlags() bool { return c.usedFlags }

// VariableNames lists the input variables that the configuration declares.
func (c *Config) VariableNames() ([]string, error) {
	declared, err := c.declarations()
	if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(declared.variables)), nil
}

func declaredType(name string, written *hcl.Attribute) (cty.Type, *typeexpr.Defaults, error) {
	if written == nil {
		return cty.DynamicPseudoType, nil, nil
	}
	if err := checkTypeDepth(written.Expr); err != nil {
		return cty.NilType, nil, fmt.Errorf("the type of var.%s is %w", name, err)
	}

	kind, defaults, diagnostics := typeexpr.TypeConstraintWithDefaults(written.Expr)
	if diagnostics.HasErrors() {
		return cty.NilType, nil, Error(diagnostics)
	}
	return kind, defaults, nil
}

func parseVariable(name, text string) (cty.Value, error) {
	value, err := parseConstant(text)
	if err != nil {
		return cty.NilVal, fmt.Errorf("var.%s: %w", name, err)
	}
	return value, nil
}

// takeInput asks Inputs about a variable that nothing else sets.
func (c *Config) takeInput(name string) {
	if _, isSet := c.declared.inputs[name]; isSet || c.Inputs == nil {
		return
	}

	value, err := c.Inputs(name)
	switch {
	case err != nil:
		c.declared.inputs[name] = input{err: err}
	case !value.IsNull():
		c.declared.inputs[name] = input{expression: &hclsyntax.LiteralValueExpr{Val: value}}
	}
}

// SettleInputs takes what the encryption blocks need from Inputs, and then lets go of it. They are evaluated later,
// on another goroutine, where Inputs would reach syntax trees that other units share.
func (c *Config) SettleInputs() error {
	defer func() { c.Inputs = nil }()
	bodies, err := c.Encryption()
	if err != nil {
		return err
	}

	for _, body := range bodies {
		for _, reference := range referencesIn(body) {
			// What fails here fails again if it is needed.
			_, _ = c.evaluate(&hclsyntax.ScopeTraversalExpr{Traversal: reference, SrcRange: reference.SourceRange()})
		}
	}
	return nil
}

// referencesIn includes those of nested blocks, which JSON syntax writes as attributes.
func referencesIn(body hcl.Body) (references []hcl.Traversal) {
	attributes, _ := body.JustAttributes()
	for _, attribute := range attributes {
		references = append(references, attribute.Expr.Variables()...)
	}

	if native, isNative := body.(*hclsyntax.Body); isNative {
		for _, block := range native.Blocks {
			references = append(references, referencesIn(block.Body)...)
		}
	}
	return references
}

// readInputs goes from the weakest source of values to the strongest.
func (d *declarations) readInputs(dir string, env environ.Env, given []Flag) error {
	for name := range d.variables {
		if text, set := env.Lookup("TF_VAR_" + name); set {
			d.inputs[name] = input{text: text}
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

	ambient := slices.Concat(first, automatic, InitFlags(env, "var", "var-file"))
	for i, flag := range slices.Concat(ambient, given) {
		isFlag := i >= len(ambient)
		if flag.Name == "var" {
			name, text, _ := strings.Cut(flag.Value, "=")
			d.inputs[name] = input{text: text, isFlag: isFlag}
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
			d.inputs[name] = input{expression: attribute.Expr, isFlag: isFlag}
		}
	}
	return nil
}
