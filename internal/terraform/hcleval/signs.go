package hcleval

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// This file reads the signs of how a configuration is used. They are for guessing, so a file that cannot be read shows
// none.

// DependsOnWorkspace is true if the code names the workspace, or its backend says where workspaces go.
func (c *Config) DependsOnWorkspace() bool {
	signs := []string{"terraform.workspace", "tofu.workspace", "workspace_key_prefix"}
	return slices.ContainsFunc(c.files, func(f *file) bool {
		return c.read(f) == nil && slices.ContainsFunc(signs, func(sign string) bool { return mentioning(sign)(f.source) })
	})
}

// ConfiguresProvider is true if there is a provider block with settings, which a module leaves to its caller.
func (c *Config) ConfiguresProvider() (found bool) {
	header := hcl.BlockHeaderSchema{Type: "provider", LabelNames: []string{"name"}}
	_ = c.each(header, mentioning("provider"), func(block *hcl.Block, _ *file) error {
		fields, _ := FieldsOf(block.Body)
		delete(fields, "alias")
		found = found || len(fields) > 0
		return nil
	})
	return found
}

// LocalModules returns the folders of the modules that it calls by a relative path.
func (c *Config) LocalModules() (dirs []string) {
	header := hcl.BlockHeaderSchema{Type: "module", LabelNames: []string{"name"}}
	_ = c.each(header, mentioning("module"), func(block *hcl.Block, _ *file) error {
		content, _, _ := block.Body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "source"}}})
		if content.Attributes["source"] == nil {
			return nil
		}

		source, _ := c.Evaluate(Field{Expression: content.Attributes["source"].Expr})
		if path, _ := source.(string); strings.HasPrefix(path, ".") {
			dirs = append(dirs, filepath.Join(c.dir, path))
		}
		return nil
	})
	return dirs
}

func mentioning(word string) func(source []byte) bool {
	return func(source []byte) bool { return bytes.Contains(source, []byte(word)) }
}
