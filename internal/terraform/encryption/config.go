// Package encryption opens OpenTofu's encrypted state.
package encryption

import (
	"fmt"
	"maps"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfout/tfout/internal/terraform/hcleval"
)

const variable = "TF_ENCRYPTION"

// config is the directory's encryption blocks, with TF_ENCRYPTION merged over them.
type config struct {
	terraform *hcleval.Config
	// blocks holds key providers and methods by address, such as key_provider.pbkdf2.main.
	blocks map[string]hcleval.Fields
	// methods holds the addresses to try: the state's own, then its fallbacks.
	methods []string
}

func loadConfig(terraform *hcleval.Config) (*config, error) {
	bodies, err := terraform.Encryption()
	if err != nil {
		return nil, err
	}

	if text := terraform.Env().Get(variable); strings.TrimSpace(text) != "" {
		body, err := hcleval.Parse([]byte(text), variable)
		if err != nil {
			return nil, err
		}
		bodies = append(bodies, body)
	}

	c := &config{terraform: terraform, blocks: map[string]hcleval.Fields{}}
	for _, body := range bodies {
		if err := c.merge(body); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *config) merge(body hcl.Body) error {
	labels := []string{"type", "name"}
	content, diagnostics := body.Content(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "key_provider", LabelNames: labels}, {Type: "method", LabelNames: labels},
		{Type: "state"}, {Type: "plan"}, {Type: "remote_state_data_sources"},
	}})
	if diagnostics.HasErrors() {
		return hcleval.Error(diagnostics)
	}

	for _, block := range content.Blocks {
		if block.Type == "state" {
			if err := c.mergeTarget(block.Body, 0); err != nil {
				return err
			}
		}

		if len(block.Labels) == 0 {
			continue
		}
		fields, err := hcleval.FieldsOf(block.Body)
		if err != nil {
			return err
		}

		address := block.Type + "." + strings.Join(block.Labels, ".")
		if c.blocks[address] == nil {
			c.blocks[address] = hcleval.Fields{}
		}
		maps.Copy(c.blocks[address], fields)
	}
	return nil
}

// mergeTarget reads a state block, or the fallback block at some depth within it.
func (c *config) mergeTarget(body hcl.Body, depth int) error {
	content, diagnostics := body.Content(&hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "method"}, {Name: "enforced"}},
		Blocks:     []hcl.BlockHeaderSchema{{Type: "fallback"}},
	})
	if diagnostics.HasErrors() {
		return hcleval.Error(diagnostics)
	}

	if len(c.methods) == depth {
		c.methods = append(c.methods, "")
	}
	if method := content.Attributes["method"]; method != nil {
		var err error
		c.methods[depth], err = reference(method.Expr, "method")
		if err != nil {
			return err
		}
	}

	for _, fallback := range content.Blocks {
		if err := c.mergeTarget(fallback.Body, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// reference returns the address that an expression names. In JSON that may be bare, or inside ${}.
func reference(expression hcl.Expression, kind string) (string, error) {
	if expression == nil {
		return "", fmt.Errorf("a reference to a %s is missing", kind)
	}
	traversal, diagnostics := hcl.AbsTraversalForExpr(expression)
	if variables := expression.Variables(); diagnostics.HasErrors() && len(variables) == 1 {
		traversal = variables[0]
	}

	if names := hcleval.Names(traversal); len(names) == 3 && names[0] == kind {
		return strings.Join(names, "."), nil
	}
	at := expression.Range()
	return "", fmt.Errorf("%s:%d: expected a reference of the form %s.TYPE.NAME", at.Filename, at.Start.Line, kind)
}

// block returns a declared block and its type.
func (c *config) block(address string) (hcleval.Fields, string, error) {
	fields, declared := c.blocks[address]
	if !declared {
		return nil, "", fmt.Errorf("%s is not declared", address)
	}
	return fields, strings.Split(address, ".")[1], nil
}

// text evaluates a string field, which may be absent.
func (c *config) text(fields hcleval.Fields, name string) (string, error) {
	field, present := fields[name]
	if !present {
		return "", nil
	}
	value, err := c.terraform.Evaluate(field)
	if err != nil || value == nil {
		return "", err
	}
	return fmt.Sprint(value), nil
}
