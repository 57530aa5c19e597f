package hcleval

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfout/tfout/internal/fileio"
)

// Fields are a block's contents, not yet evaluated.
type Fields map[string]Field

// Field is an expression, or else a nested block.
type Field struct {
	Expression hcl.Expression
	Nested     Fields
}

// FieldsOf reads a body without a schema, so that the drivers' declarations stay the only list of settings.
func FieldsOf(body hcl.Body) (Fields, error) {
	fields := Fields{}
	native, isNative := body.(*hclsyntax.Body)
	if !isNative {
		attributes, diagnostics := body.JustAttributes()
		if diagnostics.HasErrors() {
			return nil, Error(diagnostics)
		}
		for name, attribute := range attributes {
			fields[name] = Field{Expression: attribute.Expr}
		}
		return fields, nil
	}

	for name, attribute := range native.Attributes {
		fields[name] = Field{Expression: attribute.Expr}
	}
	for _, block := range native.Blocks {
		if _, seen := fields[block.Type]; seen {
			return nil, fmt.Errorf("%s: %s appears twice", position(block.DefRange()), block.Type)
		}
		nested, err := FieldsOf(block.Body)
		if err != nil {
			return nil, err
		}
		fields[block.Type] = Field{Nested: nested}
	}
	return fields, nil
}

// HaveReferences is true if any of the fields names a variable or a local.
func (f Fields) HaveReferences() bool {
	for _, field := range f {
		if field.Nested.HaveReferences() || field.Expression != nil && len(field.Expression.Variables()) > 0 {
			return true
		}
	}
	return false
}

// Value evaluates a field. The result may hold secrets.
func (c *Config) Value(field Field) (cty.Value, error) {
	if field.Expression != nil {
		return c.evaluate(field.Expression)
	}

	values := map[string]cty.Value{}
	for _, name := range slices.Sorted(maps.Keys(field.Nested)) {
		value, err := c.Value(field.Nested[name])
		if err != nil {
			return cty.DynamicVal, fmt.Errorf("cannot evaluate %s: %w", name, err)
		}
		values[name] = value
	}
	return cty.ObjectVal(values), nil
}

// Evaluate is Value made Plain, for a field that is used and never shown.
func (c *Config) Evaluate(field Field) (any, error) {
	value, err := c.Value(field)
	if err != nil {
		return nil, err
	}
	return Plain(value), nil
}

// EvaluateAll evaluates every field.
func (c *Config) EvaluateAll(fields Fields) (map[string]any, error) {
	value, err := c.Evaluate(Field{Nested: fields})
	values, _ := value.(map[string]any)
	return values, err
}

// ReadSettings evaluates a .tfbackend file.
func (c *Config) ReadSettings(path string) (map[string]cty.Value, error) {
	source, err := fileio.ReadText(path)
	if err != nil {
		return nil, err
	}

	// Most likely a failed redirection, after which the defaults would name another state.
	if len(bytes.TrimSpace(source)) == 0 {
		return nil, fmt.Errorf("%s is empty", path)
	}
	body, err := Parse(source, path)
	if err != nil {
		return nil, err
	}
	fields, err := FieldsOf(body)
	if err != nil {
		return nil, err
	}

	settings, err := c.Value(Field{Nested: fields})
	if err != nil {
		return nil, err
	}
	return Members(settings), nil
}

// ParseValue evaluates a constant, such as {role_arn="..."} on a command line.
func ParseValue(text string) (any, error) {
	value, err := parseConstant(text)
	if err != nil {
		return nil, err
	}
	return Plain(value), nil
}

func parseConstant(text string) (cty.Value, error) {
	if err := checkNativeDepth([]byte(text)); err != nil {
		return cty.NilVal, err
	}
	if int64(len(text)) > fileio.MaxParsedHCL.Bytes {
		return cty.NilVal, fileio.MaxParsedHCL.Exceeded()
	}

	expression, diagnostics := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	if !diagnostics.HasErrors() {
		value, err := new(budget).constant(expression)
		if err == nil || errors.Is(err, fileio.ErrTooLarge) {
			return value, err
		}
	}
	return cty.NilVal, errors.New(`not an HCL value such as {name="text"} or ["text"]`)
}

// Plain returns a value in the form that backends.Source takes. Marks are lost, so ask HoldsSecret first.
func Plain(value cty.Value) any {
	value, _ = value.Unmark()
	switch kind := value.Type(); {
	case value.IsNull() || !value.IsKnown():
		return nil
	case kind == cty.String:
		return value.AsString()
	case kind == cty.Bool:
		return value.True()
	case kind == cty.Number:
		return json.Number(value.AsBigFloat().Text('f', -1))
	case kind.IsObjectType() || kind.IsMapType():
		members := map[string]any{}
		for name, member := range value.AsValueMap() {
			// In the JSON syntax this key is a comment.
			if name != "//" {
				members[name] = Plain(member)
			}
		}
		return members
	}

	list := []any{}
	for _, element := range value.AsValueSlice() {
		list = append(list, Plain(element))
	}
	return list
}
